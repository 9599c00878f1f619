"""Packet captures, in the pcap and pcapng formats."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence

import numpy as np

from tensorflow_io.python.sources.base import Strings
from tensorflow_io.python.sources.columns.cells import Cells, batch_of
from tensorflow_io.python.sources.columns.leaves import Leaf
from tensorflow_io.python.sources.files.compression import CUT_SHORT
from tensorflow_io.python.sources.files.format import Piece, Rows, TableFile, in_runs
from tensorflow_io.python.sources.files.inputs import InputFile, Stream

_TIME, _DATA = Leaf(("time",), "float64"), Leaf(("data",), "binary")
_SECTION = b"\n\r\r\n"
_INTERFACE, _OLD_PACKET, _SIMPLE_PACKET, _PACKET = 1, 2, 3, 6
_RESOLUTION, _OFFSET = 9, 14
_FILE_HEADER_BYTES = 24


class PcapFile(TableFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self.leaves = [_TIME, _DATA]
        if len(file.head) < _FILE_HEADER_BYTES:
            raise EOFError(CUT_SHORT)

    def row_bytes(self, leaves: Sequence[Leaf]) -> int:
        return 1024

    def read(self, piece: Piece, leaves: Sequence[Leaf], start: int) -> Iterator[Rows]:
        with self.file.stream() as stream:
            packets = (_pcapng if self.file.head.startswith(_SECTION) else _pcap)(stream)
            for run in in_runs((packet, len(packet[1])) for packet in packets):
                times, data = zip(*run, strict=True)
                columns = [Cells(_TIME, np.array(times)), Cells(_DATA, Strings.of(data))]
                yield len(run), batch_of(columns)


def _pcap(stream: Stream) -> Iterator[tuple[float, bytes]]:
    """Each record is: seconds, their fraction, bytes kept, bytes on the wire (all u32), bytes."""
    magic = stream.exactly(_FILE_HEADER_BYTES)[:4]
    layout = struct.Struct(">III4x" if magic[0] == 0xA1 else "<III4x")
    ticks = 1e9 if 0x4D in magic else 1e6
    while header := stream.next_or_end(layout.size):
        seconds, fraction, size = layout.unpack(header)
        yield seconds + fraction / ticks, stream.exactly(size)


def _pcapng(stream: Stream) -> Iterator[tuple[float, bytes]]:
    """Each block is: type u32, total size u32, body, total size u32."""
    order = "<"
    clocks: list[tuple[int, int]] = []
    while start := stream.next_or_end(12):
        if start.startswith(_SECTION):
            order, clocks = ">" if start[8] == 0x1A else "<", []
        kind, size = struct.unpack_from(f"{order}II", start)
        block = start + stream.exactly(max(size, 12) - 12)
        body = block[8:-4]
        try:
            if block[-4:] != start[4:8]:
                raise IndexError
            if kind == _INTERFACE:
                clocks.append(_clock(body[8:], order))
            elif kind in (_PACKET, _OLD_PACKET):
                layout = f"{order}IIII" if kind == _PACKET else f"{order}H2xIII"
                interface, high, low, length = struct.unpack_from(layout, body)
                (ticks, offset), (data,) = (
                    clocks[interface],
                    struct.unpack_from(f"{length}s", body, 20),
                )
                yield offset + (high << 32 | low) / ticks, data
            elif kind == _SIMPLE_PACKET:
                yield np.nan, body[4 : 4 + struct.unpack_from(f"{order}I", body)[0]]
        except (struct.error, IndexError):
            raise EOFError(CUT_SHORT) from None


def _clock(options: bytes, order: str) -> tuple[int, int]:
    """An interface's ticks per second, and the seconds to add."""
    ticks, offset = 10**6, 0
    while options:
        code, size = struct.unpack_from(f"{order}HH", options)
        if code == _RESOLUTION:
            ticks = (2 if options[4] & 0x80 else 10) ** (options[4] & 0x7F)
        elif code == _OFFSET:
            (offset,) = struct.unpack_from(f"{order}q", options, 4)
        options = options[4 + size + -size % 4 :]
    return ticks, offset
