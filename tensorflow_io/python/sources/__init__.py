"""One module per format or service. Nothing here imports TensorFlow."""
