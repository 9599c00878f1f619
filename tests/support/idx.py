"""Writes and reads IDX files without the code under test."""

import gzip
import struct

import numpy as np

CODES = {"uint8": 8, "int8": 9, "int16": 11, "int32": 12, "float32": 13, "float64": 14}


def header(shape, dtype="uint8"):
    return struct.pack(f">HBB{len(shape)}I", 0, CODES[dtype], len(shape), *shape)


def encode(array):
    big_endian = array.astype(array.dtype.newbyteorder(">"))
    return header(array.shape, array.dtype.name) + big_endian.tobytes()


def write(path, array):
    data = encode(array)
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path


def read(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    dtype = np.dtype(next(name for name, code in CODES.items() if code == data[2]))
    shape = struct.unpack_from(f">{data[3]}I", data, 4)
    return np.frombuffer(data, dtype.newbyteorder(">"), offset=4 + 4 * data[3]).reshape(shape)


def digits(count, side=28):
    random = np.random.default_rng(count)
    images = random.integers(0, 256, (count, side, side), np.uint8)
    return images, random.integers(0, 10, count, np.uint8)
