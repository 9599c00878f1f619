"""decode= among the other steps: where samples come from, when they are decoded, and bad ones."""

import io
import json
import shutil
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.decoding.conftest import number_of, numbered
from tests.support import processes
from tests.support.resuming import assert_resumes, explained, listed, without_marks

SAME = tfio.image.Image((24, 32))
RANDOM = tfio.image.Image((4, 4), crop="random", flip=True)
from_image_files = tfio.IODataset.from_image_files


def table(path, bad=(), rows=60):
    contents = [b"not a picture" if n in bad else numbered(n) for n in range(rows)]
    lists = [[n] * (n % 3) for n in range(rows)]
    pq.write_table(pa.table({"id": range(rows), "image": contents, "list": lists}), path, 16)
    return path


def numbers(dataset, pick=lambda row: row["image"]):
    return np.hstack([[], *(number_of(pick(each)) for each in dataset)]).astype(int).tolist()


def archive(path, bad=()):
    with tarfile.open(path, "w") as tar:
        for n in range(20):
            data, info = b"junk" if n in bad else numbered(n), tarfile.TarInfo(f"a/{n}.jpg")
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return path


def test_bytes_structs_members_and_paths(tmp_path, photos):
    paths = [str(each.relative_to(tmp_path)) for each in sorted(photos.glob("*/*"))][:20]
    structs = [{"bytes": numbered(n) if n % 2 else None, "path": paths[n]} for n in range(20)]
    pq.write_table(pa.table({"image": structs}), tmp_path / "structs.parquet")
    paths[3], paths[4] = str(tmp_path / paths[3]), (tmp_path / paths[4]).as_uri()
    (tmp_path / "list.csv").write_text("image,n\n" + "".join(f"{x},1\n" for x in paths))
    urls = [table(tmp_path / "t.parquet", rows=20), "structs.parquet", "list.csv"]
    for url, name in [*((x, "image") for x in urls), (archive(tmp_path / "a.tar"), "jpg")]:
        rows = tfio.read(tmp_path / url, decode={name: SAME})
        assert rows.element_spec[name] == tf.TensorSpec([24, 32, 3], tf.uint8)
        for dataset in (rows, rows.batch(7), without_marks(rows.batch(7))):
            assert numbers(dataset, lambda row, name=name: row[name]) == [*range(20)]
    labels = tfio.read(urls[0], label="image", decode={"image": SAME})
    assert numbers(labels, lambda row: row[1]) == [*range(20)]
    # Other columns come as they do without it.
    rows = tfio.read(urls[0], decode={"image": SAME})
    assert next(iter(rows.batch(3)))["list"].to_list() == [[], [1], [2, 2]]
    assert len(rows) == 20 and rows.stats()["id"].maximum == 19
    assert numbers(rows.windows(2, 10)) == [0, 1, 10, 11]


def test_bytes_are_never_taken_for_a_path(tmp_path, photos):
    pq.write_table(pa.table({"image": [bytes(photos / "cat/00.jpg")]}), tmp_path / "t.parquet")
    with pytest.raises(tf.errors.InvalidArgumentError, match="Cannot decode"):
        list(tfio.read(tmp_path / "t.parquet", decode={"image": SAME}))


def test_a_store(s3, s3_proxy):
    s3.put_many({f"photos/{n // 20}/{n:02}.jpg": numbered(n) for n in range(60)})
    names = [f"photos/{n // 20}/{n:02}.jpg" for n in range(61)]
    s3.put("list.csv", ("image,n\n" + "".join(f"{name},1\n" for name in names)).encode())
    rows = tfio.read(f"{s3.url}/list.csv", decode={"image": SAME}, on_bad_sample="skip")
    with pytest.warns(UserWarning, match=r"list.csv, row 60 \(photos/3/60.jpg\)"):
        assert numbers(rows.batch(8)) == [*range(60)]
    files = from_image_files(f"{s3.url}/photos", (24, 32), labels=True)
    objects = tfio.IODataset.from_objects(f"{s3.url}/photos", decode=SAME)
    orders = []
    for dataset, place in [(files, 0), (objects, 1)]:
        share = dataset.global_shuffle(1).shard(3, 1).batch(8)
        s3_proxy.reset_counts()
        orders.append(numbers(share, lambda row, place=place: row[place]))
        assert len(s3_proxy.requests) == 20
    assert orders[0] == orders[1] != sorted(orders[0])


def test_objects_beyond_the_budget_are_shuffled_as_a_whole(tmp_path):
    for number in range(400):
        (tmp_path / f"{number:03}").write_bytes(b"%03d" % number * 20_000)
    code = """
        import sys, tensorflow as tf, tensorflow_io as tfio
        from tests.support.resuming import assert_resumes, listed
        objects = tfio.IODataset.from_objects(sys.argv[1])
        number = lambda url, data: tf.strings.to_number(tf.strings.substr(data, 0, 3), tf.int64)
        build = lambda: objects.global_shuffle(1).map(number).batch(20)
        rows = tfio.experimental.IODataset.from_numpy(tf.range(400).numpy())
        assert listed(build()) == listed(rows.global_shuffle(1).batch(20))
        assert_resumes(build)
    """
    processes.run_python(code, tmp_path, TFIO_MEMORY_BUDGET_BYTES=str(4 << 20))


def test_a_folder_as_people_have_it(photos):
    for junk in ("Thumbs.db", ".DS_Store", "._00.jpg", "notes.txt", "@eaDir/0.jpg", ".old/0.jpg"):
        (photos / "cat" / junk).parent.mkdir(exist_ok=True)
        (photos / "cat" / junk).write_bytes(b"junk")
    (photos / "eel/59.jpg").rename(photos / "eel/_DSC0059.JPG")
    moved = photos.rename(photos.with_name(".hidden"))
    files = from_image_files(moved, (24, 32), labels=True)
    assert files.class_names == files.batch(2).class_names == ["cat", "dog", "eel"]
    assert [(number_of(x), y) for x, y in files] == [(n, n // 20) for n in range(60)]
    assert files.batch(10).locate(2)[1].file == str(moved / "dog/21.jpg")
    assert len(from_image_files(moved / "d*/*.jpg")) == 20
    with pytest.raises(FileNotFoundError, match="no image file"):
        from_image_files(moved / "cat/*.db")


STEPS = {
    "filter": lambda x: x.filter(lambda row: row["id"] % 3 > 0),
    "filter on rows": lambda x: x.filter(
        lambda row: tf.cond(row["id"] % 5 > 0, lambda: True, lambda: False)
    ),
    "map": lambda x: x.map(lambda row: {**row, "id": row["id"] + 1}),
    "shuffle": lambda x: x.shuffle(9, seed=3),
    "shard": lambda x: x.shard(2, 1),
    "skip": lambda x: x.skip(2),
    "take": lambda x: x.take(50),
    "repeat": lambda x: x.repeat(2),
    "prefetch": lambda x: x.prefetch(2),
    "cache": lambda x: x.cache(),
    "bright": lambda x: x.filter(lambda row: row["image"][0, 0, 0] > 30),
    "hue": lambda x: x.map(lambda row: {**row, "image": tf.image.adjust_hue(row["image"], 0.1)}),
}


@pytest.mark.parametrize("seed", range(14))
def test_moving_the_decoding_changes_no_result(tmp_path, seed):
    chance = np.random.default_rng(seed)
    url = table(tmp_path / "t.parquet")
    ours = tfio.read(url, columns=["id", "image"], decode={"image": SAME})
    pixels = [tf.io.decode_jpeg(numbered(n), dct_method="INTEGER_ACCURATE") for n in range(60)]
    stock = tf.data.Dataset.from_tensor_slices({"id": np.arange(60), "image": pixels})
    names = chance.choice([*STEPS], 4, replace=False)
    for step in [*map(STEPS.get, names), *[lambda x: x.batch(7)] * (seed % 3 > 0)]:
        ours, stock = step(ours), step(stock)
    assert ours.cardinality() == stock.cardinality(), names
    assert listed(without_marks(ours) if seed % 2 else ours) == listed(stock), names


@pytest.mark.parametrize("codec", [SAME, RANDOM])
def test_rows_that_are_left_out_are_not_decoded(tmp_path, codec, capsys):
    url = table(tmp_path / "t.parquet", bad=range(1, 60, 2))
    rows = tfio.read(url, decode={"image": codec}).map(lambda row: (row["image"], row["id"]))
    even = rows.filter(lambda image, number: number % 2 == 0)
    sides = even.split([0.5, 0.5], stratify=lambda image, number: number < 20)
    assert len(rows.split([0.5, 0.5], by=1)) == 2
    for dataset in (
        even.shuffle(100),
        rows.shard(2, 0),
        even.global_shuffle(1),
        sides[0].concatenate(sides[1]),
    ):
        assert sorted(n for _, x in dataset.batch(8) for n in x.numpy()) == [*range(0, 60, 2)]
    lines = explained(even.shuffle(100).batch(8), capsys).splitlines()
    (line,) = (each for each in lines if "map(decode image" in each)
    assert "vectorized" in line and "shuffle(100)" in lines[lines.index(line) - 1]
    with pytest.raises(ValueError, match="by= cannot look at a column that is decoded"):
        rows.split([0.5, 0.5], by=0)


def test_random_crops_follow_the_seed_the_epoch_and_the_row(photos):
    def crops(change=lambda x: x, **options):
        files = from_image_files(photos, (4, 4), crop="random", flip=True, **options)
        return listed(change(files))

    first = crops()
    assert first == crops(lambda x: x.batch(7).unbatch()) == crops(without_marks) != crops(seed=1)
    assert crops(lambda x: x.shard(3, 1)) == first[1::3]
    assert sorted(crops(lambda x: x.global_shuffle(5))) == sorted(first)
    files = from_image_files(photos, (4, 4), crop="random", flip=True)
    epochs = [listed(files.take(60).batch(60)) for _ in range(2)]
    assert epochs[0] == [first] != epochs[1]
    noisy = lambda x: tf.image.random_brightness(x, 0.2)  # noqa: E731
    assert (
        crops(lambda x: x.map(noisy, seed=1).shard(2, 0))
        == crops(lambda x: x.map(noisy, seed=1))[::2]
    )


def test_two_columns_get_the_same_crop(tmp_path):
    contents = [numbered(n) for n in range(9)]
    pq.write_table(pa.table({"a": contents, "b": contents}), tmp_path / "t.parquet")
    (batch,) = listed(tfio.read(tmp_path / "t.parquet", decode={"a": RANDOM, "b": RANDOM}).batch(9))
    assert batch["a"] == batch["b"]


def test_a_bad_sample_is_named(tmp_path, photos):
    (photos / "dog/25.jpg").write_bytes(numbered(25)[:-99])
    thinned = tfio.read(
        table(tmp_path / "t.parquet", [37]), filter="id > 9", decode={"image": SAME}
    )
    for dataset, message, good in [
        (thinned, r"t.parquet, row 37: in 'image', Cannot decode", 27),
        (
            tfio.read(archive(tmp_path / "a.tar", [5]), decode={"jpg": SAME}),
            r"a.tar, row 5, sample 'a/5'",
            5,
        ),
        (from_image_files(photos, (4, 4)), r"dog/25.jpg: .* cut short", 25),
        (tfio.IODataset.from_objects(photos, decode=SAME), r"dog/25.jpg: .* cut short", 25),
    ]:
        iterator = iter(dataset)
        assert len(listed(iterator, good)) == good
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            next(iterator)
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            list(dataset.global_shuffle(1).batch(8))


@pytest.mark.filterwarnings("ignore:A sample is left out")
@pytest.mark.parametrize("codec", [RANDOM, tfio.image.Image()])
def test_skipping_loses_only_the_bad_and_resumes_exactly(tmp_path, codec):
    url, bad = table(tmp_path / "t.parquet", [0, 17, 18, 59]), {0, 17, 18, 59}

    def rows():
        return tfio.read(
            url, columns=["id", "image"], decode={"image": codec}, on_bad_sample="skip"
        )

    dataset = rows()
    with pytest.warns(UserWarning, match=r"t.parquet, row 17"):
        assert [x["id"] for x in listed(dataset)] == [n for n in range(60) if n not in bad]
    assert len(listed(dataset.take(30))) == 30 and dataset.batch(2).skipped_samples == 4
    batches = assert_resumes(lambda: rows().global_shuffle(1).repeat(2).batch(8))
    assert [len(x["id"]) for x in batches] == [8] * 14
    shares = [rows().global_shuffle(1).shard(2, n) for n in range(2)]
    assert sorted(x["id"] for share in shares for x in listed(share)) == sorted({*range(60)} - bad)
    assert {len(listed(rows().shard(5, n, even=True))) for n in range(5)} == {11}
    assert len(listed(tfio.mix([rows(), rows()], stop="all"))) == 112


@pytest.mark.filterwarnings("ignore:A sample is left out")
def test_nothing_but_bad_samples_is_an_error_and_no_hang(tmp_path):
    url = table(tmp_path / "t.parquet", range(3), 3)
    rows = tfio.read(url, decode={"image": SAME}, on_bad_sample="skip")
    with pytest.raises(tf.errors.InvalidArgumentError, match="Thousands of samples in a row"):
        next(iter(without_marks(rows.repeat().batch(4))))


def test_the_graph_and_the_state_hold_elsewhere(tmp_path):
    def build(url):
        return (
            tfio.read(url, columns=["image"], decode={"image": RANDOM}).global_shuffle(1).batch(6)
        )

    url = table(tmp_path / "t.parquet")
    wanted, iterator = listed(build(url)), iter(build(url))
    next(iterator)
    moved = iter(build(shutil.copy(url, tmp_path / "moved.parquet")))
    moved.set_state(iterator.get_state())
    assert listed(moved) == wanted[1:]
    (tmp_path / "graph").write_bytes(build(url)._as_serialized_graph().numpy())
    code = """
        import json, sys, tensorflow as tf, tensorflow_io
        from tensorflow.python.data.ops.dataset_ops import from_variant
        graph = tf.raw_ops.DatasetFromGraph(graph_def=open(sys.argv[1], "rb").read())
        batches = from_variant(graph, tf.TensorSpec(None, tf.uint8))
        print(json.dumps([{"image": each.numpy().tolist()} for each in batches]))
    """
    assert json.loads(processes.run_python(code, tmp_path / "graph")) == wanted


def test_inside_interleave(tmp_path):
    urls = tf.data.Dataset.from_tensors(str(table(tmp_path / "t.parquet")))
    options = {"columns": {"image": tf.TensorSpec([], tf.string)}, "decode": {"image": SAME}}
    assert numbers(urls.interleave(lambda url: tfio.read(url, "parquet", **options))) == [
        *range(60)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decode": {"photo": SAME}}, "no column with 'photo'.*'image'"),
        ({"decode": {"id": SAME}}, "needs bytes"),
        ({"decode": {"image": "jpeg"}}, "dict of codecs"),
        ({"decode": SAME}, "dict of codecs"),
        ({"decode": {"image": SAME}, "on_bad_sample": "ignore"}, "'error' or 'skip'"),
        ({"on_bad_sample": "skip"}, "which is missing"),
    ],
)
def test_bad_arguments(tmp_path, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tfio.read(table(tmp_path / "t.parquet", rows=2), **options)
