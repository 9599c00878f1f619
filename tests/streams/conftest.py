import pytest

from tests.support.kafka import MockCluster


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("confluent_kafka")
    with MockCluster() as mock:
        yield mock
