"""JSON and Avro messages, and saved datasets. See docs/records.md."""

from tensorflow_io.python.ops.records.messages import decode_avro, decode_json, encode_avro
from tensorflow_io.python.ops.records.saving import load_dataset, save_dataset

__all__ = ["decode_avro", "decode_json", "encode_avro", "load_dataset", "save_dataset"]
