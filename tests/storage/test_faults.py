"""Nothing is lost, mixed or half published, whatever the network does."""

import collections
import concurrent.futures
import random
import time

import pytest

from tensorflow_io import storage
from tensorflow_io.python.storage import fetch_objects, list_objects, read_range
from tensorflow_io.python.storage.stores.rest import RestStore
from tests.support import processes
from tests.support.fault_proxy import FAULTS, FaultProxy

BIG = random.Random(3).randbytes(11 << 20)


@pytest.fixture(params=["s3", "azure"])
def faulty(request, monkeypatch):
    """(bucket, the proxy in front of it)"""
    bucket = request.getfixturevalue(request.param)
    monkeypatch.setenv("TFIO_TIMEOUT_SECONDS", "1")
    monkeypatch.setattr(RestStore, "part_bytes", 5 << 20)
    with FaultProxy(bucket.server.url) as proxy:
        monkeypatch.setenv("S3_ENDPOINT", proxy.url)
        monkeypatch.setenv("TF_AZURE_STORAGE_BLOB_ENDPOINT", f"{proxy.url}/test")
        yield bucket, proxy


def test_a_thousand_reads_and_writes(faulty):
    bucket, proxy = faulty
    dice = random.Random(4)
    objects = {f"d/{n}": dice.randbytes(dice.choice([0, 9, 2000, 90_000])) for n in range(500)}
    proxy.choose = lambda *_: dice.choices([None, *FAULTS], [80, 5, 5, 5, 1, 4])[0]

    def round_trip(key):
        with storage.open(f"{bucket.url}/{key}", "wb") as file:
            file.write(objects[key])
        with storage.open(f"{bucket.url}/{key}", "rb") as file:
            return file.read()

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        assert list(pool.map(round_trip, objects)) == list(objects.values())
        assert list(pool.map(bucket.get, objects)) == list(objects.values())
    assert len(storage.listdir(f"{bucket.url}/d")) == len(bucket.keys()) == 500
    assert set(proxy.faults) == set(FAULTS)


@pytest.mark.parametrize("fault", ["busy", "reset", "cut", "lost"])
def test_every_step_of_a_large_transfer_can_fail_once(faulty, fault):
    bucket, proxy = faulty
    tries = collections.Counter()

    def every_other_try(method, target):
        tries[method, target] += 1
        return fault if tries[method, target] % 2 else None

    proxy.choose = every_other_try
    with storage.open(f"{bucket.url}/big", "wb") as file:
        file.write(BIG)
    assert bucket.get("big") == BIG
    assert read_range(f"{bucket.url}/big", 5, None) == BIG[5:]
    storage.rename(f"{bucket.url}/big", f"{bucket.url}/moved")
    assert (bucket.keys(), bucket.get("moved") == BIG) == (["moved"], True)


def test_a_failed_write_leaves_the_old_object_and_no_parts(s3, s3_proxy, monkeypatch):
    monkeypatch.setenv("S3_MULTI_PART_UPLOAD_CHUNK_SIZE", str(5 << 20))
    monkeypatch.setenv("S3_EXECUTOR_POOL_SIZE", "1")
    s3.put("f", b"old")
    s3_proxy.choose = lambda method, target: "busy" if "partNumber=2" in target else None
    file = storage.open(f"{s3.url}/f", "wb")
    with pytest.raises(ConnectionError, match=f"{s3.url}/f.*503"):
        file.write(BIG + BIG)
    with pytest.raises(OSError, match="nothing was published"):
        file.close()
    assert s3.get("f") == b"old"
    assert "Uploads" not in s3.client.list_multipart_uploads(Bucket=s3.name, Prefix="f")


@pytest.mark.parametrize("remote", [True, False])
def test_a_killed_write_publishes_nothing(s3, tmp_path, remote):
    folder = s3.url if remote else str(tmp_path)
    code = """
        import sys
        from tensorflow_io import storage
        file = storage.open(sys.argv[1] + "/f", "wb")
        file.write(bytes(12 << 20))
        print("written", flush=True)
        sys.stdin.read()
    """
    variables = {"S3_MULTI_PART_UPLOAD_CHUNK_SIZE": "1", "S3_EXECUTOR_POOL_SIZE": "1"}
    child = processes.start_python(code, folder, **variables)
    assert child.stdout.readline() == "written\n"
    child.kill()
    processes.finish(child)
    assert storage.listdir(folder) == s3.keys() == []
    assert not (tmp_path / "f").exists()


def test_a_silent_server_times_out(s3, s3_proxy, monkeypatch):
    monkeypatch.setenv("TFIO_MAX_RETRIES", "1")
    s3_proxy.choose = lambda *_: "stall"
    with pytest.raises(TimeoutError, match=s3.url):
        list_objects(s3.url, request_timeout_ms=200)


def test_exit_does_not_wait_for_stalled_reads(s3, s3_proxy):
    s3.put("f", b"12")
    s3_proxy.choose = lambda *_: "stall"
    code = """
        import sys, threading
        from tensorflow_io.python import storage
        fetch = storage.fetch_objects([sys.argv[1]] * 8)
        threading.Thread(target=list, args=[fetch], daemon=True).start()
        sys.stdin.readline()
    """
    child = processes.start_python(code, f"{s3.url}/f", TFIO_TIMEOUT_SECONDS="600")
    while len(s3_proxy.requests) < 8 and child.poll() is None:
        time.sleep(0.01)
    assert (processes.finish(child, 60), child.returncode) == (("", ""), 0)


def test_fetches_overlap_and_keep_their_order(s3, s3_proxy):
    objects = {f"{n:03}": bytes([n]) * n for n in range(100)}
    s3.put_many(objects)
    entries = list_objects(s3.url)
    s3_proxy.reset_counts()
    s3_proxy.latency = 0.3
    assert [bytes(data) for _, data in fetch_objects(entries, in_flight=32)] == [*objects.values()]
    assert 16 <= s3_proxy.most_in_flight <= 32
    assert len(s3_proxy.requests) == 100
    s3.put("001", b"replaced")
    with pytest.raises(OSError, match=r"001.*changed"):
        list(fetch_objects(entries))
