"""Writes the tables of docs/performance.md and the README's chart from docs/benchmarks/*.json.

`python -m tools.benchmarks.report` does that again without measuring.
"""

from __future__ import annotations

import json
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tools.benchmarks import chart, suites
from tools.benchmarks.environments import ROOT

Result = Mapping[str, Any]


def publish(suite: str, results: Sequence[Result], root: Path = ROOT) -> None:
    """Stores new results in the place of those with the same titles, and rewrites the pages.

    Results of cases that the suite no longer has are dropped.
    """
    titles, measured = [x.title for x in suites.load(suite).CASES], {x["title"] for x in results}
    kept = [each for each in stored(root).get(suite, ()) if each["title"] not in measured]
    cases = [each for each in (*kept, *results) if each["title"] in titles]
    cases.sort(key=lambda each: (titles.index(each["title"]), each["newest"]))
    (root / "docs" / "benchmarks" / f"{suite}.json").write_text(as_json(cases))
    write_pages(root)


def as_json(cases: Sequence[Result]) -> str:
    """Each list of numbers is on one line."""
    text = json.dumps({"cases": cases}, indent=1)
    return re.sub(r"\[\n[-\d.,e\s]+\]", lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def stored(root: Path = ROOT) -> dict[str, list[Result]]:
    files = sorted((root / "docs" / "benchmarks").glob("*.json"))
    return {file.stem: json.loads(file.read_text())["cases"] for file in files}


def pages(root: Path = ROOT) -> dict[Path, str]:
    """What the pages should hold. Each table lies between two comments that name it."""
    page, results = root / "docs" / "performance.md", stored(root)
    text = page.read_text()
    for suite, cases in results.items():
        if f"<!-- {suite} -->" not in text:
            text += f"\n## {suite.capitalize()}\n\n<!-- {suite} -->\n<!-- end {suite} -->\n"
        text = _replaced(text, suite, table(cases))
    quoted = [case for cases in results.values() for case in cases if case["quoted"]]
    return {
        page: _replaced(text, "headline", headline_table(quoted)),
        root / "docs" / "benchmarks" / "speed.svg": chart.svg(results),
    }


def write_pages(root: Path = ROOT) -> None:
    for path, text in pages(root).items():
        path.write_text(text)


def table(cases: Sequence[Result]) -> str:
    rows = [["Case", "Runs", "Our seconds (range)", "Added MB", "Others: their time ÷ ours"]]
    for case in cases:
        ours, *others = case["contenders"]
        seconds, megabytes, limit = ours["seconds"], max(ours["megabytes"]), case["memory_goal_mb"]
        spread = f" ({min(seconds):.3g} to {max(seconds):.3g})" if len(seconds) > 1 else ""
        is_over = limit is not None and megabytes > limit
        rows.append(
            [
                f"The same on TensorFlow {case['tensorflow']}" if case["newest"] else _title(case),
                str(len(seconds)),
                f"{_median(ours):.3g}{spread}{_score(case, ours)}",
                str(megabytes) + (f", **over {limit:g}**" if is_over else ""),
                "<br>".join(_compared(case, other) for other in others),
            ]
        )
    return f"{_markdown(rows)}\n\n{_conditions(cases)}"


def headline_table(cases: Sequence[Result]) -> str:
    """For each case: the old library, and whichever other contender was the fastest."""
    newest = {case["quoted"]: case for case in cases if case["newest"]}
    rows = [["Job", "`tensorflow-io` 0.37.1", "The fastest other way", "On the newest TensorFlow"]]
    for case in (case for case in cases if not case["newest"]):
        old = [_ratio(case, each) for each in case["contenders"] if each.get("old")]
        peer, again = _fastest_peer(case), newest.get(case["quoted"])
        row = [case["quoted"], "".join(old[:1]), "", ""]
        if peer:
            row[2] = f"{_ratio(case, peer)}: {peer['label']}"
        if again and (other := _fastest_peer(again)):
            is_same = peer and other["label"] == peer["label"]
            row[3] = _ratio(again, other) + ("" if is_same else f": {other['label']}")
        rows.append(row)
    return f"{_markdown(rows)}\n\n{_conditions(cases)}"


def _fastest_peer(case: Result) -> Result | None:
    peers = [each for each in case["contenders"][1:] if not each.get("old")]
    return min(peers, key=_median, default=None)


def _title(case: Result) -> str:
    """Says what ours is, if the others are other uses of this library."""
    label = case["contenders"][0]["label"]
    is_plain = label in ("This library", "As written") or re.match(r"tfio\.read$|from_\w+$", label)
    return case["title"] if is_plain else f"{case['title']} ({label})"


def _compared(case: Result, other: Result) -> str:
    goal, ratio = other["goal"], _median(other) / _median(case["contenders"][0])
    missed = f", **short of {goal:.2g}**" if goal and ratio < goal else ""
    return f"{other['label']}: {_ratio(case, other)}{missed}{_score(case, other)}"


def _ratio(case: Result, other: Result) -> str:
    ratio = _median(other) / _median(case["contenders"][0])
    return f"{ratio:.{0 if ratio >= 10 else 1 if ratio >= 2 else 2}f}x"


def _score(case: Result, contender: Result) -> str:
    return f"; {case['score'].lower()} {contender['score']:.3g}" if case["score"] else ""


def _median(contender: Result) -> float:
    return statistics.median(contender["seconds"])


def _conditions(cases: Sequence[Result]) -> str:
    def listed(key: str) -> list[str]:
        return sorted({case[key] for case in cases})

    if not (dates := listed("date")):
        return "Nothing has been measured."
    when = f"from {dates[0]} to {dates[-1]}" if dates[1:] else f"on {dates[0]}"
    versions = " and ".join(listed("tensorflow"))
    return f"Measured {when}: TensorFlow {versions}, {' and '.join(listed('machine'))}."


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    head, *lines = (f"| {' | '.join(row)} |" for row in rows)
    return "\n".join([head, "|---" * head.count(" |") + "|", *lines])


def _replaced(text: str, name: str, content: str) -> str:
    start, end = f"<!-- {name} -->", f"<!-- end {name} -->"
    if start not in text or end not in text:
        raise ValueError(f"The page needs both {start} and {end}.")
    return f"{text.partition(start)[0]}{start}\n{content}\n{end}{text.partition(end)[2]}"


if __name__ == "__main__":
    write_pages()
