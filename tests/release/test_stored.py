"""What a release stored opens today, and goes on as it did in that release."""

import pickle
import types
import zipfile

import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.release import programs
from tests.support.kafka import MockCluster


@pytest.fixture(scope="module")
def stored(run_release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with pytest.MonkeyPatch.context() as patch, MockCluster() as cluster:
        patch.setenv("TFIO_CACHE_DIR", str(folder / "cache"))
        patch.setenv("TFIO_MEMORY_BUDGET_BYTES", str(programs.BUDGET_BYTES))
        topic = cluster.new_topic()
        cluster.fill(topic, [str(number) for number in range(programs.RECORDS)])
        run_release(programs, folder, cluster.servers, topic)
        then = pickle.loads((folder / "then").read_bytes())
        yield types.SimpleNamespace(folder=folder, then=then, kafka=(cluster.servers, topic))


def restored(dataset, path):
    iterator = iter(dataset)
    tf.train.Checkpoint(iterator=iterator).read(str(path)).assert_consumed()
    return programs.some_ids(iterator)


@pytest.mark.parametrize("name", ["csv", "json", "tfrecord", "filtered and shuffled"])
def test_index_is_used_rather_than_made_again(stored, name):
    def entries():
        return {x.name: x.stat().st_mtime_ns for x in (stored.folder / "cache/index-v1").iterdir()}

    before = entries()
    later = programs.pipeline(name, stored.folder).skip(programs.STEPS_BEFORE_SAVING)
    assert programs.some_ids(iter(later)) == stored.then["iterator", name]
    assert len(before) >= 4
    assert entries() == before


@pytest.mark.parametrize("name", programs.PIPELINES)
def test_iterator_checkpoint(stored, name):
    found = restored(programs.pipeline(name, stored.folder), stored.folder / name)
    assert found and found == stored.then["iterator", name]


def test_stream_checkpoint(stored):
    found = restored(programs.stream(*stored.kafka), stored.folder / "stream")
    assert found[0] == [6, 7] and found == stored.then["stream"]


def test_checkpoint_of_a_shuffled_stream(stored):
    found = restored(programs.shuffled_stream(*stored.kafka), stored.folder / "shuffled")
    assert len(found) == programs.STEPS_AFTER and found == stored.then["shuffled"]


@pytest.mark.parametrize("name", ["filter step", "permutation"])
def test_a_restored_iterator_can_be_saved_and_restored_again(stored, name, tmp_path):
    iterator = iter(programs.pipeline(name, stored.folder))
    tf.train.Checkpoint(iterator=iterator).read(str(stored.folder / name))
    next(iterator)
    tf.train.Checkpoint(iterator=iterator).write(str(tmp_path / "again"))
    found = restored(programs.pipeline(name, stored.folder), tmp_path / "again")
    assert found[:3] == stored.then["iterator", name][1:4]


@pytest.mark.parametrize("form", [lambda position: position, list], ids=["pickle", "three numbers"])
@pytest.mark.parametrize("name", programs.POSITIONED)
def test_position(stored, name, form):
    position = pickle.loads((stored.folder / f"{name}.position").read_bytes())
    assert type(position) is tfio.Position
    assert position._fields == ("seed", "epoch", "offset")
    rest = programs.pipeline(name, stored.folder).starting_at(form(position))
    assert programs.some_ids(iter(rest)) == stored.then["position", name]


@pytest.mark.parametrize("name", programs.RUNS)
def test_fit_folder(stored, name):
    with zipfile.ZipFile(max((stored.folder / f"killed {name}").glob("*.zip"))) as latest:
        assert len(latest.read("data/iterator")) > 100
    assert programs.fit(name, stored.folder, f"killed {name}") == stored.then["fit", name]


def test_saved_model(stored):
    digests, samples = programs.use_model(tf.saved_model.load(str(stored.folder / "model")))
    assert digests == stored.then["model"][0]
    assert samples == pytest.approx(stored.then["model"][1], abs=1e-6)


@pytest.mark.parametrize("format", ["parquet", "tfrecord", "csv"])
def test_written_data(stored, format):
    batches = tfio.read(str(stored.folder / f"written {format}")).batch(200)
    assert programs.some_ids(iter(batches)) == [list(range(200))]
