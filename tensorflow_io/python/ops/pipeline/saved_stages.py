"""tf.data's own state of an iterator, for a pipeline with a step that has no marks."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime.internals import resource_of, tensor_pb2

# Values of TensorFlow's ExternalStatePolicy.
_IGNORE, _FAIL = 1, 2


@dataclasses.dataclass(frozen=True)
class State:
    data: bytes
    #: A buffered error would be raised again after every restore.
    holds_error: bool
    #: How many shuffles and the like are in it. One that has run out is not.
    generators: int


def save(iterator: Any) -> State:
    return parse(tf.io.serialize_tensor(_serialize(iterator, _IGNORE)).numpy())


def parse(data: bytes) -> State:
    stages = list(_keys(data))

    def count(*endings: bytes) -> int:
        return sum(any(key.endswith(endings) for key in keys) for keys in stages)

    return State(
        data,
        count(b"error_message", b"_msg") > 0,
        count(b"epoch_num_random_samples", b"Random:num_random_samples"),
    )


def restore(iterator: Any, variants: tf.Tensor) -> None:
    tf.raw_ops.DeserializeIterator(resource_handle=resource_of(iterator), serialized=variants)


def has_outside_state(iterator: Any) -> bool:
    """Whether a save leaves out the state of some op. Raises if the iterator cannot be saved."""
    try:
        _serialize(iterator, _FAIL)
    except tf.errors.FailedPreconditionError:
        _serialize(iterator, _IGNORE)
        return True
    return False


def _serialize(iterator: Any, policy: int) -> tf.Tensor:
    return tf.raw_ops.SerializeIterator(
        resource_handle=resource_of(iterator), external_state_policy=policy
    )


def _keys(data: bytes) -> Iterator[list[bytes]]:
    """The names under which each stage has stored something."""
    # The lengths come first, as varints, and then one message for each stage.
    tensor = tensor_pb2.TensorProto.FromString(data)
    content = memoryview(tensor.tensor_content)
    lengths, at = [], 0
    for _ in range(tensor.tensor_shape.dim[0].size):
        length = shift = 0
        while True:
            length |= (content[at] & 0x7F) << shift
            shift, at = shift + 7, at + 1
            if content[at - 1] < 0x80:
                break
        lengths.append(length)
    for length in lengths:
        stage = tensor_pb2.VariantTensorDataProto.FromString(content[at : at + length])
        yield stage.metadata.split(b"@@")[1:]
        at += length
