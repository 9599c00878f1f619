"""Turns a suite's results into the tables and chart of docs/performance.md."""

from __future__ import annotations

import json
import re
import statistics
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tools.benchmarks.environments import ROOT

DOCS = ROOT / "docs"


def tables(results: Mapping[str, Any]) -> str:
    lines = [f"Measured on {results['date']}: {results['machine']}."]
    for case in results["cases"]:
        ours, *others = case["contenders"]
        lines += ["", f"**{case['title']}** (runs: {len(ours['seconds'])})", ""]
        headings = ["Seconds (range)", "Added memory", "Time ÷ ours", "Goal", case.get("score")]
        headings = [each for each in headings if each]
        lines += [f"| | {' | '.join(headings)} |", "|---" * (len(headings) + 1) + "|"]
        limit = case["memory_goal_mb"]
        met = limit is not None and max(ours["megabytes"]) <= limit
        lines.append(_row(ours, "", _verdict(f"under {limit:g} MB", met) if limit else ""))
        for other in others:
            ratio, goal = _median(other) / _median(ours), other["goal"]
            verdict = _verdict(f"{goal:.3g}x", ratio >= goal) if goal else ""
            lines.append(_row(other, f"{ratio:.{1 if ratio >= 10 else 2}f}x", verdict))
    return "\n".join(lines)


def publish(suite: str, results: Mapping[str, Any], docs: Path = DOCS) -> None:
    """Rewrites the suite's part of the page, which lies between two comments that name it."""
    (docs / "benchmarks").mkdir(exist_ok=True)
    (docs / "benchmarks" / f"{suite}.json").write_text(json.dumps(results, indent=1) + "\n")
    _chart(results, docs / "benchmarks" / f"{suite}.png")

    start, end = f"<!-- {suite} -->", f"<!-- end {suite} -->"
    chart = f"![Median seconds of each contender](benchmarks/{suite}.png)"
    section = f"{start}\n{tables(results)}\n\n{chart}\n{end}"
    page = docs / "performance.md"
    text, found = re.subn(f"{start}.*{end}", lambda _: section, page.read_text(), flags=re.DOTALL)
    page.write_text(text if found else f"{text}\n## {suite.capitalize()}\n\n{section}\n")


def _median(contender: Mapping[str, Any]) -> float:
    return statistics.median(contender["seconds"])


def _verdict(goal: str, met: bool) -> str:
    return f"{goal}: {'met' if met else '**missed**'}"


def _row(contender: Mapping[str, Any], ratio: str, verdict: str) -> str:
    seconds = contender["seconds"]
    spread = f" ({min(seconds):.3g} to {max(seconds):.3g})" if len(seconds) > 1 else ""
    cells = [contender["label"], f"{_median(contender):.3g}{spread}"]
    cells += [f"{max(contender['megabytes'])} MB", ratio, verdict]
    cells += [f"{contender['score']:.3g}"] if "score" in contender else []
    return f"| {' | '.join(cells)} |"


def _chart(results: Mapping[str, Any], path: Path) -> None:
    from matplotlib.figure import Figure

    cases = [case for case in results["cases"] if len(case["contenders"]) > 1]
    heights = [0.75 + 0.26 * len(case["contenders"]) for case in cases]
    figure = Figure(figsize=(8, sum(heights)), layout="constrained")
    plots = figure.subplots(len(cases), squeeze=False, height_ratios=heights)[:, 0]
    for plot, case in zip(plots, cases, strict=True):
        seconds = [_median(contender) for contender in case["contenders"]]
        labels = [textwrap.fill(each["label"].replace("`", ""), 48) for each in case["contenders"]]
        bars = plot.barh(labels, seconds, color=["#e8710a"] + ["#9aa0a6"] * (len(seconds) - 1))
        plot.bar_label(bars, [f"{value:.3g} s" for value in seconds], padding=3, fontsize=9)
        plot.set_title(textwrap.fill(case["title"].replace("`", ""), 70), loc="left", fontsize=9)
        plot.set(xticks=[], xlim=(0, 1.15 * max(seconds)))
        plot.tick_params(labelsize=8, length=0)
        plot.invert_yaxis()
        plot.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=100)
