"""The public IOTensor class, put together from each family's factories."""

from __future__ import annotations

from tensorflow_io.python.ops.api.tensors.images import ImageTensors
from tensorflow_io.python.ops.api.tensors.kafka import KafkaTensors
from tensorflow_io.python.ops.api.tensors.media import MediaTensors
from tensorflow_io.python.ops.api.tensors.tables import TableTensors


class IOTensor(TableTensors, MediaTensors, ImageTensors, KafkaTensors):
    """The `from_x` methods that open a file as lazy tensors, indexed along their first axis."""
