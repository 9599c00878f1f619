"""The public classes and functions that make datasets and lazy tensors."""
