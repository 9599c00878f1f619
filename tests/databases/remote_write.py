"""Puts samples into Prometheus by its remote-write protocol."""

import struct
import urllib.request

import pyarrow as pa


def _varint(number):
    data = bytearray()
    while number > 127:
        data.append(number & 127 | 128)
        number >>= 7
    return bytes([*data, number])


def _field(number, data):
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def write(url, labels, samples):
    """`samples` are (milliseconds, value)."""
    series = [
        _field(1, _field(1, name.encode()) + _field(2, value.encode()))
        for name, value in sorted(labels.items())
    ]
    series += [_field(2, struct.pack("<BdB", 9, value, 16) + _varint(at)) for at, value in samples]
    body = pa.compress(_field(1, b"".join(series)), "snappy", asbytes=True)
    urllib.request.urlopen(f"{url}/api/v1/write", body).close()
