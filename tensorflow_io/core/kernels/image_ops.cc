// The image formats that are decoded natively. The others go through the bridge.

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/bridge/bridge.h"
#include "tensorflow_io/core/image/formats.h"

namespace tfio {
namespace {

template <int64_t... kDims>
struct Decoder {
  static void InferShapes(Shapes& shapes) {
    shapes.RequireRank(0, 0);
    shapes.SetOutput(0, {kDims...});
  }
};

class DecodePnmKernel : public Decoder<-1, -1, -1> {
 public:
  explicit DecodePnmKernel(const Attributes& attributes) : limit_(attributes.Int("max_pixels")) {}

  void Compute(Context& context) const {
    Array image = image::DecodePnm(context.StringInput(0, "contents"), limit_);
    if (image.dtype != context.output_type(0)) {
      throw Error(TF_INVALID_ARGUMENT, "The PNM image holds ", NameOf(image.dtype),
                  " samples, not ", NameOf(context.output_type(0)), ". Pass dtype=tf.",
                  NameOf(image.dtype), ".");
    }
    context.SetOutput(0, std::move(image));
  }

 private:
  int64_t limit_;
};

// A call of Python takes longer than decoding a small tile, so the usual kind needs none.
class DecodeTiffKernel : public Decoder<-1, -1, 4> {
 public:
  explicit DecodeTiffKernel(const Attributes& attributes) : limit_(attributes.Int("max_pixels")) {}

  void Compute(Context& context) const {
    const std::string_view contents = context.StringInput(0, "contents");
    const int64_t index = context.Int64Input(1, "index");
    if (auto image = index ? std::nullopt : image::DecodePlainTiff(contents, limit_)) {
      return context.SetOutput(0, std::move(*image));
    }
    auto results =
        CallPython("image.tiff", Arguments(Array::String(contents), Array::Int64(index)));
    context.SetOutput(0, std::move(results.at(0)));
  }

 private:
  int64_t limit_;
};

template <Array (*kDecode)(std::string_view, int64_t, int64_t)>
struct DecodeYuvKernel : Decoder<-1, -1, 3> {
  void Compute(Context& context) const {
    const Tensor size = context.Input(1, "size", 1);
    if (size.size() != 2) throw Error(TF_INVALID_ARGUMENT, "size is [height, width].");
    const int64_t* sizes = size.data<int64_t>();
    context.SetOutput(0, kDecode(context.StringInput(0, "contents"), sizes[0], sizes[1]));
  }
};

struct JpegOrientationKernel : Decoder<> {
  void Compute(Context& context) const {
    const int64_t orientation = image::JpegOrientation(context.StringInput(0, "contents"));
    *context.Allocate(0, {}).data<int64_t>() = orientation;
  }
};

struct DecodeObjKernel : Decoder<-1, 3> {
  void Compute(Context& context) const {
    context.SetOutput(0, image::DecodeObj(context.StringInput(0, "contents")));
  }
};

const bool registered =
    RegisterOp<DecodePnmKernel>({"IoDecodePnm",
                                 {"contents: string"},
                                 {"image: dtype"},
                                 {"dtype: type", "max_pixels: int"}}) &&
    RegisterOp<DecodeTiffKernel>({"IoDecodeTiff",
                                  {"contents: string", "index: int64"},
                                  {"image: uint8"},
                                  {"max_pixels: int"}}) &&
    RegisterOp<DecodeYuvKernel<image::DecodeNv12>>(
        {"IoDecodeNv12", {"contents: string", "size: int64"}, {"image: uint8"}, {}}) &&
    RegisterOp<DecodeYuvKernel<image::DecodeYuy2>>(
        {"IoDecodeYuy2", {"contents: string", "size: int64"}, {"image: uint8"}, {}}) &&
    RegisterOp<JpegOrientationKernel>(
        {"IoJpegOrientation", {"contents: string"}, {"orientation: int64"}, {}}) &&
    RegisterOp<DecodeObjKernel>({"IoDecodeObj", {"contents: string"}, {"vertices: float"}, {}});

}  // namespace
}  // namespace tfio
