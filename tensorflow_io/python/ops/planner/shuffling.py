"""Pickles of b63f3bc look for Position here."""

from tensorflow_io.python.plan.position import Position

__all__ = ["Position"]
