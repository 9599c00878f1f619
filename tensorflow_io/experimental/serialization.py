"""JSON and Avro messages, and saved datasets."""

from tensorflow_io.python.ops.compat.saving import load_dataset, save_dataset
from tensorflow_io.python.ops.text.messages import decode_avro, decode_json, encode_avro

__all__ = ["decode_avro", "decode_json", "encode_avro", "load_dataset", "save_dataset"]
