"""Consumer groups, Pulsar, and the writers of every stream."""

from tensorflow_io.python.ops.streams.kafka_classes import KafkaBatchIODataset, KafkaGroupIODataset
from tensorflow_io.python.sources.streams.kafka import KafkaWriter

__all__ = ["KafkaBatchIODataset", "KafkaGroupIODataset", "KafkaWriter"]
