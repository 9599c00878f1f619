"""Datasets of streams: their plans, iterators and adapters."""
