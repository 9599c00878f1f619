#include "tensorflow_io/core/abi/op.h"

#include <cstdio>

namespace tfio {
namespace {

using Shape = std::unique_ptr<TF_ShapeHandle, void (*)(TF_ShapeHandle*)>;

Shape Own(TF_ShapeHandle* handle) { return {handle, TF_DeleteShapeHandle}; }

void RegisterOne(const std::string& name, bool stateful, const OpDefinition& definition,
                 const OpFunctions& functions) {
  TF_OpDefinitionBuilder* op = TF_NewOpDefinitionBuilder(name.c_str());
  for (const auto& spec : definition.inputs) TF_OpDefinitionBuilderAddInput(op, spec.c_str());
  for (const auto& spec : definition.outputs) TF_OpDefinitionBuilderAddOutput(op, spec.c_str());
  for (const auto& spec : definition.attributes) TF_OpDefinitionBuilderAddAttr(op, spec.c_str());
  // TensorFlow 2.16 ignores the argument, and takes any call for "stateful".
  if (stateful) TF_OpDefinitionBuilderSetIsStateful(op, true);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, functions.infer);
  Status status;
  TF_RegisterOpDefinition(op, status.get());
  if (status.ok()) {
    TF_RegisterKernelBuilder(name.c_str(),
                             TF_NewKernelBuilder(name.c_str(), "CPU", functions.create,
                                                 functions.compute, functions.destroy),
                             status.get());
  }
  // Throwing from a static initializer would end the process.
  if (!status.ok()) {
    std::fprintf(stderr, "tensorflow-io: cannot register %s: %s\n", name.c_str(),
                 TF_Message(status.get()));
  }
}

}  // namespace

void Status::ThrowIfFailed() const {
  if (!ok()) throw Error(TF_GetCode(get()), TF_Message(get()));
}

Dims Tensor::dims() const {
  Dims dims(rank());
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = TF_Dim(get(), i);
  return dims;
}

Array Tensor::Copy() const {
  if (dtype() != TF_STRING) {
    return {dtype(), dims(), Buffer(data<char>(), size() * SizeOf(dtype())), {}};
  }
  std::vector<std::string_view> texts(size());
  const TString* strings = data<TString>();
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = strings[i].view();
  return Array::Strings(dims(), texts);
}

bool Attributes::Bool(const char* name) const {
  unsigned char value = 0;
  TF_OpKernelConstruction_GetAttrBool(raw_, name, &value, status_.get());
  status_.ThrowIfFailed();
  return value;
}

int64_t Attributes::Int(const char* name) const {
  int64_t value = 0;
  TF_OpKernelConstruction_GetAttrInt64(raw_, name, &value, status_.get());
  status_.ThrowIfFailed();
  return value;
}

std::vector<int64_t> Attributes::Ints(const char* name) const {
  int32_t count = 0, bytes = 0;
  TF_OpKernelConstruction_GetAttrSize(raw_, name, &count, &bytes, status_.get());
  status_.ThrowIfFailed();
  if (count <= 0) return {};
  std::vector<int64_t> values(count);
  TF_OpKernelConstruction_GetAttrInt64List(raw_, name, values.data(), count, status_.get());
  status_.ThrowIfFailed();
  return values;
}

std::string Attributes::String(const char* name) const {
  int32_t count = 0, bytes = 0;
  TF_OpKernelConstruction_GetAttrSize(raw_, name, &count, &bytes, status_.get());
  status_.ThrowIfFailed();
  if (bytes <= 0) return {};
  std::string value(bytes, '\0');
  TF_OpKernelConstruction_GetAttrString(raw_, name, value.data(), bytes, status_.get());
  status_.ThrowIfFailed();
  return value;
}

Tensor Context::Input(int index) const {
  TF_Tensor* tensor = nullptr;
  TF_GetInput(raw_, index, &tensor, status_.get());
  status_.ThrowIfFailed();
  return Tensor(tensor);
}

Tensor Context::Input(int index, std::string_view name, int rank) const {
  Tensor tensor = Input(index);
  if (tensor.rank() != rank) {
    throw Error(TF_INVALID_ARGUMENT, name, " must have rank ", rank, ", but has the shape ",
                Describe(tensor.dims()));
  }
  return tensor;
}

std::string_view Context::StringInput(int index, std::string_view name) const {
  return Input(index, name, 0).data<TString>()->view();
}

int64_t Context::Int64Input(int index, std::string_view name) const {
  return *Input(index, name, 0).data<int64_t>();
}

Tensor Context::Allocate(int index, const Dims& dims) {
  const TF_DataType dtype = output_type(index);
  Tensor tensor(TF_AllocateOutput(raw_, index, dtype, dims.data(), dims.size(),
                                  ElementCount(dims) * SizeOf(dtype), status_.get()));
  status_.ThrowIfFailed();
  return tensor;
}

void Context::SetOutput(int index, Array array) {
  if (array.dtype != output_type(index)) {
    throw Error(TF_INVALID_ARGUMENT, "the data has dtype ", NameOf(array.dtype), ", but ",
                NameOf(output_type(index)), " was asked for");
  }
  if (array.dtype == TF_STRING) {
    TString* strings = Allocate(index, array.dims).data<TString>();
    for (int64_t i = 0, count = array.size(); i < count; ++i) strings[i].Init(array.string_at(i));
    return;
  }
  if (array.data.size() < array.size() * SizeOf(array.dtype)) {
    throw Error(TF_INTERNAL, "an array is smaller than its shape");
  }
  const auto owner = std::make_shared<Buffer>(std::move(array.data));
  ShareOutput(index, array.dims, owner->data(), owner);
}

void Context::ShareOutput(int index, const Dims& dims, const char* data,
                          std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const TF_DataType dtype = output_type(index);
  const Tensor tensor(TF_NewTensor(
      dtype, dims.data(), dims.size(), const_cast<char*>(data), ElementCount(dims) * SizeOf(dtype),
      [](void*, size_t, void* held) { delete static_cast<Owner*>(held); },
      new Owner(std::move(owner))));
  TF_SetOutput(raw_, index, tensor.get(), status_.get());
  status_.ThrowIfFailed();
}

Shapes::Shapes(TF_ShapeInferenceContext* raw) : raw_(raw) {
  TF_ShapeInferenceContextSetUnknownShape(raw_, status_.get());
  status_.ThrowIfFailed();
}

void Shapes::RequireRank(int input, int rank) {
  const Shape shape = Own(TF_NewShapeHandle()), ranked = Own(TF_NewShapeHandle());
  TF_ShapeInferenceContextGetInput(raw_, input, shape.get(), status_.get());
  status_.ThrowIfFailed();
  TF_ShapeInferenceContextWithRank(raw_, shape.get(), rank, ranked.get(), status_.get());
  status_.ThrowIfFailed();
}

void Shapes::SetOutput(int output, const Dims& dims) {
  Shape shape = Own(TF_ShapeInferenceContextScalar(raw_));
  for (int64_t dim : dims) {
    // The size is unsigned in the C API, but reaches TensorFlow as -1, its mark for unknown.
    const Shape axis = Own(TF_ShapeInferenceContextVectorFromSize(raw_, dim < 0 ? -1 : dim));
    Shape longer = Own(TF_NewShapeHandle());
    TF_ShapeInferenceContextConcatenateShapes(raw_, shape.get(), axis.get(), longer.get(),
                                              status_.get());
    status_.ThrowIfFailed();
    shape = std::move(longer);
  }
  TF_ShapeInferenceContextSetOutput(raw_, output, shape.get(), status_.get());
  status_.ThrowIfFailed();
}

bool Register(const OpDefinition& definition, const OpFunctions& functions) {
  RegisterOne(definition.name, definition.state == State::kStateful, definition, functions);
  if (definition.state == State::kBoth) {
    RegisterOne(definition.name + "Stateful", true, definition, functions);
  }
  return true;
}

}  // namespace tfio
