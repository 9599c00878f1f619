"""The README's chart: a few of the stored results, as bars on a logarithmic scale."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

#: For each bar: its caption; and the suite, the start of the case's title and of the peer's label.
BARS = [
    ("MNIST epochs, against tf.data with batch before map", "mnist", "Fashion", "NumPy, with"),
    ("JPEG files to batches, against a parallel tf.data map", "decoding", "A folder, c", "A par"),
    ("A million Examples, against parse_example", "records", "1,000,000 Ex", "`TFRecord"),
    ("Packing texts, against Grain", "jobs", "120,000 texts", "Grain"),
    ("Parquet to batches, against Grain by row groups", "tables", "Parquet", "Grain"),
    ("A filter of rows, against Grain with pyarrow's filter", "pipelines", "`filter", "Grain"),
    ("Pictures in Parquet, against datasets", "decoding", "Parquet, center", "Hugging Face"),
    ("Packing texts, against datasets", "jobs", "120,000 texts", "Hugging Face"),
]
_WIDTH, _ROW, _EQUAL_AT, _PER_DOUBLING = 760, 26, 520, 60


def svg(results: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    height = _ROW * (len(BARS) + 2)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" '
        f'width="{_WIDTH}" font-family="sans-serif" font-size="13">',
        f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
        _text(_EQUAL_AT - 8, 18, "we are slower", "end"),
        _text(_EQUAL_AT + 8, 18, "we are faster", "start"),
    ]
    for number, (caption, suite, title, peer) in enumerate(BARS, 1):
        ratio, top = _ratio(results[suite], title, peer), _ROW * number + 4
        length = round(_PER_DOUBLING * math.log2(ratio))
        left, colour = _EQUAL_AT + min(length, 0), "#2a7ab0" if ratio >= 1 else "#c8553d"
        lines += [
            _text(8, top + 14, caption, "start"),
            f'<rect x="{left}" y="{top}" width="{abs(length)}" height="18" fill="{colour}"/>',
            _text(_EQUAL_AT + max(length, 0) + 6, top + 14, f"{ratio:.2g}x", "start"),
        ]
    axis = f'<path d="M{_EQUAL_AT} 6V{height - _ROW + 4}" stroke="#444"/>'
    return "\n".join([*lines, axis, _text(8, height - 6, _FOOTNOTE, "start"), "</svg>\n"])


_FOOTNOTE = "Each bar is the other's time divided by ours, on two cores with TensorFlow 2.16."


def _ratio(cases: Sequence[Mapping[str, Any]], title: str, peer: str) -> float:
    case = next(each for each in cases if each["title"].startswith(title) and not each["newest"])
    ours, *others = case["contenders"]
    other = next(each for each in others if each["label"].startswith(peer))
    return statistics.median(other["seconds"]) / statistics.median(ours["seconds"])


def _text(x: int, y: int, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="#222">{escape(text)}</text>'
