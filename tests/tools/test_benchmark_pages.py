"""The figures in the manual are those that the benchmarks stored."""

import shutil

import pytest

from tests.support.processes import REPOSITORY
from tools.benchmarks import environments, measure, report, suites


def test_the_pages_match_the_stored_results():
    stale = [path.name for path, text in report.pages().items() if path.read_text() != text]
    assert stale == [], "Run: python -m tools.benchmarks.report"


@pytest.mark.parametrize("name", suites.names())
def test_titles_are_distinct_and_quoted_cases_get_five_runs(name):
    cases = suites.load(name).CASES
    assert len({case.title for case in cases}) == len(cases)
    runner = measure.Runner(rounds=1, is_dry=False)
    assert {runner.rounds_of(case) for case in cases if case.quoted} <= {5}


def result(title, seconds, newest=False):
    timed = [("tfio.read", 1.0), ("pyarrow alone", seconds)]
    contenders = [{"label": x, "goal": 0.8, "seconds": [t] * 5, "megabytes": [1]} for x, t in timed]
    where = {
        "date": "2030-01-01",
        "machine": "an abacus",
        "tensorflow": "9.9" if newest else "2.16",
    }
    case = {"title": title, "newest": newest, "quoted": title, "memory_goal_mb": None, "score": ""}
    return {**case, **where, "contenders": contenders}


def test_a_partial_run_replaces_only_its_own_cases(tmp_path):
    shutil.copytree(REPOSITORY / "docs/benchmarks", tmp_path / "docs/benchmarks")
    shutil.copy(REPOSITORY / "docs/performance.md", tmp_path / "docs")

    def others(root):
        stored = report.stored(root)
        titles = {case.title for case in suites.load("tables").CASES} - {"ORC"}
        return {**stored, "tables": [x for x in stored["tables"] if x["title"] in titles]}

    measured = [result("ORC", 0.5), result("ORC", 3, newest=True)]
    report.publish("tables", measured, tmp_path)
    assert others(tmp_path) == others(REPOSITORY)
    assert [x for x in report.stored(tmp_path)["tables"] if x["title"] == "ORC"] == measured
    page = (tmp_path / "docs/performance.md").read_text()
    assert "| ORC |  | 0.50x: pyarrow alone | 3.0x |" in page
    assert "| ORC | 5 | 1 (1 to 1) | 1 | pyarrow alone: 0.50x, **short of 0.8** |" in page
    assert "| The same on TensorFlow 9.9 | 5 | 1 (1 to 1) | 1 | pyarrow alone: 3.0x |" in page


def test_only_what_the_chosen_cases_need_is_installed():
    def needs(match):
        return environments.packages(suites.choose(["tables"], match, only_headline=False))

    assert needs("ORC").keys() == {"ours", "newest"}
    assert needs("A small Parquet").keys() == {"ours", "newest", "old"}
    assert needs("single rows").keys() == {"ours"}
    assert "datasets" in needs("single rows")["ours"]
    assert not {"datasets", "grain"} & {*needs("ORC")["ours"]}
