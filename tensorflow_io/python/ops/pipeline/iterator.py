"""An iterator that hands dense elements to Python at half of the usual cost."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.data.ops import iterator_ops
from tensorflow.python.eager import context
from tensorflow.python.ops import gen_dataset_ops

Pack = Callable[[Sequence[tf.Tensor]], Any]


class DenseIterator(iterator_ops.OwnedIterator):
    """TensorFlow's own walks the element spec anew for each element; this does so once."""

    def __init__(self, dataset: Any, pack: Pack) -> None:
        super().__init__(dataset)
        self._pack = pack

    def _next_internal(self) -> Any:
        state = context.context()
        if not state.executing_eagerly() or state.is_async():
            return super()._next_internal()
        return self._pack(
            gen_dataset_ops.iterator_get_next(
                self._iterator_resource, self._flat_output_types, self._flat_output_shapes
            )
        )


def iterate(dataset: Any) -> Any:
    pack = _packer(dataset.element_spec, itertools.count()) if tf.executing_eagerly() else None
    return DenseIterator(dataset, pack) if pack else iter(dataset)


def _packer(spec: Any, places: Iterator[int]) -> Pack | None:
    """Builds an element from its flat tensors. None unless it is tuples and dicts of dense ones."""
    if isinstance(spec, tf.TensorSpec):
        return operator.itemgetter(next(places))
    if type(spec) is tuple:
        items = [_packer(each, places) for each in spec]
        packers = [pack for pack in items if pack]
        whole = len(packers) == len(items)
        return (lambda flat: tuple([pack(flat) for pack in packers])) if whole else None
    if type(spec).__name__ in ("dict", "OrderedDict"):
        # Tensors come in the order of the sorted keys, but the dict keeps an order of its own.
        by_key = {key: _packer(spec[key], places) for key in sorted(spec)}
        pairs = [(key, pack) for key in spec if (pack := by_key[key])]
        kind, whole = type(spec), len(pairs) == len(spec)
        return (lambda flat: kind([(key, pack(flat)) for key, pack in pairs])) if whole else None
    return None
