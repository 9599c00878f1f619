"""A pipeline as a graph of steps. Nothing here imports TensorFlow; `ops/pipeline` runs a graph."""
