"""Our datasets and iterators, and how their steps become tf.data stages."""
