"""The Kinesis and Pub/Sub factories of IODataset."""

from __future__ import annotations


class ServiceFactories:
    pass
