"""Everything that needs TensorFlow: the library loader, datasets and tensor ops."""
