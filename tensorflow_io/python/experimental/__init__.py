"""Import paths that the documentation of tensorflow-io 0.37.1 gave."""
