import pytest

from tests.support.docs import run_examples

PAGES = ["tables", "text-files", "formats", "table-factories", "arrow", "writing"]


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    run_examples(f"docs/{page}.md")
