"""The private implementation; programs import the public modules of `tensorflow_io`."""
