// IoKeyedDraws: random numbers that are a function of a key. Splits by a key, and the augmentations
// of resumed runs, depend on its every detail, so it may never change.

#include <cmath>
#include <limits>

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/order/permutation.h"

namespace tfio {
namespace {

template <typename T>
T Uniform(uint64_t bits) {
  constexpr int kDigits = std::numeric_limits<T>::digits - 1;
  return static_cast<T>(static_cast<int64_t>(bits >> (64 - kDigits))) / (int64_t{1} << kDigits);
}

// Marsaglia's polar method, which gives two at a time. Those beyond `limit` are drawn again.
template <typename T>
void FillNormal(uint64_t key, T limit, T* out, int64_t count) {
  for (uint64_t number = 0; count > 0; number += 2) {
    const T x = 2 * Uniform<T>(Derive(key, number)) - 1;
    const T y = 2 * Uniform<T>(Derive(key, number + 1)) - 1, square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const T scale = std::sqrt(-2 * std::log(square) / square);
    for (const T value : {x * scale, y * scale}) {
      if (count > 0 && std::abs(value) < limit) *out++ = value, --count;
    }
  }
}

class KeyedDrawsKernel {
 public:
  explicit KeyedDrawsKernel(const Attributes& attributes)
      : salt_(attributes.Int("salt")), kind_(attributes.String("kind")) {}

  static void InferShapes(Shapes&) {}

  // Gives `shape` numbers for each key. Integers are uniform in [bounds[0], bounds[1]).
  void Compute(Context& context) const {
    const Tensor keys = context.Input(0), shape = context.Input(1, "shape", 1);
    const Tensor bounds = context.Input(2, "bounds", 1);
    Dims dims = keys.dims();
    dims.insert(dims.end(), shape.data<int64_t>(), shape.data<int64_t>() + shape.size());
    ElementCount(dims);
    const int64_t each = ElementCount(dims, keys.rank()), count = keys.size();
    const Tensor out = context.Allocate(0, dims);
    const TF_DataType dtype = out.dtype();
    const int64_t *given = keys.data<int64_t>(), *ends = bounds.data<int64_t>();
    if (dtype == TF_INT64 && out.size() > 0 && (bounds.size() != 2 || ends[0] >= ends[1])) {
      throw Error(TF_INVALID_ARGUMENT, "Need minval < maxval for random integers");
    }
    void* data = out.data<void>();
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t key = Derive(salt_, given[i]);
      if (dtype == TF_FLOAT) Fill(key, static_cast<float*>(data) + i * each, each);
      if (dtype == TF_DOUBLE) Fill(key, static_cast<double*>(data) + i * each, each);
      for (int64_t j = 0; dtype == TF_INT64 && j < each; ++j) {
        const uint64_t low = ends[0], range = static_cast<uint64_t>(ends[1]) - low;
        static_cast<int64_t*>(data)[i * each + j] = low + Derive(key, j) % range;
      }
    }
  }

 private:
  template <typename T>
  void Fill(uint64_t key, T* out, int64_t count) const {
    if (kind_ == "uniform") {
      for (int64_t j = 0; j < count; ++j) out[j] = Uniform<T>(Derive(key, j));
    } else {
      FillNormal<T>(key, kind_ == "truncated" ? 2 : INFINITY, out, count);
    }
  }

  uint64_t salt_;
  std::string kind_;
};

const bool registered = RegisterOp<KeyedDrawsKernel>(
    {"IoKeyedDraws",
     {"keys: int64", "shape: int64", "bounds: int64"},
     {"draws: dtype"},
     {"dtype: {float, double, int64}", "salt: int", "kind: {'uniform', 'normal', 'truncated'}"}});

}  // namespace
}  // namespace tfio
