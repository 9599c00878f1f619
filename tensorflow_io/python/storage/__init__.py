"""URLs, stores, the download cache and transfers. Nothing here imports TensorFlow."""
