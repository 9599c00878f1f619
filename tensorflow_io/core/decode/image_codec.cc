// Resumed runs depend on which crop and flip a key gives, so that may never change.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "tensorflow_io/core/base/error.h"
#include "tensorflow_io/core/base/file.h"
#include "tensorflow_io/core/base/thread_pool.h"
#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/decode/codec.h"
#include "tensorflow_io/core/image/formats.h"
#include "tensorflow_io/core/image/jpeg.h"
#include "tensorflow_io/core/image/resize.h"
#include "tensorflow_io/core/order/permutation.h"

namespace tfio::decode {
namespace {

constexpr int64_t kMaxSide = 1 << 16, kMostBytesInAPixel = 16;
constexpr int kCropAttempts = 10;
constexpr double kLeastArea = 0.08, kMostStretch = 4.0 / 3;

// The part of one axis that is kept, and how many pixels it becomes.
struct Span {
  double start, length;
  int64_t outputs;
  bool reversed = false;

  void Mirror(int64_t size) { start = size - start - length, reversed = !reversed; }
  image::Taps TapsIn(int64_t size, int shrink = 1) const {
    return {start / shrink, length / shrink, (size + shrink - 1) / shrink, outputs, reversed};
  }
};

struct Window {
  Span down, across;
};

class Pictures : public Codec {
 public:
  explicit Pictures(std::istream& settings) {
    int type = 0;
    shape.resize(3);
    settings >> shape[0] >> shape[1] >> shape[2] >> type >> crop_ >> flips_ >> seed_;
    const bool has_size =
        std::min(shape[0], shape[1]) > 0 && std::max(shape[0], shape[1]) <= kMaxSide;
    if (!(has_size || (shape[0] == -1 && shape[1] == -1 && crop_ == "none")) ||
        !(shape[2] == 1 || shape[2] == 3 || shape[2] == 4) ||
        !(type == TF_UINT8 || type == TF_UINT16 || type == TF_FLOAT)) {
      settings.setstate(std::ios::failbit);
      return;
    }
    dtype = static_cast<TF_DataType>(type);
    // Python has checked the variable, and gives the error for a picture that is over it.
    const char* limit = std::getenv("TFIO_MAX_IMAGE_PIXELS");
    max_pixels_ = limit && *limit ? std::atoll(limit) : int64_t{1} << 28;
  }

 private:
  void Decode(Sample& sample) const override {
    const Buffer file = sample.path.empty() ? Buffer() : ContentsOf(sample.path);
    const std::string_view contents =
        sample.path.empty() ? sample.contents : std::string_view(file.data(), file.size());
    if (DecodeJpeg(contents, sample)) return;
    const Array pixels = std::move(
        CallPython("image.picture", Arguments(Array::String(contents), Array::Int64(0),
                                              Array::Int64(shape[2]), Array::String(NameOf(dtype))))
            .at(0));
    const int64_t height = pixels.dims.at(0), width = pixels.dims.at(1);
    const auto [down, across] = WindowIn(height, width, sample.key);
    image::Resize({pixels.data.data(), dtype, 0, 0, width, shape[2]}, down.TapsIn(height),
                  across.TapsIn(width), false, dtype, Target(sample, height, width));
  }

  bool DecodeJpeg(std::string_view contents, Sample& sample) const {
    image::Jpeg jpeg(contents);
    if (!jpeg.ReadHeader() || jpeg.height() * jpeg.width() > max_pixels_) return false;
    const int64_t height = jpeg.height(), width = jpeg.width();
    const int64_t orientation = image::JpegOrientation(contents);
    const bool turned = orientation > 4;
    auto [down, across] = WindowIn(turned ? width : height, turned ? height : width, sample.key);
    char* const out = Target(sample, down.outputs, across.outputs);
    // From here on, the window is in the picture as it is stored.
    if (turned) std::swap(down, across);
    if (0b11011000 >> orientation & 1) down.Mirror(height);
    if (0b110001100 >> orientation & 1) across.Mirror(width);

    // The other factors that libjpeg-turbo offers have no vector instructions.
    const double spare = std::min(down.length / down.outputs, across.length / across.outputs);
    const int shrink = spare >= 8 ? 8 : spare >= 4 ? 4 : spare >= 2 ? 2 : 1;
    const image::Taps rows = down.TapsIn(height, shrink), columns = across.TapsIn(width, shrink);
    const ScratchBytes held(height * width * (6 * jpeg.is_progressive() + 4.0 / shrink / shrink));
    image::Jpeg::Region region{rows.low, rows.high, columns.low, columns.high};
    Array pixels;
    if (!jpeg.Decode(shrink, shape[2], region, pixels)) return false;
    image::Resize({pixels.data.data(), TF_UINT8, region.top, region.left, pixels.dims[1], shape[2]},
                  rows, columns, turned, dtype, out);
    return true;
  }

  Buffer ContentsOf(const std::string& path) const {
    const File file(path, "the file");
    if (file.size() / kMostBytesInAPixel > std::max<int64_t>(max_pixels_, 1 << 20)) {
      throw Error(TF_INVALID_ARGUMENT, "the file has ", file.size(),
                  " bytes, which is too many for a picture within TFIO_MAX_IMAGE_PIXELS.");
    }
    Buffer contents(file.size());
    if (file.Read(0, contents.data(), contents.size()) < contents.size()) {
      throw Error(TF_DATA_LOSS, "the file is shorter than its stated size.");
    }
    return contents;
  }

  char* Target(Sample& sample, int64_t height, int64_t width) const {
    if (sample.out) return sample.out;
    sample.result = Array::Uninitialized(dtype, {height, width, shape[2]});
    return sample.result.data.data();
  }

  Window WindowIn(int64_t height, int64_t width, uint64_t row_key) const {
    uint64_t drawn = 0;
    const auto draw = [&] { return (Derive(Derive(row_key, seed_), drawn++) >> 11) * 0x1p-53; };
    Span down{0, double(height), shape[0] < 0 ? height : shape[0]};
    Span across{0, double(width), shape[1] < 0 ? width : shape[1], draw() < 0.5 && flips_};
    if (crop_ == "none") return {down, across};
    const double aspect = double(across.outputs) / down.outputs;
    for (int attempt = 0; crop_ == "random" && attempt < kCropAttempts; ++attempt) {
      const double area = height * width * (kLeastArea + (1 - kLeastArea) * draw());
      const double ratio = aspect * std::pow(kMostStretch, 2 * draw() - 1);
      down.length = std::max(1.0, std::round(std::sqrt(area / ratio)));
      across.length = std::max(1.0, std::round(std::sqrt(area * ratio)));
      if (down.length > height || across.length > width) continue;
      down.start = std::floor(draw() * (height - down.length + 1));
      across.start = std::floor(draw() * (width - across.length + 1));
      return {down, across};
    }
    down.length = std::min<double>(height, width / aspect);
    across.length = std::min<double>(width, height * aspect);
    down.start = (height - down.length) / 2, across.start = (width - across.length) / 2;
    return {down, across};
  }

  std::string crop_;
  bool flips_ = false;
  uint64_t seed_ = 0;
  int64_t max_pixels_ = 0;
};

}  // namespace

std::unique_ptr<Codec> ImageCodec(std::istream& settings) {
  return std::make_unique<Pictures>(settings);
}

}  // namespace tfio::decode
