// IoRequire: a check that, unlike Assert, has no state, and so lets an iterator be saved.

#include "tensorflow_io/core/abi/op.h"

namespace tfio {
namespace {

class RequireKernel {
 public:
  explicit RequireKernel(const Attributes& attributes)
      : code_(static_cast<TF_Code>(attributes.Int("code"))) {}

  static void InferShapes(Shapes& shapes) { shapes.SetOutput(0, {}); }

  void Compute(Context& context) const {
    if (!*context.Input(0, "condition", 0).data<bool>()) {
      throw Error(code_, context.StringInput(1, "message"));
    }
    *context.Allocate(0, {}).data<bool>() = true;
  }

 private:
  TF_Code code_;
};

const bool registered = RegisterOp<RequireKernel>(
    {"IoRequire", {"condition: bool", "message: string"}, {"holds: bool"}, {"code: int >= 1"}});

}  // namespace
}  // namespace tfio
