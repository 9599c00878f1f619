# ruff: noqa: F811 (fixtures are imported)
import pytest

from tests.support import docs, stores
from tests.support.services import kinesis, pubsub  # noqa: F401


def test_the_examples_read_what_they_write(pubsub, kinesis):
    pytest.importorskip("pulsar")
    queue = pubsub()
    names = {
        "clicks": kinesis().name,
        "projects/shop/topics/orders": queue.topic,
        "projects/shop/subscriptions/training": queue.path,
        "pulsar://localhost:6650": stores.server("pulsar").url,
    }
    found = docs.run_examples("docs/services.md", replace=names, times=1)
    values = found["record"].data, found["message"].data, found["value"]
    assert [value.numpy() for value in values] == [b"first", b"second", b"third"]
    # The emulator may give a new message to the last reader's cancelled pull, and hold it for a
    # lease. So the second run is only sure to see the other two services' messages.
    assert docs.run_examples("docs/services.md", replace=names, times=1)["value"] == b"third"
