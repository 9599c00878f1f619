# ruff: noqa: F811 (fixtures are imported)
"""Kinesis, on kinesalite. What that never does is scripted around botocore's calls."""

import hashlib
import http.server
import itertools
import json
import threading
import time
import warnings

import botocore.client
import botocore.exceptions
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.sources.streams import kpl
from tests.support.killing import survive
from tests.support.services import data_of, kinesis, numbered  # noqa: F401
from tests.support.tcp_proxy import TcpProxy

from_kinesis = tfio.IODataset.from_kinesis
KinesisWriter = tfio.experimental.streaming.KinesisWriter


def shard_id(number):
    return f"shardId-{number:012}"


def refusal(code, message="", status=400):
    reply = {"Error": {"Code": code, "Message": message}}
    reply["ResponseMetadata"] = {"HTTPStatusCode": status}
    return botocore.exceptions.ClientError(reply, "Operation")


@pytest.fixture
def script(monkeypatch):
    """`script(operation, act)` answers that operation with `act(real, arguments)`."""
    real, acts = botocore.client.BaseClient._make_api_call, {}

    def call(client, operation, arguments):
        act = acts.get(operation, lambda send, arguments: send(arguments))
        return act(lambda arguments: real(client, operation, arguments), arguments)

    monkeypatch.setattr(botocore.client.BaseClient, "_make_api_call", call)
    return acts.__setitem__


def field(number, data):
    assert len(data) < 128
    return bytes([number << 3 | 2, len(data)]) + data


def sealed(body):
    return b"\xf3\x89\x9a\xc2" + body + hashlib.md5(body).digest()


def aggregate(values):
    parts = (field(3, bytes([8, n % 2]) + field(3, value)) for n, value in enumerate(values))
    return sealed(field(1, b"even") + field(1, b"odd") + b"".join(parts))


def test_elements_match_the_makers_client(kinesis):
    stream = kinesis()
    stream.put(numbered(5))
    dataset = tfio.experimental.IODataset.from_kinesis(stream.name, max_records=5)
    assert dataset.element_spec._fields == ("timestamp", "data", "partition", "sequence")
    assert [tuple(each) for each in dataset.as_numpy_iterator()] == [
        (
            round(record["ApproximateArrivalTimestamp"].timestamp() * 1000),
            record["Data"],
            record["PartitionKey"].encode(),
            record["SequenceNumber"].encode(),
        )
        for record in stream.stored()[shard_id(0)]
    ]


def test_full_pages_and_an_outage(kinesis, monkeypatch, script):
    stream, sizes = kinesis(), []
    stream.put(numbered(21_000))

    def count(send, arguments):
        page = send(arguments)
        sizes.append(len(page["Records"]))
        return page

    script("GetRecords", count)
    with TcpProxy(stream.server.port) as proxy:
        monkeypatch.setenv("KINESIS_ENDPOINT", proxy.address)
        monkeypatch.setenv("KINESIS_USE_HTTPS", "0")
        batches = iter(from_kinesis(stream.name, idle_timeout_ms=300).batch(1000))
        first = next(batches)
        proxy.cut_for(1.5)
        assert data_of([first, *batches]) == numbered(21_000)
    assert sizes[:3] == [10_000, 10_000, 1000]


def test_all_shards_one_shard_and_workers(kinesis):
    stream = kinesis(10)
    stream.put(numbered(300))
    stored = [[record["Data"] for record in records] for records in stream.stored().values()]
    dataset = from_kinesis(stream.name, follow=False)
    assert sorted(data_of(dataset.batch(64)), key=int) == numbered(300)
    assert data_of(from_kinesis(stream.name, shard_id(3), follow=False)) == stored[3]
    for index, mine in enumerate([stored[:5], stored[5:]]):
        assert sorted(data_of(dataset.shard(2, index))) == sorted(itertools.chain(*mine))


def test_parents_come_first_across_a_split_and_a_merge(kinesis):
    stream = kinesis()
    stream.put(numbered(100))
    live = iter(from_kinesis(stream.name, max_records=300).batch(100))
    first = next(live)
    stream.change("split_shard", ShardToSplit=shard_id(0), NewStartingHashKey=str(1 << 127))
    time.sleep(1.1)  # kinesalite opens the new shards a second later.
    stream.put(numbered(100, 100))
    stream.change("merge_shards", ShardToMerge=shard_id(1), AdjacentShardToMerge=shard_id(2))
    time.sleep(1.1)
    stream.put(numbered(100, 200))
    late = from_kinesis(stream.name, follow=False)
    for got in data_of([first, *live]), data_of(late):
        assert [int(value) // 100 for value in got] == [0] * 100 + [1] * 100 + [2] * 100
        assert sorted(got, key=int) == numbered(300)
    shares = data_of(late.shard(2, 0)) + data_of(late.shard(2, 1))
    assert sorted(shares, key=int) == numbered(300)
    assert data_of(from_kinesis(stream.name, shard_id(0))) == numbered(100)


def test_a_start_by_time_and_a_pinned_latest(kinesis, tmp_path):
    stream = kinesis(2)
    stream.put(numbered(5))
    time.sleep(0.02)
    moment = time.time() * 1000
    dataset = from_kinesis(stream.name, start="latest", idle_timeout_ms=700)
    path = tf.train.Checkpoint(iterator=iter(dataset)).save(tmp_path / "c")
    stream.put(numbered(5, 5))
    restored = iter(dataset)
    tf.train.Checkpoint(iterator=restored).restore(path)
    assert sorted(data_of(restored)) == numbered(5, 5)
    timed = from_kinesis(stream.name, start_time_ms=moment, follow=False)
    assert sorted(data_of(timed)) == numbered(5, 5)


def test_an_unfollowed_stream_ends_although_records_keep_coming(kinesis, script):
    stream, more = kinesis(), itertools.count(3)
    stream.put(numbered(3))

    def add_one(send, arguments):
        stream.put(numbered(1, next(more)))
        return send(arguments)

    script("GetRecords", add_one)
    got = data_of(from_kinesis(stream.name, follow=False, max_records=100))
    assert 3 <= len(got) < 20 and got == numbered(len(got))


def test_a_checkpoint_inside_an_aggregated_record(kinesis, tmp_path):
    stream = kinesis()
    lookalike = aggregate([b"x"])[:-1] + b"?"
    stream.put([aggregate(numbered(5)), lookalike, aggregate(numbered(3, 5))], key="outer")
    dataset = from_kinesis(stream.name, follow=False)
    iterator = iter(dataset)
    assert [next(iterator).partition.numpy() for _ in range(3)] == [b"even", b"odd", b"even"]
    path = tf.train.Checkpoint(iterator=iterator).save(tmp_path / "c")
    restored = iter(dataset)
    tf.train.Checkpoint(iterator=restored).restore(path)
    assert data_of(restored) == [b"3", b"4", lookalike, b"5", b"6", b"7"]


@pytest.mark.parametrize(
    "body", [b"\x1a\xff\xff\xff\xff\x7f", b"\x1a\x80", b"\x0b", field(3, b"\x08\x05\x1a\x00")]
)
def test_damaged_aggregates(body):
    with pytest.raises(ValueError, match=r"^a (field|number|part) "):
        kpl.unpack(sealed(body))


def test_expiry_throttling_and_empty_pages_lose_nothing(kinesis, script):
    stream, times = kinesis(), []
    stream.put(numbered(30))
    faults = [None, "ExpiredIteratorException", None, "ProvisionedThroughputExceededException"]
    faults += ["empty"] * 4

    def misbehave(send, arguments):
        times.append(time.monotonic())
        fault = faults.pop(0) if faults else None
        if fault == "empty":
            at = arguments["ShardIterator"]
            return {"Records": [], "NextShardIterator": at, "MillisBehindLatest": 5000}
        if fault:
            raise refusal(fault)
        return send({**arguments, "Limit": 10})

    script("GetRecords", misbehave)
    assert data_of(from_kinesis(stream.name, idle_timeout_ms=100)) == numbered(30)
    assert not faults and all(b - a > 0.9 for a, b in zip(times, times[5:], strict=False))


def test_the_list_of_shards_is_paged(kinesis, script):
    stream = kinesis(3)
    stream.put(numbered(30))

    def one_a_page(send, arguments):
        reply, at = send({"StreamName": stream.name}), int(arguments.get("NextToken", 0))
        return {**reply, "Shards": [reply["Shards"][at]], "NextToken": at < 2 and str(at + 1)}

    script("ListShards", one_a_page)
    assert sorted(data_of(from_kinesis(stream.name, follow=False)), key=int) == numbered(30)


@pytest.mark.parametrize("mode", ["cut", "stall"])
def test_a_dead_server_is_not_silence(kinesis, monkeypatch, mode):
    stream = kinesis()
    stream.put(numbered(1))
    with TcpProxy(stream.server.port) as proxy:
        monkeypatch.setenv("KINESIS_ENDPOINT", f"http://{proxy.address}")
        iterator = iter(from_kinesis(stream.name, idle_timeout_ms=500, server_timeout_ms=1500))
        next(iterator)
        proxy.set(mode)
        with pytest.raises(tf.errors.OpError, match=proxy.address):
            next(iterator)
        with pytest.raises(ConnectionError, match=proxy.address):
            iter(from_kinesis(stream.name, server_timeout_ms=200))


def test_refusals(kinesis, script):
    stream = kinesis()
    with pytest.raises(FileNotFoundError, match=f"'absent' at {stream.server.url}"):
        iter(from_kinesis("absent"))
    with pytest.raises(FileNotFoundError, match=f"no shard 'x', but {shard_id(0)}"):
        iter(from_kinesis(stream.name, "x"))
    for bad in {"commit": "read"}, {"start": "now"}, {"start_time_ms": -1}:
        with pytest.raises(ValueError, match=next(iter(bad))):
            from_kinesis(stream.name, **bad)

    def deny(*_):
        raise refusal("InvalidSignatureException", "x-amz-security-token:hunter2")

    script("ListShards", deny)
    with pytest.raises(PermissionError, match="InvalidSignature") as caught:
        iter(from_kinesis(stream.name))
    assert "hunter2" not in str(caught.value)


def test_json(kinesis):
    stream = kinesis()
    stream.put([json.dumps({"x": n}).encode() for n in range(3)])
    dataset = from_kinesis(stream.name, follow=False, format="json", columns={"x": tf.int64})
    assert next(iter(dataset.batch(3))).data["x"].numpy().tolist() == [0, 1, 2]


def test_the_writer_batches_and_retries_only_what_failed(kinesis, script):
    stream, sizes = kinesis(2), []

    def fail_every_other(send, arguments):
        records = arguments["Records"]
        sizes.append(len(records))
        send({**arguments, "Records": records[::2]})
        failed = {"ErrorCode": "ProvisionedThroughputExceededException"}
        return {"Records": [failed if n % 2 else {} for n in range(len(records))]}

    script("PutRecords", fail_every_other)
    values = numbered(700) + [bytes([n]) * 1_000_000 for n in range(7)]
    with KinesisWriter(stream.name) as writer:
        for value in values:
            writer.write(value)
    assert sizes[:2] == [500, 250]
    shards = stream.stored().values()
    assert all(shards)
    assert sorted(record["Data"] for records in shards for record in records) == sorted(values)


def test_the_writer_reports_failures_and_keeps_the_records(kinesis, script):
    stream = kinesis()
    writer = KinesisWriter(stream.name, server_timeout_ms=1000)
    with pytest.raises(ValueError, match="1 to 256"):
        writer.write(b"a", "")
    writer.write("é", b"key")
    script("PutRecords", lambda *_: {"Records": [{"ErrorCode": "InternalFailure"}]})
    with pytest.raises(ConnectionError, match=r"1 records were not stored \(InternalFailure"):
        writer.flush()
    script("PutRecords", lambda send, arguments: send(arguments))
    writer.flush()
    (record,) = stream.stored()[shard_id(0)]
    assert (record["Data"], record["PartitionKey"]) == ("é".encode(), "key")


@pytest.mark.sweep(every=2)
@pytest.mark.parametrize("kills", [5, 20])
def test_kills_lose_and_repeat_nothing(kinesis, tmp_path, kills):
    stream = kinesis()
    stream.change("split_shard", ShardToSplit=shard_id(0), NewStartingHashKey=str(1 << 127))
    time.sleep(1.1)
    # Mostly aggregated, so that checkpoints fall inside records.
    for key in range(20):
        firsts = range(key * 5000, (key + 1) * 5000, 125)
        stream.put([aggregate(numbered(124, n)) for n in firsts], key=str(key))
        stream.put([b"%d" % (n + 124) for n in firsts])
    code = f"lambda: tfio.IODataset.from_kinesis({stream.name!r}, follow=False)"
    _, kept = survive(f"{code}.map(lambda r: (r.data,))", tmp_path, 100_000, kills)
    assert sorted(kept) == list(range(100_000))


def test_an_assumed_role(kinesis, monkeypatch, tmp_path):
    stream = kinesis()
    stream.put(numbered(3))
    keys = "<AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><SessionToken>c"
    reply = (
        f"<R><AssumeRoleWithWebIdentityResult><Credentials>{keys}</SessionToken><Expiration>"
        "2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult></R>"
    )
    asked = []

    class Sts(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply.encode())

    (token := tmp_path / "token").write_text("identity")
    with http.server.HTTPServer(("127.0.0.1", 0), Sts) as sts:
        threading.Thread(target=sts.handle_request, daemon=True).start()
        monkeypatch.delenv("AWS_ACCESS_KEY_ID"), monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
        monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(token))
        monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/reader")
        monkeypatch.setenv("AWS_ENDPOINT_URL_STS", f"http://127.0.0.1:{sts.server_port}")
        assert data_of(from_kinesis(stream.name, max_records=3)) == numbered(3)
    assert b"WebIdentityToken=identity" in asked[0]


def test_an_aggregate_that_landed_in_the_wrong_shard_comes_once(kinesis):
    stream = kinesis()
    stream.change("split_shard", ShardToSplit=shard_id(0), NewStartingHashKey=str(1 << 127))
    time.sleep(1.1)

    def put(hashes, values, key="a"):
        tables = field(1, b"k") + b"".join(field(2, b"%d" % each) for each in hashes)
        parts = (field(3, bytes([8, 0, 16, n]) + field(3, x)) for n, x in enumerate(values))
        record = {"Data": sealed(tables + b"".join(parts)), "ExplicitHashKey": str(hashes[0])}
        stream.client.put_record(StreamName=stream.name, PartitionKey=key, **record)

    put([1, 1 << 127], [b"0", b"1"])
    put([1], [b"0"]), put([1 << 127], [b"1"])
    # Another program's aggregate, which nobody sends again.
    put([1, 1 << 127], [b"2", b"3"], key="k")
    with pytest.warns(UserWarning, match="parts of another shard"):
        assert sorted(data_of(from_kinesis(stream.name, follow=False))) == numbered(4)


def test_expired_records_are_not_skipped_in_silence(kinesis, script, tmp_path):
    stream = kinesis()
    stream.put(numbered(6))
    iterator = iter(dataset := from_kinesis(stream.name, follow=False))
    next(iterator)
    state = iterator.get_state()

    def resumed():
        (iterator := iter(dataset)).set_state(state)
        return data_of(iterator)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert resumed() == numbered(5, 1)
    assert not [each for each in caught if "expired" in str(each.message)]

    def trimmed(send, arguments):
        page = send(arguments)
        return page | {"Records": [x for x in page["Records"] if int(x["Data"]) > 2]}

    script("GetRecords", trimmed)
    with pytest.warns(UserWarning, match=f"{shard_id(0)} has expired.*lost"):
        assert resumed() == numbered(3, 3)
    with pytest.warns(UserWarning, match="over 24 hours ago"):
        data_of(from_kinesis(stream.name, start_time_ms=1000, follow=False))


def test_a_shard_that_expires_before_its_turn(kinesis, script):
    stream, gone = kinesis(2), []
    stream.put(numbered(20))

    def open_shard(send, arguments):
        if arguments["ShardId"] == shard_id(0):
            gone.append(True)
            raise refusal("ResourceNotFoundException")
        return send(arguments)

    left = [record["Data"] for record in stream.stored()[shard_id(1)]]
    script("GetShardIterator", open_shard)
    script(
        "ListShards", lambda send, x: (page := send(x)) | {"Shards": page["Shards"][len(gone) :]}
    )
    with pytest.warns(UserWarning, match=f"{shard_id(0)} has expired"):
        assert data_of(from_kinesis(stream.name, follow=False)) == left


def test_one_refused_record_does_not_block_the_writer(kinesis):
    stream = kinesis()
    writer = KinesisWriter(stream.name)
    for value in [*numbered(5), large := bytes(2 << 20), *numbered(5, 5)]:
        writer.write(value, "key")
    with pytest.raises(ValueError, match="1 messages were refused"):
        writer.flush()
    writer.write(b"10", "key")
    writer.flush()
    assert [record["Data"] for record in stream.stored()[shard_id(0)]] == numbered(11)
    assert [record["Data"] for record in writer.refused] == [large]
