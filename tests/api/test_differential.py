"""The differential check itself. Running it needs the old library, so it is not done here."""

import numpy as np
import pytest
import tensorflow as tf

from tests.support.processes import REPOSITORY
from tools.differential import Call, all_calls, uncovered
from tools.differential.__main__ import verdict
from tools.differential.compare import plain


def test_every_name_without_a_server_has_a_call_and_every_difference_a_row():
    calls, page = all_calls(), (REPOSITORY / "docs/migrating.md").read_text()
    assert uncovered(calls) == [] and "image.decode_webp" in uncovered([])
    assert len({call.title for call in calls}) == len(calls)
    assert [call.title for call in calls if call.differs not in page] == []


@pytest.mark.parametrize(
    "other",
    [
        (tf.constant([1.0, 2.1]),),
        (tf.constant([[1.0, 2.0]]),),
        (tf.constant([1, 2]),),
        (np.float32([1, 2]),),
        [tf.constant([1.0, 2.0])],
        (tf.constant([1.0, np.nan]),),
    ],
)
def test_value_shape_dtype_and_structure_all_count(other):
    old, close = plain((tf.constant([1.0, 2.0]),)), plain((tf.constant([1.0, 2.001]),))
    call, listed = Call("f", id, tolerance=0.01), Call("f", id, "", 0.01, "a row")
    assert verdict(call, old, close, "")[0] == "same"
    assert verdict(call, old, plain(other), "")[0] == "WRONG"
    assert verdict(listed, old, plain(other), "a row")[0] == "listed"
    assert (
        verdict(listed, old, plain(other), "")[0]
        == verdict(listed, old, close, "a row")[0]
        == "WRONG"
    )
