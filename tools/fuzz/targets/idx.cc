#include <algorithm>
#include <filesystem>
#include <fstream>

#include "tensorflow_io/core/idx/idx_file.h"
#include "tools/fuzz/targets/fuzzer.h"

void tfio::Parse(std::string_view data) {
  const std::string path = std::filesystem::temp_directory_path() / "input.idx";
  std::ofstream(path, std::ios::binary) << data;
  IdxFile file(path, "input");
  const int64_t count = std::min<int64_t>(file.rows(), 2);
  file.Read(file.rows() - count, count);
  file.Read(0, count);
}
