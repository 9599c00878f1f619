#include "tensorflow_io/core/idx/idx_loader.h"

#include <algorithm>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/table/registry.h"

namespace tfio {
namespace {

// Small enough that the first batch comes at once. python/ops/api/factories/mnist.py plans with it.
constexpr int64_t kBlockBytes = 1 << 20;

bool IsLocal(const std::string& location) {
  return location.rfind('/', 0) == 0 || location.find(':') == location.npos;
}

std::unique_ptr<IdxFile> Open(const std::string& location) {
  if (IsLocal(location)) return std::make_unique<IdxFile>(location, location);
  const auto results = CallPython("location.download", Arguments(Array::String(location)));
  return std::make_unique<IdxFile>(std::string(results.at(0).string_at()),
                                   std::string(results.at(1).string_at()));
}

void CheckPair(const IdxFile& images, const IdxFile& labels) {
  const std::string shapes =
      Concat("images ", images.file().name(), " has the shape ", Describe(images.dims()),
             " and labels ", labels.file().name(), " has ", Describe(labels.dims()));
  if (labels.dims().size() > images.dims().size()) {
    throw Error(TF_INVALID_ARGUMENT, "The arguments look swapped: ", shapes,
                ". Call from_mnist(images, labels).");
  }
  if (images.rows() != labels.rows()) {
    throw Error(TF_INVALID_ARGUMENT, "The counts differ: ", shapes,
                ". Take both files from the same split.");
  }
}

std::unique_ptr<Loader> Reopen(std::string_view, std::string_view payload) {
  std::vector<std::string> fields(1);
  for (char c : payload) {
    if (c == '\0') {
      fields.emplace_back();
    } else {
      fields.back() += c;
    }
  }
  auto loader = std::make_unique<IdxLoader>(std::vector(fields.begin() + 1, fields.end()));
  if (std::to_string(loader->part_rows[0]) != fields[0]) {
    throw Error(TF_FAILED_PRECONDITION, loader->name, " has ", loader->part_rows[0],
                " rows, but had ", fields[0], " when this dataset was built. Build it again.");
  }
  return loader;
}

const bool registered = RegisterLoader("idx", Reopen);

}  // namespace

IdxLoader::IdxLoader(std::vector<std::string> locations) {
  if (locations.empty() || locations.size() > 2) {
    throw Error(TF_INVALID_ARGUMENT, "name one or two IDX files, not ", locations.size());
  }
  int64_t row_bytes = 0;
  for (std::string& location : locations) {
    std::unique_ptr<IdxFile> idx = Open(location);
    row_bytes += idx->row_bytes();
    name += Concat(name.empty() ? "" : " and ", idx->file().name());
    inputs_.push_back({std::move(location), idx->file().Version(), std::move(idx)});
  }
  if (inputs_.size() == 2) CheckPair(file(0), file(1));
  part_rows = {file(0).rows()};
  block_rows_ = std::max<int64_t>(1, kBlockBytes / std::max<int64_t>(1, row_bytes));
}

Block IdxLoader::Load(int64_t, int64_t row) {
  const int64_t start = row - row % block_rows_;
  Block block{start, std::min(block_rows_, part_rows[0] - start), {}};
  for (Input& input : inputs_) {
    block.columns.push_back({{}, input.idx->Read(block.start, block.rows)});
  }
  return block;
}

std::string IdxLoader::Spec() const {
  std::string payload = std::to_string(part_rows[0]), versions;
  for (const Input& input : inputs_) {
    payload += '\0' + input.location;
    versions += input.version + " ";
  }
  return MakeSpec("idx", std::to_string(std::hash<std::string>()(versions + payload)), payload);
}

}  // namespace tfio
