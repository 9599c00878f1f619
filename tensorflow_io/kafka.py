"""The old library's first Kafka API. `tfio.IODataset.from_kafka` does the same, and more."""

from tensorflow_io.python.ops.compat.kafka_classes import (
    KafkaDataset,
    KafkaOutputSequence,
    write_kafka,
)

__all__ = ["KafkaDataset", "KafkaOutputSequence", "write_kafka"]
