#include "tensorflow_io/core/idx/idx_file.h"

#include <algorithm>
#include <optional>

#include "tensorflow_io/core/base/error.h"

namespace tfio {
namespace {

constexpr size_t kCursors = 4;
constexpr size_t kMaxRank = 32;
constexpr char kAgain[] = " Download or copy it again.";

std::optional<TF_DataType> TypeOf(char code) {
  switch (code) {
    case 0x08:
      return TF_UINT8;
    case 0x09:
      return TF_INT8;
    case 0x0b:
      return TF_INT16;
    case 0x0c:
      return TF_INT32;
    case 0x0d:
      return TF_FLOAT;
    case 0x0e:
      return TF_DOUBLE;
    default:
      return std::nullopt;
  }
}

// Says what people tend to have in place of an IDX file.
std::string Diagnose(std::string_view start) {
  const auto begins = [start](std::string_view text) { return start.rfind(text, 0) == 0; };
  const size_t text = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (text != start.npos && start[text] == '<') {
    return "it is an HTML or XML page, probably an error or sign-in page. Use the address of the "
           "file itself.";
  }
  if (begins("PK")) return "it is a zip archive. Unpack it, or use from_numpy_file for an .npz.";
  if (begins("\x1f\x8b")) return "it was gzipped twice. Run gunzip on it once.";
  if (begins("version https://git-lfs")) return "it is a Git LFS pointer. Run git lfs pull.";
  return "it does not start with two zero bytes and a type code. Check that it is the right file.";
}

template <size_t kSize>
void SwapBytes(char* data, size_t bytes) {
  for (char* value = data; value != data + bytes; value += kSize)
    std::reverse(value, value + kSize);
}

}  // namespace

IdxFile::IdxFile(const std::string& path, std::string name)
    : file_(path, std::move(name)), gzip_(GzipReader::IsGzip(file_)) {
  ReadHeader();
  CheckClaims();
  if (rows() == 0) CheckEnd();
}

void IdxFile::ReadHeader() {
  char header[4 + 4 * kMaxRank] = {};
  const size_t size = ReadBytes(0, header, sizeof header);
  if (size == 0) throw Error(TF_DATA_LOSS, file_.name(), " is empty.", kAgain);
  const std::optional<TF_DataType> dtype = TypeOf(header[2]);
  if (header[0] || header[1] || (size > 2 && !dtype)) {
    throw Error(TF_INVALID_ARGUMENT, file_.name(),
                " is not an IDX file: ", Diagnose({header, size}));
  }
  const size_t rank = static_cast<unsigned char>(header[3]);
  if (size >= 4 && (rank == 0 || rank > kMaxRank)) {
    throw Error(TF_INVALID_ARGUMENT, file_.name(), ": the header gives rank ", rank,
                ", but a dataset needs 1 to ", kMaxRank, ". Check that it is the right file.");
  }
  header_bytes_ = 4 + 4 * rank;
  if (static_cast<int64_t>(size) < header_bytes_) {
    throw Error(TF_DATA_LOSS, file_.name(), " is cut short inside its header.", kAgain);
  }
  dtype_ = *dtype;
  for (const char* next = header + 4; dims_.size() < rank; next += 4) {
    const auto byte = [next](int i) -> int64_t { return static_cast<unsigned char>(next[i]); };
    dims_.push_back(byte(0) << 24 | byte(1) << 16 | byte(2) << 8 | byte(3));
  }
}

std::string IdxFile::Claim() const {
  return Concat("its header claims ", NameOf(dtype_), " ", Describe(dims_));
}

void IdxFile::CheckClaims() {
  // A zero size counts as one here, so that it cannot hide absurd ones.
  int64_t extent = SizeOf(dtype_);
  for (size_t i = 1; i < dims_.size(); ++i) {
    extent *= std::max<int64_t>(dims_[i], 1);
    if (extent > kMaxRowBytes) {
      throw Error(TF_INVALID_ARGUMENT, file_.name(), ": ", Claim(), ", and one row may take ",
                  kMaxRowBytes >> 20, " MiB at most. The header is probably damaged.", kAgain);
    }
  }
  row_bytes_ = ElementCount(dims_, 1) * SizeOf(dtype_);
  const int64_t claimed = header_bytes_ + rows() * row_bytes_;
  if (claimed > file_.size() * (gzip_ ? GzipReader::kMaxRatio : 1)) {
    throw Error(TF_DATA_LOSS, file_.name(), " is cut short, or its header is damaged: ", Claim(),
                " (", claimed, " bytes), but it has only ", file_.size(),
                gzip_ ? " bytes of gzip." : " bytes.", kAgain);
  }
  if (!gzip_) CheckEnd();
}

// Asking for one byte more also makes zlib check the gzip checksum.
void IdxFile::CheckEnd() {
  char extra;
  if (ReadBytes(header_bytes_ + rows() * row_bytes_, &extra, 1)) {
    throw Error(TF_DATA_LOSS, file_.name(), " holds more data than it should: ", Claim(),
                ", but it goes on after that.", kAgain);
  }
}

size_t IdxFile::ReadBytes(int64_t offset, char* out, size_t bytes) {
  if (!gzip_) return file_.Read(offset, out, bytes);
  auto best = cursors_.end();
  for (auto cursor = cursors_.begin(); cursor != cursors_.end(); ++cursor) {
    const int64_t position = (*cursor)->position();
    if (position <= offset && (best == cursors_.end() || position > (*best)->position())) {
      best = cursor;
    }
  }
  // Taken out while in use, so that one which throws is not used again.
  std::unique_ptr<GzipReader> cursor;
  if (best == cursors_.end()) {
    cursor = std::make_unique<GzipReader>(file_);
  } else {
    cursor = std::move(*best);
    cursors_.erase(best);
  }
  if (cursor->position() < offset) {
    const Buffer skipped(256 << 10);
    while (const int64_t left = offset - cursor->position()) {
      if (!cursor->Read(skipped.data(), std::min<int64_t>(left, skipped.size()))) return 0;
    }
  }
  const size_t count = cursor->Read(out, bytes);
  if (cursors_.size() == kCursors) cursors_.erase(cursors_.begin());
  cursors_.push_back(std::move(cursor));
  return count;
}

Array IdxFile::Read(int64_t start, int64_t count) {
  Dims dims = dims_;
  dims[0] = count;
  Array array = Array::Uninitialized(dtype_, std::move(dims));
  char* data = array.data.data();
  const size_t bytes = array.data.size();
  if (ReadBytes(header_bytes_ + start * row_bytes_, data, bytes) != bytes) {
    throw Error(TF_DATA_LOSS, file_.name(), " is cut short: ", Claim(), ", but it ends before row ",
                start + count, ".", kAgain);
  }
  if (start + count == rows()) CheckEnd();
  if (SizeOf(dtype_) == 2) SwapBytes<2>(data, bytes);
  if (SizeOf(dtype_) == 4) SwapBytes<4>(data, bytes);
  if (SizeOf(dtype_) == 8) SwapBytes<8>(data, bytes);
  return array;
}

}  // namespace tfio
