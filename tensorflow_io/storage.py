"""Files on disk, on the web and in cloud stores, with or without TensorFlow installed."""

from tensorflow_io.python.storage.buckets import (
    ObjectStore,
    list_remote_objects,
    maybe_create_object_store_from_uri,
    parse_uri,
)
from tensorflow_io.python.storage.checkpoints import (
    Timestamp,
    ensure_folder_has_no_conflicting_files,
    ensure_folder_is_empty,
    format_name_with_dist,
    format_name_with_dist_and_time,
    is_tar,
)
from tensorflow_io.python.storage.files import open
from tensorflow_io.python.storage.globs import glob_escape
from tensorflow_io.python.storage.links import (
    create_symlink_file,
    extract_path_from_symlink,
    get_file,
    put_file,
)
from tensorflow_io.python.storage.listing import Stat, exists, glob, isdir, listdir, stat, walk
from tensorflow_io.python.storage.reads import cached_path
from tensorflow_io.python.storage.registry import register_store
from tensorflow_io.python.storage.runs import EventMultiplexer, find_runs
from tensorflow_io.python.storage.store import Info, Store
from tensorflow_io.python.storage.transfers import copy, makedirs, remove, rename, rmtree
from tensorflow_io.python.storage.uploader import (
    Uploader,
    maybe_create_remote_uploader_downloader_from_uri,
)
from tensorflow_io.python.storage.urls import abspath, basename, dirname, is_remote, join, relpath

__all__ = [
    "EventMultiplexer",
    "Info",
    "ObjectStore",
    "Stat",
    "Store",
    "Timestamp",
    "Uploader",
    "abspath",
    "basename",
    "cached_path",
    "copy",
    "create_symlink_file",
    "dirname",
    "ensure_folder_has_no_conflicting_files",
    "ensure_folder_is_empty",
    "exists",
    "extract_path_from_symlink",
    "find_runs",
    "format_name_with_dist",
    "format_name_with_dist_and_time",
    "get_file",
    "glob",
    "glob_escape",
    "is_remote",
    "is_tar",
    "isdir",
    "join",
    "list_remote_objects",
    "listdir",
    "makedirs",
    "maybe_create_object_store_from_uri",
    "maybe_create_remote_uploader_downloader_from_uri",
    "open",
    "parse_uri",
    "put_file",
    "register_store",
    "relpath",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]
