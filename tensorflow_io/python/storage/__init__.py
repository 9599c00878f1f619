"""URLs, stores, the download cache and transfers. Nothing here imports TensorFlow.

A store's module, and the libraries that it needs, are imported at the first use of its scheme.
"""

# Imported now for its fork hook, which has to be in place before the fork.
from tensorflow_io.python.storage import forks as forks
from tensorflow_io.python.storage.files import open
from tensorflow_io.python.storage.globs import glob_escape
from tensorflow_io.python.storage.listing import (
    Stat,
    exists,
    expand,
    glob,
    glob_entries,
    isdir,
    list_objects,
    listdir,
    scan,
    stat,
    walk,
)
from tensorflow_io.python.storage.reads import cached_path, fetch_objects, read_range
from tensorflow_io.python.storage.registry import (
    BUILTIN_SCHEMES,
    register_store,
    schemes,
    watch_schemes,
)
from tensorflow_io.python.storage.transfers import copy, makedirs, remove, rename, rmdir, rmtree
from tensorflow_io.python.storage.urls import (
    abspath,
    basename,
    dirname,
    is_remote,
    join,
    local_path,
    redact,
    relpath,
)

__all__ = [
    "BUILTIN_SCHEMES",
    "Stat",
    "abspath",
    "basename",
    "cached_path",
    "copy",
    "dirname",
    "exists",
    "expand",
    "fetch_objects",
    "glob",
    "glob_entries",
    "glob_escape",
    "is_remote",
    "isdir",
    "join",
    "list_objects",
    "listdir",
    "local_path",
    "makedirs",
    "open",
    "read_range",
    "redact",
    "register_store",
    "relpath",
    "remove",
    "rename",
    "rmdir",
    "rmtree",
    "scan",
    "schemes",
    "stat",
    "walk",
    "watch_schemes",
]
