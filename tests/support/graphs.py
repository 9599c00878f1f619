"""Random pipelines, each as our dataset, as a stock dataset and as a plain list interpreter.

A row is `(number, list)` after every step but the last few, so that any step may follow any other.
"""

import dataclasses
import itertools
from collections.abc import Callable

import tensorflow as tf

from tests.support import sources

plain = tf.autograph.experimental.do_not_convert
BOUNDARIES, BUCKET_SIZES = [1, 3], [2, 5, 3]


@dataclasses.dataclass
class Pipeline:
    text: str
    #: Builds it, given a function that makes a source of so many rows.
    build: Callable
    #: Its elements in an iteration, given that iteration's number.
    elements: Callable
    #: Whether stock tf.data has every step, and whether the interpreter does.
    is_stock: bool = True
    is_listed: bool = True

    def then(self, text, step, on_list, **changes):
        return dataclasses.replace(
            self,
            text=f"{self.text}.{text}",
            build=lambda source: step(self.build(source)),
            elements=lambda epoch: on_list(self.elements(epoch)),
            **changes,
        )


def our_source(block=6, counted=True, row_bytes=64):
    def source(count, shuffled=False):
        parts = [count // 3, 0, count - count // 3]
        rows = sources.numbers(parts, block, counted=counted or shuffled, row_bytes=row_bytes)
        return rows.map(plain(lambda n, matrix, text, items: (n, items)))

    return source


def stock_source(counted=True):
    def source(count, shuffled=False):
        lists = tf.ragged.constant([row[1] for row in _rows(count)], tf.int32, ragged_rank=1)
        rows = tf.data.Dataset.from_tensor_slices((tf.range(count, dtype=tf.int64), lists))
        rows = rows if counted else rows.filter(plain(lambda *_: True))
        return rows.map(plain(lambda n, items: (n, items)))

    return source


def _rows(count):
    return [(n, list(range(n, n + n % 4))) for n in range(count)]


def _source(choose):
    count, seed = choose.choice([1, 9, 23, 23]), choose.randrange(100)
    if choose.random() < 0.55:
        return Pipeline(f"rows({count})", lambda source: source(count), lambda _: _rows(count))

    def elements(epoch):
        numbers = (
            sources.numbers([count], 100, 1).global_shuffle(seed).starting_at((seed, epoch, 0))
        )
        return [_rows(count)[n] for n in next(numbers.batch(count).as_numpy_iterator())[0]]

    def build(source):
        return source(count, True).global_shuffle(seed)

    return Pipeline(f"rows({count}).global_shuffle({seed})", build, elements, is_stock=False)


_MAPS = {
    "add": (lambda n, x: (n + 1, x * 2), lambda n, x: (n + 1, [2 * i for i in x])),
    "cut": (
        lambda n, x: (n, tf.concat([[7], x[:2]], 0)),
        lambda n, x: (n, [7, *x[:2]]),
    ),
    "text": (
        lambda n, x: (tf.strings.to_number(tf.strings.as_string(n) + "1", tf.int64), x),
        lambda n, x: (n * 10 + 1, x),
    ),
    "on rows": (
        lambda n, x: (tf.cond(n % 2 == 0, lambda: n + 2, lambda: n), tf.sort(x)),
        lambda n, x: (n + 2 * (n % 2 == 0), sorted(x)),
    ),
    "with state": (
        lambda n, x: (n + tf.random.uniform([], 0, 1, tf.int64), x),
        lambda n, x: (n, x),
    ),
}
_FILTERS = {
    "some": (lambda n, x: n % 3 != 0, lambda n, x: n % 3 != 0),
    "long": (lambda n, x: tf.size(x) > 1, lambda n, x: len(x) > 1),
    "on rows": (
        lambda n, x: tf.cond(n % 5 > 0, lambda: True, lambda: False),
        lambda n, x: n % 5 > 0,
    ),
}


def _picking(choose, pipeline):
    """A step that does not look into its elements."""
    kind = choose.choice(["skip", "take", "shard", "repeat", "cache", "prefetch"])
    count = choose.choice([0, 1, 2, 5] if kind == "skip" else [3, 11, -1])
    if kind in ("skip", "take"):
        kept = slice(count, None) if kind == "skip" else slice(None if count < 0 else count)
        return pipeline.then(
            f"{kind}({count})", lambda d: getattr(d, kind)(count), lambda x: x[kept]
        )
    if kind == "shard":
        index = choose.randrange(2)
        return pipeline.then(
            f"shard(2, {index})", lambda d: d.shard(2, index), lambda x: x[index::2]
        )
    if kind == "prefetch":
        return pipeline.then("prefetch(3)", lambda d: d.prefetch(3), list)
    if kind == "cache":
        cached = pipeline.then("cache()", lambda d: d.cache(), list)
        return dataclasses.replace(cached, elements=lambda _: pipeline.elements(0))
    # After its last round a repeat begins one more, whose epoch is passed over.
    return dataclasses.replace(
        pipeline.then("repeat(2)", lambda d: d.repeat(2), list),
        elements=lambda epoch: pipeline.elements(3 * epoch) + pipeline.elements(3 * epoch + 1),
    )


def _joined(choose, first, second):
    changes = {
        "is_stock": first.is_stock and second.is_stock,
        "is_listed": first.is_listed and second.is_listed,
    }
    if choose.random() < 0.5:
        return Pipeline(
            f"{first.text}.concatenate({second.text})",
            lambda source: first.build(source).concatenate(second.build(source)),
            lambda epoch: first.elements(epoch) + second.elements(epoch),
            **changes,
        )

    def build(source):
        pairs = tf.data.Dataset.zip((first.build(source), {"other": second.build(source)}))
        return pairs.map(plain(lambda a, b: (a[0] * 100 + b["other"][0], b["other"][1])))

    def elements(epoch):
        pairs = zip(first.elements(epoch), second.elements(epoch), strict=False)
        return [(a[0] * 100 + b[0], b[1]) for a, b in pairs]

    return Pipeline(f"zip({first.text}, {second.text})", build, elements, **changes)


def _batches(rows, size, drop=False):
    groups = [rows[first : first + size] for first in range(0, len(rows), size)]
    return [group for group in groups if len(group) == size or not drop]


def _columns(group, padded):
    width = max(len(items) for _, items in group) * padded
    return [n for n, _ in group], [items + [0] * (width - len(items)) for _, items in group]


def _buckets(rows, drop):
    waiting, full = [[] for _ in BUCKET_SIZES], []
    for row in rows:
        bucket = sum(len(row[1]) >= boundary for boundary in BOUNDARIES)
        waiting[bucket].append(row)
        if len(waiting[bucket]) == BUCKET_SIZES[bucket]:
            full.append(waiting[bucket])
            waiting[bucket] = []
    return full + [group for group in waiting if group and not drop]


def _rows_step(choose, pipeline, depth):
    kind = choose.choices(
        ["map", "filter", "picking", "enumerate", "join", "unbatch", "shuffle"],
        [3, 3, 5, 1, 2, 1, 1],
    )[0]
    if kind == "map":
        name = choose.choice(list(_MAPS))
        function, on_row = _MAPS[name]
        parallel = {"num_parallel_calls": 2} if choose.random() < 0.2 else {}
        return pipeline.then(
            f"map({name})",
            lambda d: d.map(plain(function), **parallel),
            lambda rows: [*itertools.starmap(on_row, rows)],
        )
    if kind == "filter":
        name = choose.choice(list(_FILTERS))
        function, on_row = _FILTERS[name]
        return pipeline.then(
            f"filter({name})",
            lambda d: d.filter(plain(function)),
            lambda rows: [row for row in rows if on_row(*row)],
        )
    if kind == "enumerate":
        return pipeline.then(
            "enumerate(3)",
            lambda d: d.enumerate(3).map(plain(lambda i, row: (row[0] * 100 + i, row[1]))),
            lambda rows: [(n * 100 + i, x) for i, (n, x) in enumerate(rows, 3)],
        )
    if kind == "join" and depth:
        return _joined(choose, pipeline, _row_pipeline(choose, choose.randint(0, 2), depth - 1))
    if kind == "unbatch":
        # The map depends on the whole batch, so a resumed run has to cut the same batches.
        return pipeline.then(
            "padded_batch(4).map(first).unbatch()",
            lambda d: d.padded_batch(4).map(plain(lambda n, x: (n + n[0], x))).unbatch(),
            lambda rows: [
                (n + group[0][0], x)
                for group in _batches(rows, 4)
                for n, x in zip(*_columns(group, True), strict=True)
            ],
        )
    return _shuffled(choose, pipeline) if kind == "shuffle" else _picking(choose, pipeline)


def _shuffled(choose, pipeline):
    seed = choose.randrange(100)
    return pipeline.then(f"shuffle(5, {seed})", lambda d: d.shuffle(5, seed), list, is_listed=False)


def _row_pipeline(choose, steps, depth):
    pipeline = _source(choose)
    for _ in range(steps):
        pipeline = _rows_step(choose, pipeline, depth)
    return pipeline


def _grouped(choose, pipeline):
    kind = choose.choice(["padded_batch", "ragged_batch", "bucket", "bucket", "batch", "rebatch"])
    size, drop = choose.choice([1, 3, 4]), choose.random() < 0.3
    if kind == "bucket":
        return pipeline.then(
            f"bucket({drop})",
            lambda d: d.bucket_by_sequence_length(
                plain(lambda n, x: tf.shape(x)[0]), BOUNDARIES, BUCKET_SIZES, drop_remainder=drop
            ),
            lambda rows: [_columns(group, True) for group in _buckets(rows, drop)],
        )
    if kind in ("padded_batch", "ragged_batch"):
        return pipeline.then(
            f"{kind}({size}, {drop})",
            lambda d: getattr(d, kind)(size, drop_remainder=drop),
            lambda rows: [_columns(x, kind == "padded_batch") for x in _batches(rows, size, drop)],
        )

    def step(dataset):
        sizes = dataset.map(plain(lambda n, x: (n, tf.size(x))))
        return sizes.batch(size, drop) if kind == "batch" else sizes.batch(5).rebatch(size, drop)

    return pipeline.then(
        f"{kind}({size}, {drop})",
        step,
        lambda rows: [
            ([n for n, _ in x], [len(y) for _, y in x]) for x in _batches(rows, size, drop)
        ],
    )


def random_pipeline(choose):
    pipeline = _row_pipeline(choose, choose.randint(0, 4), 1)
    if choose.random() < 0.85:
        pipeline = _grouped(choose, pipeline)
        if choose.random() < 0.3:
            pipeline = pipeline.then(
                "map(batch)",
                lambda d: d.map(plain(lambda n, x: (n - n[0], x))),
                lambda batches: [([n - ns[0] for n in ns], x) for ns, x in batches],
            )
        for _ in range(choose.choice([0, 0, 1, 1, 2])):
            pipeline = (_shuffled if choose.random() < 0.2 else _picking)(choose, pipeline)
    return pipeline


def as_lists(elements):
    def one(value):
        return value.to_list() if isinstance(value, tf.RaggedTensor) else value.numpy().tolist()

    return [tuple(map(one, element)) for element in elements]
