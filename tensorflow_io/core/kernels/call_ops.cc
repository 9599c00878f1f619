// IoCall: runs a registered Python function on tensors, as a serializable node.

#include "tensorflow_io/core/abi/op.h"
#include "tensorflow_io/core/bridge/bridge.h"

namespace tfio {
namespace {

class CallKernel {
 public:
  explicit CallKernel(const Attributes& attributes) : function_(attributes.String("function")) {}

  // Only the function knows its shapes; ops.bridge.call sets and checks them.
  static void InferShapes(Shapes&) {}

  void Compute(Context& context) const {
    std::vector<Array> arguments;
    for (int i = 0; i < context.input_count(); ++i) arguments.push_back(context.Input(i).Copy());
    std::vector<Array> results = CallPython(function_, std::move(arguments));
    if (static_cast<int>(results.size()) != context.output_count()) {
      throw Error(TF_INVALID_ARGUMENT, function_, " gave ", results.size(), " results, but ",
                  context.output_count(), " were asked for");
    }
    for (size_t i = 0; i < results.size(); ++i) context.SetOutput(i, std::move(results[i]));
  }

 private:
  std::string function_;
};

const bool registered =
    RegisterOp<CallKernel>({"IoCall",
                            {"arguments: Tin"},
                            {"results: Tout"},
                            {"function: string", "Tin: list(type) >= 0", "Tout: list(type) >= 1"},
                            State::kBoth});

}  // namespace
}  // namespace tfio
