"""Avro for training."""

from tensorflow_io.python.ops.compat.atds import ATDSDataset
from tensorflow_io.python.ops.compat.avro_datasets import (
    AvroRecordDataset,
    make_avro_record_dataset,
)
from tensorflow_io.python.ops.text.avro_features import VarLenFeatureWithRank, parse_avro

__all__ = [
    "ATDSDataset",
    "AvroRecordDataset",
    "VarLenFeatureWithRank",
    "make_avro_record_dataset",
    "parse_avro",
]
