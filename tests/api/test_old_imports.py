"""The old library's inner modules that real programs import."""

import pyarrow as pa
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.support.processes import run_python


def test_arrow_dataset_ops():
    from tensorflow_io.python.ops.arrow_dataset_ops import (
        ArrowDataset,
        arrow_schema_to_tensor_types,
        arrow_to_tensor_type,
    )

    batch = pa.record_batch({"n": [1, 2], "x": pa.array([[0.5], [1.5]], pa.list_(pa.float32()))})
    types, shapes = arrow_schema_to_tensor_types(batch.schema)
    assert types == (tf.int64, tf.float32) and [x.as_list() for x in shapes] == [[], [None]]
    assert arrow_to_tensor_type(pa.list_(pa.int8())) == (tf.int8, [None])
    rows = ArrowDataset.from_record_batches(batch, types, shapes)
    assert [(int(n), x.numpy().tolist()) for n, x in rows] == [(1, [0.5]), (2, [1.5])]


def test_audio_ops():
    from tensorflow_io.python.ops.audio_ops import AudioIOTensor

    from tensorflow_io.python.ops import audio_ops

    assert audio_ops.resample is tfio.audio.resample and AudioIOTensor is tfio.audio.AudioIOTensor


def test_python_api():
    code = """
        import sys
        import tensorflow_io.python.api as api
        assert "tensorflow" not in sys.modules
        from tensorflow_io.python.api import *
        from tensorflow_io.python.api.experimental import color
        from tensorflow_io.python.api.audio import resample
        import tensorflow_io as tfio
        print(IODataset is api.IODataset is tfio.IODataset, resample is tfio.audio.resample)
    """
    assert run_python(code) == "True True\n"


def test_core_ops_says_what_to_use():
    with pytest.raises(ImportError, match=r"tfio\.audio\.resample for io_audio_resample"):
        from tensorflow_io.python.ops import core_ops  # noqa: F401
