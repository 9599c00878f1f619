"""What the tests of every database share."""

import contextlib
import os
import uuid

import numpy as np
import tensorflow as tf

from tests.support import stores
from tests.support.tcp_proxy import TcpProxy
from tools.servers.databases import PASSWORD


def unique():
    return f"t{uuid.uuid4().hex[:12]}"


def column(dataset, name):
    """The values of one column as a list."""
    batches = [batch[name] for batch in dataset.batch(50_000)]
    if batches and isinstance(batches[0], tf.RaggedTensor):
        return [row for batch in batches for row in batch.to_list()]
    return np.concatenate(batches).tolist() if batches else []


def numbers(dataset, pick=lambda batch: batch):
    """What `pick` finds in each batch, as one flat list."""
    return [x for batch in dataset.batch(5000) for x in np.ravel(pick(batch)).tolist()]


def graph_of(dataset):
    return dataset._as_serialized_graph().numpy()


def restored(saved_from, rows, into, folder):
    """An iterator of the dataset `into`, at the position of `saved_from` after `rows` elements."""
    iterator = iter(saved_from)
    for _ in range(rows):
        next(iterator)
    path = tf.train.Checkpoint(iterator=iterator).write(os.path.join(folder, unique()))
    iterator = iter(into)
    tf.train.Checkpoint(iterator=iterator).read(path).assert_consumed()
    return iterator


class CuttingProxy(TcpProxy):
    """After `cut_after(n)`, hangs up once n more bytes have come from the server."""

    def __init__(self, upstream_port):
        self.cuts, self.bytes_down, self._limits = 0, 0, []
        super().__init__(upstream_port)

    def cut_after(self, *sizes):
        self._limits = [self.bytes_down + size for size in sizes]

    def _copy(self, source, target):
        with contextlib.suppress(OSError):
            if source.getpeername()[1] != self._upstream:
                return super()._copy(source, target)
            while data := source.recv(1 << 16):
                self.bytes_down += len(data)
                if self._limits and self.bytes_down > self._limits[0]:
                    self._limits.pop(0)
                    self.cuts += 1
                    break
                target.sendall(data)
        for link in source, target:
            with contextlib.suppress(OSError):
                link.shutdown(2)
        return None


def postgresql_url(address=None, password=PASSWORD):
    return f"postgresql://test:{password}@{address or stores.server('postgresql').address}/postgres"
