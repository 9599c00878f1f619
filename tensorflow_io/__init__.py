"""Datasets and file systems for TensorFlow."""
