// TensorFlow's interface for file system plugins, checked by tests/core/test_abi.py.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensorflow_io/core/abi/c_api.h"

extern "C" {

struct TF_FileStatistics {
  int64_t length;
  int64_t mtime_nsec;
  bool is_directory;
};

struct TF_RandomAccessFile {
  void* plugin_file;
};

struct TF_WritableFile {
  void* plugin_file;
};

struct TF_ReadOnlyMemoryRegion {
  void* plugin_memory_region;
};

struct TF_Filesystem;

struct TF_RandomAccessFileOps {
  void (*cleanup)(TF_RandomAccessFile*);
  int64_t (*read)(const TF_RandomAccessFile*, uint64_t offset, size_t size, char*, TF_Status*);
};

struct TF_WritableFileOps {
  void (*cleanup)(TF_WritableFile*);
  void (*append)(const TF_WritableFile*, const char*, size_t, TF_Status*);
  int64_t (*tell)(const TF_WritableFile*, TF_Status*);
  void (*flush)(const TF_WritableFile*, TF_Status*);
  void (*sync)(const TF_WritableFile*, TF_Status*);
  void (*close)(const TF_WritableFile*, TF_Status*);
};

struct TF_ReadOnlyMemoryRegionOps {
  void (*cleanup)(TF_ReadOnlyMemoryRegion*);
  const void* (*data)(const TF_ReadOnlyMemoryRegion*);
  uint64_t (*length)(const TF_ReadOnlyMemoryRegion*);
};

struct TF_FilesystemOps {
  void (*init)(TF_Filesystem*, TF_Status*);
  void (*cleanup)(TF_Filesystem*);
  void (*new_random_access_file)(const TF_Filesystem*, const char*, TF_RandomAccessFile*,
                                 TF_Status*);
  void (*new_writable_file)(const TF_Filesystem*, const char*, TF_WritableFile*, TF_Status*);
  void (*new_appendable_file)(const TF_Filesystem*, const char*, TF_WritableFile*, TF_Status*);
  void (*new_read_only_memory_region_from_file)(const TF_Filesystem*, const char*,
                                                TF_ReadOnlyMemoryRegion*, TF_Status*);
  void (*create_dir)(const TF_Filesystem*, const char*, TF_Status*);
  void (*recursively_create_dir)(const TF_Filesystem*, const char*, TF_Status*);
  void (*delete_file)(const TF_Filesystem*, const char*, TF_Status*);
  void (*delete_dir)(const TF_Filesystem*, const char*, TF_Status*);
  void (*delete_recursively)(const TF_Filesystem*, const char*, uint64_t* undeleted_files,
                             uint64_t* undeleted_dirs, TF_Status*);
  void (*rename_file)(const TF_Filesystem*, const char*, const char*, TF_Status*);
  void (*copy_file)(const TF_Filesystem*, const char*, const char*, TF_Status*);
  void (*path_exists)(const TF_Filesystem*, const char*, TF_Status*);
  bool (*paths_exist)(const TF_Filesystem*, char**, int, TF_Status**);
  void (*stat)(const TF_Filesystem*, const char*, TF_FileStatistics*, TF_Status*);
  bool (*is_directory)(const TF_Filesystem*, const char*, TF_Status*);
  int64_t (*get_file_size)(const TF_Filesystem*, const char*, TF_Status*);
  char* (*translate_name)(const TF_Filesystem*, const char*);
  int (*get_children)(const TF_Filesystem*, const char*, char***, TF_Status*);
  int (*get_matching_paths)(const TF_Filesystem*, const char*, char***, TF_Status*);
  void (*flush_caches)(const TF_Filesystem*);
  // Six members were removed after 2.16 with no change of ABI number, so the rest have no fixed
  // offset. They stay null, and there is room for the longest form.
  void* unused[11];
};

struct TF_FilesystemPluginOps {
  char* scheme;
  int filesystem_ops_abi;
  int filesystem_ops_api;
  size_t filesystem_ops_size;
  TF_FilesystemOps* filesystem_ops;
  int random_access_file_ops_abi;
  int random_access_file_ops_api;
  size_t random_access_file_ops_size;
  TF_RandomAccessFileOps* random_access_file_ops;
  int writable_file_ops_abi;
  int writable_file_ops_api;
  size_t writable_file_ops_size;
  TF_WritableFileOps* writable_file_ops;
  int read_only_memory_region_ops_abi;
  int read_only_memory_region_ops_api;
  size_t read_only_memory_region_ops_size;
  TF_ReadOnlyMemoryRegionOps* read_only_memory_region_ops;
};

struct TF_FilesystemPluginInfo {
  size_t num_schemes;
  TF_FilesystemPluginOps* ops;
  void* (*plugin_memory_allocate)(size_t);
  void (*plugin_memory_free)(void*);
};

}  // extern "C"
