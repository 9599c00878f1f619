"""Which cells of a row to read."""

from __future__ import annotations

import datetime

from tensorflow_io.python.sources.databases.bigtable_rows import BigtableFilter, latest

__all__ = ["BigtableFilter", "latest", "timestamp_range", "timestamp_range_micros"]

_Time = float | datetime.datetime


def timestamp_range(start: _Time, end: _Time) -> BigtableFilter:
    """Chooses the cells that were stamped in a range of time.

    Args:
        start: The first time, as seconds since 1970 or a datetime. One with no zone is in this
            machine's.
        end: The time to stop before.

    Returns:
        A filter for `read_rows`.

    Examples:
        >>> january = tfio.bigtable.filters.timestamp_range(1_767_225_600, 1_769_904_000)
    """
    seconds = (x.timestamp() if isinstance(x, datetime.datetime) else x for x in (start, end))
    return timestamp_range_micros(*(round(each * 1_000_000) for each in seconds))


def timestamp_range_micros(start_timestamp: int, end_timestamp: int) -> BigtableFilter:
    """Chooses the cells that were stamped in a range of time.

    Args:
        start_timestamp: The first time, in microseconds since 1970.
        end_timestamp: The time to stop before, or 0 for no end.

    Returns:
        A filter for `read_rows`.

    Examples:
        >>> recent = tfio.bigtable.filters.timestamp_range_micros(1_767_225_600_000_000, 0)
    """
    # Cells are stamped in whole milliseconds, and the server refuses a bound between two.
    start, end = (-(-int(each) // 1000) * 1000 for each in (start_timestamp, end_timestamp))
    bounds = {"start_timestamp_micros": start, "end_timestamp_micros": end}
    return BigtableFilter({"timestamp_range_filter": bounds})
