"""Importing the package, with and without a usable TensorFlow."""

import numpy as np
import pytest

import tensorflow_io as tfio
from tests.support.processes import run_python

FIRST_USE = """
    import sys
    {setup}
    import tensorflow_io as tfio
    for _ in range(2):
        try:
            tfio.IODataset
        except ImportError as error:
            print(error)
"""


def test_version():
    assert tfio.__version__ == tfio.version.VERSION == "0.38.0"


def test_every_exported_name_exists():
    for module in (tfio, tfio.experimental):
        assert all(getattr(module, name) and name in dir(module) for name in module.__all__)
    with pytest.raises(AttributeError, match="no attribute 'absent'"):
        tfio.absent  # noqa: B018


def test_import_leaves_tensorflow_alone():
    code = "import sys, tensorflow_io; print({'tensorflow', 'numpy'} & set(sys.modules))"
    assert run_python(code) == "set()\n"


def test_missing_tensorflow_is_one_clear_error():
    lines = run_python(FIRST_USE.format(setup="sys.modules['tensorflow'] = None")).splitlines()
    assert len(lines) == 2 and lines[0] == lines[1]
    assert "not installed" in lines[0] and "pip install tensorflow" in lines[0]


def test_old_tensorflow_is_one_clear_error(tmp_path):
    (tmp_path / "tensorflow.py").write_text("__version__ = '2.9.1'")
    setup = f"sys.path.insert(0, {str(tmp_path)!r}); import tensorflow"
    lines = run_python(FIRST_USE.format(setup=setup)).splitlines()
    assert len(lines) == 2 and lines[0] == lines[1]
    assert "2.16 or later, but 2.9.1 is installed" in lines[0]


def test_stream_namespaces():
    rows = tfio.experimental.IODataset.stream().from_grpc_numpy(np.array([[1, 2], [3, 4]]))
    assert [tuple(map(int, row)) for row in rows] == [(1, 2), (3, 4)]
    assert not hasattr(tfio.IODataset.stream(), "from_grpc_numpy")
