"""Writes FLAC by hand (RFC 9639), for the kinds of file that today's encoders do not make."""

import dataclasses

import numpy as np

_DEPTH_CODES = {8: 1, 16: 4, 24: 6}


@dataclasses.dataclass(frozen=True)
class Block:
    #: Integers, as [samples, channels].
    samples: np.ndarray
    rate: int = 16000
    bits: int = 16


def noise(count, channels=2, rate=16000, bits=16, seed=0):
    half = 1 << bits - 1
    return Block(np.random.default_rng(seed).integers(-half, half, (count, channels)), rate, bits)


def encode(blocks, numbers="frames", smallest=None):
    """`numbers` count "frames", "samples", or "unflagged samples" as they did before 2007."""
    first, sizes = blocks[0], [len(block.samples) for block in blocks]
    smallest = smallest or (max(sizes) if numbers == "frames" else min(sizes))
    packed = first.rate << 44 | first.samples.shape[1] - 1 << 41 | first.bits - 1 << 36 | sum(sizes)
    data = b"fLaC\x80\0\0\x22" + smallest.to_bytes(2, "big") + max(sizes).to_bytes(2, "big")
    data += bytes(6) + packed.to_bytes(8, "big") + bytes(16)
    starts = range(len(blocks)) if numbers == "frames" else np.cumsum([0, *sizes[:-1]]).tolist()
    frames = (_frame(*pair, numbers == "samples") for pair in zip(blocks, starts, strict=True))
    return data + b"".join(frames)


def _frame(block, number, flagged):
    count, channels = block.samples.shape
    data = bytes([0xFF, 0xF8 | flagged, 0x7D, channels - 1 << 4 | _DEPTH_CODES[block.bits] << 1])
    data += chr(number).encode(errors="surrogatepass")
    data += (count - 1).to_bytes(2, "big") + block.rate.to_bytes(2, "big")
    data += bytes([_crc(data, 8, 0x07)])
    for channel in block.samples.T:
        words = channel.astype(">i4").view(np.uint8).reshape(-1, 4)
        # Each subframe is verbatim.
        data += b"\x02" + words[:, 4 - block.bits // 8 :].tobytes()
    return data + _crc(data, 16, 0x8005).to_bytes(2, "big")


def _crc(data, bits, polynomial):
    crc = 0
    for byte in data:
        crc ^= byte << bits - 8
        for _ in range(8):
            crc = (crc << 1 ^ (polynomial if crc >> bits - 1 else 0)) & (1 << bits) - 1
    return crc
