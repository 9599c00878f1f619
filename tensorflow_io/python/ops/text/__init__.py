"""Functions of tensors that hold text or records."""
