"""The library, the bridge to it, and what every layer above needs of TensorFlow."""
