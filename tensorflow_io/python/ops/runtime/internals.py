"""Every use of TensorFlow's private modules and attributes. docs/architecture.md says why."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2, tensor_pb2
from tensorflow.python import pywrap_tfe
from tensorflow.python.autograph.core import config as autograph
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.data.ops import (
    dataset_ops,
    iterator_ops,
    optional_ops,
    structured_function,
    zip_op,
)
from tensorflow.python.data.util import nest, structure
from tensorflow.python.eager import context, core
from tensorflow.python.framework import _pywrap_python_op_gen
from tensorflow.python.lib.io import file_io
from tensorflow.python.ops import (
    control_flow_util_v2,
    gen_experimental_dataset_ops,
    stateful_random_ops,
)

__all__ = ["file_io", "nest", "structure", "tensor_pb2"]

Dataset: TypeAlias = tf.compat.v2.data.Dataset
OwnedIterator: Any = iterator_ops.OwnedIterator
NumpyIterator: Any = dataset_ops.NumpyIterator
Trackable: Any = tf.__internal__.tracking.Trackable
#: What a failed op raises inside TensorFlow, and the way to put another class in its place.
OpFailure: Any = core._NotOkStatusException
register_op_failure = pywrap_tfe.TFE_Py_RegisterExceptionClass
#: The op itself, as `Dataset.random` would mix in the program's seed.
random_dataset = gen_experimental_dataset_ops.random_dataset_v2
stock_zip = zip_op._zip


def load_ops(path: str) -> dict[str, Any]:
    """Loads a library as `tf.load_op_library` does, and gives its ops' definitions by name."""
    handle = pywrap_tf_session.TF_LoadLibrary(path)
    try:
        listed = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetOpList(handle))
    finally:
        pywrap_tf_session.TF_DeleteLibraryHandle(handle)
    return {op.name: op for op in listed.op}


def wrapper_of(op: Any, name: str) -> Callable[..., Any]:
    """The Python function that `tf.load_op_library` would generate for one op."""
    listed = op_def_pb2.OpList(op=[op]).SerializeToString()
    module: dict[str, Any] = {"__name__": "tensorflow_io.generated"}
    exec(_pywrap_python_op_gen.GetPythonWrappers(listed), module)
    return module[name]


def hide_from_autograph(package: str) -> None:
    autograph.CONVERSION_RULES = (autograph.DoNotConvert(package), *autograph.CONVERSION_RULES)


def replace_zip(function: Callable[[Any, str | None], Dataset]) -> None:
    """Makes `tf.data.Dataset.zip` call `function`, since a static method cannot be overridden."""
    zip_op._zip = function


def global_generator() -> Any:
    """That of `tf.random.get_global_generator`; None if nothing has asked for it."""
    return stateful_random_ops.global_generator


def runs_ops_at_once() -> bool:
    state = context.context()
    return state.executing_eagerly() and not state.is_async()


def is_eager_on_any_device() -> bool:
    """Whether ops run eagerly, and outside every `tf.device` scope."""
    state = context.context()
    return state.executing_eagerly() and not state.device_name


def eager_op(name: str, **attributes: Any) -> Callable[..., Any]:
    """Runs an op at once. Its generated wrapper would cost as much again as a small kernel."""
    flat = [each for pair in attributes.items() for each in pair]

    def run(*inputs: Any) -> Any:
        try:
            return pywrap_tfe.TFE_Py_FastPathExecute(context.context(), name, None, *inputs, *flat)
        except OpFailure as failure:
            raise core._status_to_exception(failure) from None

    return run


def next_op(element_spec: Any) -> Callable[[tf.Tensor], Any]:
    """Gives the flat tensors of an iterator's next element, given its resource."""
    types = [dtype.as_datatype_enum for dtype in structure.get_flat_tensor_types(element_spec)]
    # Plain numbers and lists are faster to convert, which is done at each call.
    shapes = structure.get_flat_tensor_shapes(element_spec)
    sizes = [None if shape.rank is None else shape.as_list() for shape in shapes]
    return eager_op("IteratorGetNext", output_types=types, output_shapes=sizes)


def resource_of(iterator: Any) -> tf.Tensor:
    return iterator._iterator_resource


def variant_of(dataset: Dataset) -> tf.Tensor:
    return dataset._variant_tensor


def inputs_of(dataset: Dataset) -> list[Dataset]:
    return dataset._inputs()


def with_debug_options(dataset: Dataset) -> Dataset:
    return dataset._apply_debug_options()


def attributes_of(dataset: Dataset, *names: str) -> list[Any]:
    """What a stock dataset has made of its arguments, such as "seed"; None for those it lacks."""
    return [getattr(dataset, f"_{name}", None) for name in names]


def with_paths(value: Any) -> list[tuple[tuple[Any, ...], Any]]:
    """Each leaf of a nest, with the keys that lead to it."""
    return list(
        zip(tf.__internal__.nest.yield_flat_paths(value), tf.nest.flatten(value), strict=True)
    )


def batched(element_spec: Any, size: int | None = None) -> Any:
    return nest.map_structure(lambda spec: spec._batch(size), element_spec)


def unbatched(element_spec: Any) -> Any:
    return nest.map_structure(lambda spec: spec._unbatch(), element_spec)


def optional(element_spec: Any, element: Any) -> tf.experimental.Optional:
    """Unlike `Optional.from_value`, it keeps the spec that it is given."""
    components = structure.to_tensor_list(element_spec, element)
    return optional_ops._OptionalImpl(
        tf.raw_ops.OptionalFromValue(components=components), element_spec
    )


def trace(function: Callable[..., Any], element_spec: Any, caller: str) -> tuple[Any, Any]:
    """Traces a function as tf.data does. Gives the concrete function and the spec of its result."""
    wrapper = structured_function.StructuredFunctionWrapper(
        function, caller, input_structure=element_spec
    )
    return wrapper.function, wrapper.output_structure


def result_spec(function: Callable[[tf.Tensor], Any], spec: tf.TensorSpec) -> Any:
    """The spec that `trace` would give, at a third of the cost, since no function is made."""
    with tf.__internal__.FuncGraph("Dataset_map").as_default():
        result = function(tf.compat.v1.placeholder(spec.dtype, spec.shape))
        return structure.type_spec_from_value(tuple(result) if type(result) is list else result)


def reads_constant_table(op: tf.Operation) -> bool:
    """A table that can change is read by the same ops. Only their default names differ."""
    is_read = op.type in ("LookupTableFindV2", "LookupTableSizeV2")
    return is_read and re.search(r"_Lookup(_\d+)?/", op.name) is not None


def called_graphs(op: tf.Operation) -> list[Any]:
    """The graphs of a call, of the branches of a condition, or of a loop's test and body."""
    inputs = op.inputs[1:] if op.type in ("If", "StatelessIf", "Case") else op.inputs
    shapes = [x.shape for x in (op.outputs if op.type == "While" else inputs)]
    return [control_flow_util_v2.get_func_graph(op, shapes, name) for name in _called_names(op)]


def bring_called_functions(op: tf.Operation) -> None:
    """Makes the functions that an op of another graph calls known to the present one."""
    for name in _called_names(op):
        graph = op.graph
        while graph._get_function(name) is None:
            graph = graph.outer_graph
        tf.compat.v1.get_default_graph()._add_function_recursive(graph._get_function(name))


def _called_names(op: tf.Operation) -> list[str]:
    given = [op.get_attr(each.name) for each in op.op_def.attr if "func" in each.type]
    return [each.name for each in tf.nest.flatten(given)]


def adopt_child(parent: Any, name: str, child: Any) -> None:
    """Restores `child` from the checkpoint that `parent` is being restored from, if it is there."""
    parent._maybe_initialize_trackable()
    parent._handle_deferred_dependencies(name=name, trackable=child)


def save_as_iterator(trackable: Any) -> None:
    """Gives its tensors the keys in a checkpoint that those of TensorFlow's iterators have."""
    trackable._LEGACY_SAVEABLE_NAME = OwnedIterator._LEGACY_SAVEABLE_NAME


class SavedAsIterator(Trackable):
    def __init__(self) -> None:
        save_as_iterator(self)


class LazyIterator(OwnedIterator):
    """Has no resource until that is asked for. `_start_stages` then has to call `_attach`."""

    _OF_A_STARTED_ONE = (
        "_dataset",
        "_flat_output_shapes",
        "_flat_output_types",
        "_get_next_call_count",
        "_iterator_resource",
    )

    def __init__(self, element_spec: Any) -> None:
        self._element_spec = element_spec

    def _start_stages(self) -> None:
        raise NotImplementedError

    def _attach(self, dataset: Dataset) -> None:
        OwnedIterator.__init__(self, dataset)

    def __getattr__(self, name: str) -> Any:
        if name in self._OF_A_STARTED_ONE:
            self._start_stages()
        return object.__getattribute__(self, name)


class Wrapper(Dataset):
    """A dataset op that reads from other datasets."""

    def __init__(self, sources: Sequence[Dataset], variant: tf.Tensor, element_spec: Any) -> None:
        self._sources, self._element_spec = list(sources), element_spec
        Dataset.__init__(self, variant)

    def _inputs(self) -> list[Dataset]:
        return self._sources

    @property
    def element_spec(self) -> Any:
        return self._element_spec


class LazyDataset(Dataset):
    """Stands for the dataset that `_lower` gives, which is called at its first use."""

    def __init__(self) -> None:
        self._graph_attr = tf.compat.v1.get_default_graph()

    def _lower(self) -> Dataset:
        raise NotImplementedError

    @functools.cached_property
    def _lowered(self) -> Dataset:
        return self._lower()

    @property
    def _variant_tensor_attr(self) -> tf.Tensor:
        return variant_of(self._lowered)

    @property
    def _options_attr(self) -> Any:
        return self._lowered._options_attr

    def _inputs(self) -> list[Dataset]:
        return [self._lowered]


@contextlib.contextmanager
def eagerly(wanted: bool) -> Iterator[None]:
    """With `wanted`, leaves any function that is being traced."""
    with tf.init_scope() if wanted and not tf.executing_eagerly() else contextlib.nullcontext():
        yield
