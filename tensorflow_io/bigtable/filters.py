"""Which cells of a row to read."""

from __future__ import annotations

import datetime

from tensorflow_io.python.sources.databases.bigtable_rows import BigtableFilter, latest

__all__ = ["BigtableFilter", "latest", "timestamp_range", "timestamp_range_micros"]

_Time = float | datetime.datetime


def timestamp_range(start: _Time, end: _Time) -> BigtableFilter:
    """Takes seconds since 1970, or datetimes; one with no zone is in this machine's."""
    seconds = (x.timestamp() if isinstance(x, datetime.datetime) else x for x in (start, end))
    return timestamp_range_micros(*(round(each * 1_000_000) for each in seconds))


def timestamp_range_micros(start_timestamp: int, end_timestamp: int) -> BigtableFilter:
    """The cells from the first time up to but not including the second. An end of 0 is no end."""
    # Cells are stamped in whole milliseconds, and the server refuses a bound between two.
    start, end = (-(-int(each) // 1000) * 1000 for each in (start_timestamp, end_timestamp))
    bounds = {"start_timestamp_micros": start, "end_timestamp_micros": end}
    return BigtableFilter({"timestamp_range_filter": bounds})
