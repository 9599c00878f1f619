"""The public IOTensor class, put together from each family's factories."""

from __future__ import annotations

from tensorflow_io.python.ops.api.tensors.images import ImageTensors
from tensorflow_io.python.ops.api.tensors.kafka import KafkaTensors
from tensorflow_io.python.ops.api.tensors.media import MediaTensors
from tensorflow_io.python.ops.api.tensors.tables import TableTensors


class IOTensor(TableTensors, MediaTensors, ImageTensors, KafkaTensors):
    """Opens files as lazy tensors, which read only the rows that you index.

    Make one with a `from_x` method. A table is called with a column's name to get that column.

    Examples:
        >>> ages = tfio.IOTensor.from_parquet("clicks.parquet")("age")
        >>> ages[2:4].numpy().tolist()
        [20, 21]
    """
