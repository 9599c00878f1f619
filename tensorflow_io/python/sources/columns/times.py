"""Times that are written as text, and the names by which `dtypes=` asks for a time."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import re
from typing import Any

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns import conditions
from tensorflow_io.python.sources.columns.from_arrow import cells_of, pyarrow
from tensorflow_io.python.sources.columns.to_arrow import strings_array

BILLION = 10**9

_YEAR_FIRST = (
    r"^\s*(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
    r"(?:[T ](?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)"
    r"(?:[.,](?P<fraction>\d{1,9}))?)?)?"
    r" ?(?:Z|UTC|GMT|(?P<sign>[-+])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?)?\s*$"
)
_NO_TIME = r"^\s*(|NaT|NaN|nan|NA|N/A|n/a|#N/A|<NA>|null|NULL|None|\\N)\s*$"
_LIMITS = {"month": 12, "hour": 23, "minute": 59, "second": 59, "zone_hour": 23, "zone_minute": 59}
_KIND = re.compile(r"(?:timestamp|datetime|datetime64)(?:\[(s|ms|us|ns)\])?( .*%.*)?")
_DATES = ("date", "date[D]", "date32", "date32[day]", "datetime64[D]")


def kind_named(dtype: Any) -> str | None:
    """The kind of leaf for a value of `dtypes=` that names a time; None for any other value.

    A pattern for `strptime` follows the kind after a space, as in "timestamp[us] %d.%m.%Y".
    """
    if dtype is datetime.datetime or dtype is datetime.date:
        dtype = dtype.__name__
    if (name := str(dtype)) in _DATES:
        return "date[D]"
    if found := _KIND.fullmatch(name):
        return f"timestamp[{found[1] or 'us'}]{found[2] or ''}"
    if isinstance(dtype, str) and "%" in dtype:
        return f"timestamp[us] {dtype}"
    if name.startswith(("date", "time")):
        raise TypeError(
            f"A column cannot be read as {name}. A time is 'date', 'timestamp[s]', "
            "'timestamp[ms]', 'timestamp[us]', 'timestamp[ns]' or a pattern such as '%d.%m.%Y'."
        )
    return None


@dataclasses.dataclass(frozen=True)
class Moments:
    """Times since 1970 in UTC. One int64 could not hold both year 9999 and a nanosecond."""

    seconds: np.ndarray
    nanoseconds: np.ndarray
    #: Which texts were times, and which were a word for none, such as NaT.
    valid: np.ndarray
    absent: np.ndarray

    def signs(self, nanoseconds: int) -> np.ndarray:
        """-1, 0 or 1 for each time that is before, at or after a given one."""
        whole, rest = divmod(nanoseconds, BILLION)
        tied = self.seconds == whole
        return np.sign(np.where(tied, self.nanoseconds - rest, self.seconds - whole))


def parse(texts: Strings, pattern: str = "") -> Moments:
    """Reads times by a pattern for `strptime`, or else those that have the year first."""
    pa, array = pyarrow(), strings_array(texts)
    if pattern:
        seconds, nanoseconds, valid = _by_pattern(array, pattern)
    else:
        try:
            # Arrow is several times faster, but takes only ISO times that all lack a zone.
            micro = _numbers(array.cast(pa.large_string()).cast(pa.timestamp("us")))
            seconds, nanoseconds, valid = micro // 10**6, micro % 10**6 * 1000, micro == micro
        except pa.ArrowInvalid:
            seconds, nanoseconds, valid = _year_first(array)
    absent = ~valid if valid.all() else matching(texts, _NO_TIME)
    return Moments(seconds * valid, nanoseconds * valid, valid, absent)


def nanoseconds_of(text: str) -> int | None:
    """The time that one text spells with the year first, if it does."""
    if not (found := re.match(_YEAR_FIRST, text, re.ASCII)):
        return None
    parts = {name: int(part or 0) for name, part in found.groupdict().items() if name != "sign"}
    parts["fraction"] = int((found["fraction"] or "").ljust(9, "0"))
    parts["sign"] = -1 if found["sign"] == "-" else 1
    seconds, nanoseconds, valid = _joined({name: np.array([x]) for name, x in parts.items()})
    return int(seconds[0]) * BILLION + int(nanoseconds[0]) if valid[0] else None


def matching(texts: Strings, pattern: str) -> np.ndarray:
    return _numbers(pyarrow("compute").match_substring_regex(strings_array(texts), pattern))


def _year_first(array: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pa, compute = pyarrow(), pyarrow("compute")
    found = compute.extract_regex(array, _YEAR_FIRST)
    parts = {}
    for field, part in zip(found.type, found.flatten(), strict=True):
        part = part.cast(pa.large_string())
        if field.name == "sign":
            parts["sign"] = np.where(_numbers(compute.starts_with(part, "-")), -1, 1)
        else:
            pad = compute.ascii_rpad if field.name == "fraction" else compute.ascii_lpad
            parts[field.name] = _numbers(pad(part, 9, "0").cast(pa.int64()))
    return _joined(parts)


def _joined(parts: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A text that did not match has zeros for parts, and so is not valid."""
    month = ((parts["year"] - 1970) * 12 + parts["month"] - 1).astype("datetime64[M]")
    day = month.astype("datetime64[D]") + (parts["day"] - 1).astype("timedelta64[D]")
    valid = (parts["month"] > 0) & (day.astype("datetime64[M]") == month)
    for name, limit in _LIMITS.items():
        valid &= parts[name] <= limit
    zone = parts["sign"] * (parts["zone_hour"] * 60 + parts["zone_minute"])
    minutes = (day.astype(np.int64) * 24 + parts["hour"]) * 60 + parts["minute"] - zone
    return minutes * 60 + parts["second"], parts["fraction"], valid


def _by_pattern(array: Any, pattern: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Arrow's strptime has no %f, and takes 31 February for a day in March.
    coded = array.dictionary_encode()
    found = np.zeros((len(coded.dictionary), 3), np.int64)
    for index, text in enumerate(coded.dictionary.to_pylist()):
        with contextlib.suppress(ValueError):
            moment = datetime.datetime.strptime(text.decode().strip(), pattern)
            found[index] = (*divmod(conditions.nanoseconds(moment), BILLION), True)
    seconds, nanoseconds, valid = found[_numbers(coded.indices)].T
    return seconds, nanoseconds, valid.astype(bool)


def _numbers(array: Any) -> np.ndarray:
    """The values of an Arrow array, with zero for a null."""
    return cells_of(pyarrow().RecordBatch.from_arrays([array], [""]))["",].values
