"""The public surface: every name of tensorflow-io 0.37.1, with the parameters that it had."""

import inspect

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tools.differential import old_names, resolve

NAMES = old_names()
Parameter = inspect.Parameter


def test_the_list_is_whole():
    assert len(NAMES) == 251


@pytest.mark.parametrize("name", NAMES)
def test_name_takes_its_old_parameters(name):
    found = resolve(name)
    if not callable(found):
        assert not NAMES[name]
        return
    signature = inspect.signature(found.__init__ if inspect.isclass(found) else found)
    ours = [each for each in signature.parameters.values() if each.name != "self"]
    for old in NAMES[name]:
        if old.startswith("*"):
            kind = Parameter.VAR_KEYWORD if old.startswith("**") else Parameter.VAR_POSITIONAL
            assert kind in [each.kind for each in ours], old
            continue
        keyword, _, default = old.partition("=")
        new = ours.pop(0)
        assert (new.name, new.kind) == (keyword, Parameter.POSITIONAL_OR_KEYWORD)
        if default:
            client = resolve("bigquery.BigQueryClient") if "BigQuery" in default else None
            assert new.default == eval(default, {"tf": tf, "BigQueryClient": client}), old
    variadic = Parameter.VAR_KEYWORD, Parameter.VAR_POSITIONAL
    assert [x.name for x in ours if x.default is x.empty and x.kind not in variadic] == []


def test_the_names_that_images_and_records_add():
    added = {"image": ["Image", "decode", "read_dicom_volume", "read_tiff_window"], "genome": []}
    added |= {
        f"experimental.{x}": [] for x in ("color", "filter", "image", "serialization", "text")
    }
    added["experimental.columnar"] = ["ATDSDataset"]
    for module, names in added.items():
        assert [x for x in resolve(module).__all__ if f"{module}.{x}" not in NAMES] == names
    assert tfio.IODataset.from_fastq and tfio.IODataset.from_tiff
