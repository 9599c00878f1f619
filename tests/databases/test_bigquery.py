"""BigQuery on bqemulator; and on a fake, since that makes one stream and ignores offsets."""

import collections
import contextlib
import random

import grpc
import pyarrow as pa
import pytest
import tensorflow as tf

from tensorflow_io.bigquery import BigQueryClient, BigQueryTestClient
from tensorflow_io.python.sources.databases.interleave import interleaved
from tests.databases.fake_grpc import serving
from tests.databases.helpers import CuttingProxy, column, restored
from tests.databases.servers import new_bigquery_table
from tests.support import stores
from tests.support.elements import assert_same, rows_of

types = pytest.importorskip("google.cloud.bigquery_storage_v1").types
MANY = 80_000


def session(dataset, *arguments, address=None, **keywords):
    client = BigQueryTestClient(address or stores.server("bigquery").address)
    return client.read_session("projects/p", "p", "t", dataset, *arguments, **keywords)


@pytest.fixture(scope="module")
def many():
    numbers = f"UNNEST(GENERATE_ARRAY(0, {MANY - 1})) AS n"
    return new_bigquery_table(f"SELECT n, REPEAT('x', 100) AS text FROM {numbers}")


@pytest.fixture(scope="module")
def people():
    return new_bigquery_table(
        "SELECT 'Ann' AS name, 31 AS age, 1.5 AS score, TRUE AS ok, [1, 2] AS codes, "
        "DATE '1970-01-03' AS day, STRUCT('Oslo' AS city) AS home "
        "UNION ALL SELECT NULL, NULL, NULL, NULL, [3], NULL, NULL"
    )


def test_reads_many_pages_twice(many):
    made = session(many, ["n", "text"], [tf.int64, tf.string], requested_streams=3)
    dataset = made.parallel_read_rows()
    assert sorted(column(dataset, "n")) == sorted(column(dataset, "n")) == list(range(MANY))


@pytest.mark.parametrize("data_format", list(BigQueryClient.DataFormat))
def test_rows_are_sorted_dicts_with_defaults(people, data_format):
    fields = {
        "score": {"output_type": tf.float32},
        "name": {"default_value": "?"},
        "codes": {"mode": BigQueryClient.FieldMode.REPEATED, "output_type": tf.int64},
        "age": {"output_type": tf.int32, "default_value": -1},
        "ok": {"output_type": tf.bool},
    }
    rows = list(session(people, fields, data_format=data_format).parallel_read_rows())
    assert type(rows[0]) is collections.OrderedDict and list(rows[0]) == sorted(fields)
    assert isinstance(rows[0]["codes"], tf.Tensor) and rows[0]["age"].dtype == tf.int32
    assert_same(rows[0], {"age": 31, "codes": [1, 2], "name": "Ann", "ok": True, "score": 1.5})
    assert_same(rows[1], {"age": -1, "codes": [3], "name": "?", "ok": False, "score": 0})


def test_all_fields_text_and_null_rules(people):
    (row,) = rows_of(session(people, None, nulls="drop").parallel_read_rows())
    assert (row["day"], row["home.city"]) == (2, b"Oslo")
    as_text = session(people, ["day", "age"], [tf.string] * 2, ["none", "0"]).parallel_read_rows()
    assert_same(rows_of(as_text), [{"age": "31", "day": "1970-01-03"}, {"age": "0", "day": "none"}])


@pytest.mark.parametrize(("where", "want"), [("n < 3", [0, 1, 2]), ("n < 0", [])])
def test_row_restriction(many, where, want):
    assert column(session(many, ["n"], row_restriction=where).parallel_read_rows(), "n") == want


def test_mistakes(people):
    with pytest.raises(FileNotFoundError, match=r"p\.nowhere\.t"):
        session("nowhere", ["x"])
    with pytest.raises(ValueError, match="an item for each"):
        session(people, ["name", "age"], [tf.string])
    with pytest.raises((ValueError, FileNotFoundError), match="agee"):
        session(people, ["agee"]).parallel_read_rows()
    with pytest.raises(ValueError, match="projects/ID"):
        BigQueryTestClient("127.0.0.1:1").read_session("p", "p", "t", "d", ["x"])


@contextlib.contextmanager
def fake(lengths, refusal=None, page=7):
    """Stream s holds 1000 * s, 1000 * s + 1 and so on. One read fails midway."""
    schema, sessions, failed = pa.schema([("n", pa.int64())]), [], set()
    sent = collections.Counter()

    def create(request, context):
        if refusal:
            context.abort(refusal, "no")
        sessions.append(request)
        streams = [{"name": f"{id(sessions)}/{len(sessions)}/{s}"} for s in range(len(lengths))]
        encoded = {"serialized_schema": schema.serialize().to_pybytes()}
        yield types.ReadSession(arrow_schema=encoded, streams=streams)

    def read(request, context):
        stream = int(request.read_stream.rpartition("/")[2])
        if request.offset > sent[request.read_stream]:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "that offset was not reached yet")
        for first in range(request.offset, lengths[stream], page):
            if first >= 14 and not failed:
                failed.add(stream)
                context.abort(grpc.StatusCode.UNAVAILABLE, "try again")
            rows = [1000 * stream + n for n in range(first, min(first + page, lengths[stream]))]
            data = pa.record_batch([rows], schema=schema).serialize().to_pybytes()
            sent[request.read_stream] = max(sent[request.read_stream], first + len(rows))
            yield types.ReadRowsResponse(arrow_record_batch={"serialized_record_batch": data})

    methods = {"CreateReadSession": (types.CreateReadSessionRequest, create)}
    methods["ReadRows"] = (types.ReadRowsRequest, read)
    with serving("google.cloud.bigquery.storage.v1.BigQueryRead", **methods) as address:
        yield address


def as_tensorflow_interleaves(lengths, cycle, block):
    sizes = tf.constant(lengths, tf.int64)
    lanes = tf.data.Dataset.range(len(lengths))
    rows = lanes.interleave(
        lambda s: tf.data.Dataset.range(1000 * s, 1000 * s + sizes[s]), cycle, block
    )
    return next(iter(rows.batch(10_000))).numpy().tolist()


def test_streams_are_interleaved_shared_and_resumed(tmp_path):
    lengths = [30, 0, 45, 9]
    with fake(lengths) as address:
        made = session("d", ["n"], address=address)
        want = as_tensorflow_interleaves(lengths, 2, 3)
        assert column(made.parallel_read_rows(2, block_length=3), "n") == want
        shares = [made.shard(3, index).parallel_read_rows(sloppy=True) for index in range(3)]
        assert sorted(n for share in shares for n in column(share, "n")) == sorted(want)

        again = BigQueryTestClient(address).restore_session(made.to_json())
        rest = restored(made.parallel_read_rows(), 50, again.parallel_read_rows(), tmp_path)
        assert [int(row["n"]) for row in rest] == as_tensorflow_interleaves(lengths, 4, 1)[50:]
        other = session("d", ["n"], address=address)
        with pytest.raises(ValueError, match="restore_session"):
            restored(made.parallel_read_rows(), 50, other.parallel_read_rows(), tmp_path)


def test_offsets_and_streams_as_tensors():
    with fake([3, 2]) as address:
        made = session("d", ["n"], address=address)
        assert column(made.read_rows(made.get_streams()[0], 2), "n") == [2]
        assert list(made.read_rows(made.get_streams()[0], 9)) == []
        streams = tf.data.Dataset.from_tensor_slices(made.get_streams())
        assert column(streams.flat_map(lambda name: made.read_rows(name, 1)), "n") == [1, 2, 1001]


def test_cut_in_mid_read():
    with fake([2_000_000], page=50_000) as address, CuttingProxy(int(address[10:])) as proxy:
        dataset = session("d", ["n"], address=proxy.address).parallel_read_rows()
        proxy.cut_after(12 << 20)
        assert (column(dataset, "n"), proxy.cuts) == (list(range(2_000_000)), 1)


def test_no_credentials(monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "none.json"))
    with fake([]) as address, pytest.raises(PermissionError, match="no usable credentials"):
        BigQueryClient(endpoint=address).read_session("projects/p", "p", "t", "d", None)


def test_no_streams_and_no_rights():
    with fake([]) as address:
        assert not list(session("d", ["n"], address=address).parallel_read_rows())
    with fake([], grpc.StatusCode.PERMISSION_DENIED) as address, pytest.raises(PermissionError):
        session("d", ["n"], address=address)


@pytest.mark.parametrize("seed", range(12))
def test_interleaving_equals_tensorflows_from_every_position(seed):
    chance = random.Random(seed)
    lengths = [chance.choice([0, 1, 6, 12, 25]) for _ in range(chance.randint(1, 6))] + [4]
    cycle, block = chance.randint(1, 4), chance.randint(1, 4)

    def tables(lane, done):
        size, rows = (
            chance.randint(1, 9),
            range(1000 * lane + (done or 0), 1000 * lane + lengths[lane]),
        )
        yield from (pa.table({"n": rows[n : n + size]}) for n in range(0, len(rows), size))

    def pages(after):
        def advance(done, rows):
            return (done or 0) + len(rows)

        found = interleaved(range(len(lengths)), tables, advance, cycle, block, after)
        return [(page["n"].to_pylist(), position) for page, position in found]

    want, done = as_tensorflow_interleaves(lengths, cycle, block), 0
    for rows, position in [([], None), *pages(None)]:
        done += len(rows)
        assert [n for more, _ in pages(position) for n in more] == want[done:]
