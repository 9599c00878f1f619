import re

from tests.support import processes
from tests.support.docs import run_examples


def test_streams_page(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topic = cluster.new_topic()
    run_examples(
        "docs/streams.md", replace={"localhost:9092": cluster.servers, '"clicks"': repr(topic)}
    )
    assert sum(cluster.committed(topic, "trainer", 4)) == 2 * 100


def test_online_learning_example():
    path = processes.REPOSITORY / "examples" / "online_learning.py"
    output = processes.run_python(f"import runpy; runpy.run_path({str(path)!r}, None, '__main__')")
    assert "Resumed after 7500 events" in output
    assert float(re.search(r"20000 events: accuracy ([\d.]+)%", output)[1]) > 75
