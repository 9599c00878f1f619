"""JSON and Avro messages as nests of tensors."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime import bridge, library
from tensorflow_io.python.ops.runtime.hints import Nest, TensorLike, Text
from tensorflow_io.python.ops.text.avro_features import parse, schema_text
from tensorflow_io.python.sources.avro import flat, plans


def decode_json(data: TensorLike, specs: Nest, name: str | None = None) -> Nest:
    """Takes tensors out of a JSON document, or out of each of a vector of them.

    A null reads as `b""` or NaN, or as no items along an axis of unknown size.

    Args:
        data: A scalar string, or a vector of them.
        specs: Dicts and lists of `tf.TensorSpec` that mirror the document. A spec may leave one
            size unknown. For a vector of documents, that axis is ragged.
        name: A name for the op in a graph.

    Returns:
        Tensors, nested as `specs` is.

    Raises:
        tf.errors.InvalidArgumentError: If a document is malformed, or does not fit `specs`.

    Examples:
        >>> specs = {"id": tf.TensorSpec([], tf.int64)}
        >>> int(tfio.experimental.serialization.decode_json('{"id": 7}', specs)["id"])
        7
    """
    data = tf.convert_to_tensor(data, tf.string)
    batch = data.shape.rank == 1
    leaves = list(_pointers(specs, ""))
    if not leaves:
        raise ValueError("specs is empty. Name at least one field to read.")
    fields = []
    for pointer, spec in leaves:
        sizes = [-1 if size is None else size for size in spec.shape]
        fields += [len(pointer.encode()), spec.dtype.as_datatype_enum, len(sizes), *sizes]
    values, lengths = library.ops.io_decode_json(
        data,
        batch=batch,
        pointers="".join(pointer for pointer, _ in leaves),
        fields=fields,
        dtypes=[spec.dtype for _, spec in leaves],
        name=name,
    )
    for index, (_, spec) in enumerate(leaves):
        if batch and not spec.shape.is_fully_defined():
            values[index] = _ragged(values[index], lengths[index], spec.shape.as_list())
        else:
            values[index].set_shape(data.shape.concatenate(spec.shape) if batch else spec.shape)
    return tf.nest.pack_sequence_as(specs, values)


def _pointers(specs: Any, pointer: str) -> Iterator[tuple[str, tf.TensorSpec]]:
    """Each spec with its RFC 6901 pointer, in the order of `tf.nest.flatten`."""
    if isinstance(specs, tf.TensorSpec):
        if specs.shape.rank is None or specs.shape.as_list().count(None) > 1:
            raise ValueError(f"The spec of {pointer!r} can leave only one size open.")
        yield pointer, specs
        return
    members: Any
    if isinstance(specs, Mapping):
        members = ((key, specs[key]) for key in sorted(specs))
    elif isinstance(specs, list | tuple):
        members = zip(getattr(specs, "_fields", range(len(specs))), specs, strict=True)
    else:
        raise TypeError(f"specs holds {specs!r} at {pointer!r}, where it needs a tf.TensorSpec.")
    for key, member in members:
        yield from _pointers(member, f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}")


def _ragged(values: tf.Tensor, lengths: tf.Tensor, shape: list[Any]) -> tf.RaggedTensor:
    outer, inner = shape[: shape.index(None)], shape[shape.index(None) + 1 :]
    lengths = tf.reshape(lengths, [-1])
    lengths = tf.repeat(lengths, math.prod(outer)) if outer else lengths
    rows = tf.RaggedTensor.from_row_lengths(
        tf.reshape(values, [-1, *inner]), lengths, validate=False
    )
    for size in reversed(outer):
        rows = tf.RaggedTensor.from_uniform_row_length(rows, size, validate=False)
    return rows


def decode_avro(data: TensorLike, schema: Text, name: str | None = None) -> Nest:
    r"""Decodes binary Avro records. For those with lists or maps, use `parse_avro`.

    A null reads as 0, False or `b""`.

    Args:
        data: The records, as strings of any shape.
        schema: The schema of the records, in JSON.
        name: A name for the op in a graph.

    Returns:
        Nested dicts of tensors, each with the shape of `data`.

    Raises:
        ValueError: If the schema has a list or a map, or a record does not fit it.

    Examples:
        >>> schema = '{"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}]}'
        >>> int(tfio.experimental.serialization.decode_avro(b"\x02", schema)["n"])
        1
    """
    data, schema = tf.convert_to_tensor(data, tf.string), schema_text(schema)
    leaves = flat.leaves(schema)
    features = [
        plans.Feature(".".join(x.names), plans.DENSE, x.dtype, [], [x.names], [_zero(x.dtype)])
        for x in leaves
    ]
    vector = data.shape.rank == 1
    columns = parse(data if vector else tf.reshape(data, [-1]), schema, features, name)
    result: dict[str, Any] = {}
    for leaf, column in zip(leaves, columns, strict=True):
        if not vector:
            column = tf.reshape(column, tf.shape(data))
        if not leaf.names:
            return column
        inner = functools.reduce(
            lambda nest, key: nest.setdefault(key, {}), leaf.names[:-1], result
        )
        inner[leaf.names[-1]] = column
    return result


def encode_avro(data: Nest, schema: Text, name: str | None = None) -> tf.Tensor:
    r"""Encodes binary Avro records. A nullable field is always written with its value.

    Args:
        data: Nested dicts of tensors of one shape, with the fields of the schema.
        schema: The schema of the records, in JSON.
        name: A name for the op in a graph.

    Returns:
        The records, as strings of that shape.

    Raises:
        ValueError: If a field is missing, or the schema has a list or a map.

    Examples:
        >>> schema = '{"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}]}'
        >>> tfio.experimental.serialization.encode_avro({"n": 1}, schema).numpy()
        b'\x02'
    """
    schema, columns, shape = schema_text(schema), [], tf.TensorShape(None)
    for leaf in flat.leaves(schema):
        try:
            value = functools.reduce(lambda nest, key: nest[key], leaf.names, data)
        except (KeyError, TypeError):
            raise ValueError(f"data has no field {'.'.join(leaf.names)!r}.") from None
        columns.append(tf.convert_to_tensor(value, leaf.dtype))
        shape = shape.merge_with(columns[-1].shape)
    result = [tf.TensorSpec(shape, tf.string)]
    return bridge.call("avro.encode", [schema, *columns], result, name=name)[0]


def _zero(dtype: str) -> bytes:
    return b"" if dtype == "string" else bytes(tf.as_dtype(dtype).size)
