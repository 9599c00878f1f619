// A table with one column per IDX file: images, labels, or images and then labels.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tensorflow_io/core/idx/idx_file.h"
#include "tensorflow_io/core/table/block.h"

namespace tfio {

class IdxLoader : public Loader {
 public:
  // A location is a local path, or a URL for Python to download.
  explicit IdxLoader(std::vector<std::string> locations);

  Block Load(int64_t part, int64_t row) override;

  const IdxFile& file(size_t index) const { return *inputs_[index].idx; }
  // Opens the same table in any process. Its payload is the row count and the locations, with a
  // NUL before each location.
  std::string Spec() const;

 private:
  struct Input {
    std::string location, version;
    std::unique_ptr<IdxFile> idx;
  };

  std::vector<Input> inputs_;
  int64_t block_rows_;
};

}  // namespace tfio
