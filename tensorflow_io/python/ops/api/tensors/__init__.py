"""The `from_x` methods of IOTensor, and the lazy tensors that they return."""
