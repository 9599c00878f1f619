// Owning, throwing wrappers over TensorFlow's C API for ops and kernels.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tensorflow_io/core/abi/c_api.h"
#include "tensorflow_io/core/abi/tstring.h"
#include "tensorflow_io/core/base/array.h"
#include "tensorflow_io/core/base/error.h"

namespace tfio {

// Runs `body`, and reports what it throws through `status`. No exception may reach TensorFlow.
template <typename Body>
void Guard(TF_Status* status, Body&& body) {
  try {
    body();
    TF_SetStatus(status, TF_OK, "");
  } catch (const std::exception&) {
    const Error error = CurrentError();
    TF_SetStatus(status, error.code(), error.what());
  }
}

class Status {
 public:
  TF_Status* get() const { return status_.get(); }
  bool ok() const { return TF_GetCode(get()) == TF_OK; }
  void ThrowIfFailed() const;

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_{TF_NewStatus(), TF_DeleteStatus};
};

class Tensor {
 public:
  explicit Tensor(TF_Tensor* owned) : tensor_(owned, TF_DeleteTensor) {}

  TF_Tensor* get() const { return tensor_.get(); }
  TF_DataType dtype() const { return TF_TensorType(get()); }
  int rank() const { return TF_NumDims(get()); }
  int64_t size() const { return TF_TensorElementCount(get()); }
  Dims dims() const;
  // T is TString for strings.
  template <typename T>
  T* data() const {
    return static_cast<T*>(TF_TensorData(get()));
  }
  Array Copy() const;

 private:
  std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)> tensor_;
};

// The attributes of a node, for a kernel's constructor.
class Attributes {
 public:
  explicit Attributes(TF_OpKernelConstruction* raw) : raw_(raw) {}

  bool Bool(const char* name) const;
  int64_t Int(const char* name) const;
  std::vector<int64_t> Ints(const char* name) const;
  std::string String(const char* name) const;

 private:
  TF_OpKernelConstruction* raw_;
  Status status_;
};

// One run of a kernel. Shape functions do not run eagerly, so kernels check ranks here too.
class Context {
 public:
  explicit Context(TF_OpKernelContext* raw) : raw_(raw) {}

  int input_count() const { return TF_NumInputs(raw_); }
  int output_count() const { return TF_NumOutputs(raw_); }
  TF_DataType output_type(int index) const { return TF_ExpectedOutputDataType(raw_, index); }

  Tensor Input(int index) const;
  Tensor Input(int index, std::string_view name, int rank) const;
  // The view lasts as long as this run.
  std::string_view StringInput(int index, std::string_view name) const;
  int64_t Int64Input(int index, std::string_view name) const;

  Tensor Allocate(int index, const Dims& dims);
  // Throws if the dtype is not the one that the node declares.
  void SetOutput(int index, Array array);
  // Makes `data` the output with no copy. TensorFlow never writes to memory that it does not own.
  void ShareOutput(int index, const Dims& dims, const char* data,
                   std::shared_ptr<const void> owner);

 private:
  TF_OpKernelContext* raw_;
  Status status_;
};

// What a shape function sees. Every output starts with an unknown shape.
class Shapes {
 public:
  explicit Shapes(TF_ShapeInferenceContext* raw);

  void RequireRank(int input, int rank);
  // A negative size is an unknown one.
  void SetOutput(int output, const Dims& dims);

 private:
  TF_ShapeInferenceContext* raw_;
  Status status_;
};

enum class State {
  kStateless,
  kStateful,
  // Registered as both NAME and NAMEStateful. A stateless read of a constant name is folded inside
  // tf.function, where it goes stale; a stateful one makes saving an iterator fail.
  kBoth,
};

struct OpDefinition {
  std::string name;
  std::vector<std::string> inputs, outputs, attributes;
  State state = State::kStateless;
};

struct OpFunctions {
  void (*infer)(TF_ShapeInferenceContext*, TF_Status*);
  void* (*create)(TF_OpKernelConstruction*);
  void (*compute)(void*, TF_OpKernelContext*);
  void (*destroy)(void*);
};

bool Register(const OpDefinition& definition, const OpFunctions& functions);

// Registers an op and its CPU kernel; call it from a static initializer. `Kernel` has
//   static void InferShapes(Shapes&);
//   void Compute(Context&) const;               // may run on several threads at once
//   explicit Kernel(const Attributes&);         // if it has attributes to read
template <typename Kernel>
bool RegisterOp(const OpDefinition& definition) {
  OpFunctions functions;
  functions.infer = [](TF_ShapeInferenceContext* raw, TF_Status* status) {
    Guard(status, [raw] {
      Shapes shapes(raw);
      Kernel::InferShapes(shapes);
    });
  };
  functions.create = [](TF_OpKernelConstruction* raw) -> void* {
    Kernel* kernel = nullptr;
    Status status;
    Guard(status.get(), [&] {
      if constexpr (std::is_constructible_v<Kernel, const Attributes&>) {
        kernel = new Kernel(Attributes(raw));
      } else {
        kernel = new Kernel();
      }
    });
    if (!status.ok()) TF_OpKernelConstruction_Failure(raw, status.get());
    return kernel;
  };
  functions.compute = [](void* kernel, TF_OpKernelContext* raw) {
    Context context(raw);
    Status status;
    Guard(status.get(), [&] { static_cast<const Kernel*>(kernel)->Compute(context); });
    if (!status.ok()) TF_OpKernelContext_Failure(raw, status.get());
  };
  functions.destroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
  return Register(definition, functions);
}

}  // namespace tfio
