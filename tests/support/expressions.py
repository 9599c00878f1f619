"""Random expressions over columns of one type, as Python source."""

import re

import numpy as np
import tensorflow as tf

# X and Y stand for any values, A for an axis of X, and P for a permutation of its axes. Those that
# Grappler is known to rewrite come first.
_FORMS = """
    tf.maximum(X, 0.1 * X); tf.reduce_max(tf.sqrt(tf.abs(X))); tf.reduce_min(tf.exp(tf.tanh(X)), A)
    tf.reduce_max(tf.tanh(X), A); tf.reduce_min(-X, A); X * tf.sigmoid(X); tf.nn.relu(X + Y)
    tf.cast(tf.argmax(tf.sqrt(COLUMN), A), X.dtype); tf.cast(tf.argmin(-COLUMN, A), X.dtype)
    X + Y; X - Y; X * Y; X / (1 + tf.abs(Y)); X * Y + X * X; tf.square(X - Y); X ** 2; 1 - X
    tf.minimum(X, Y); tf.where(COLUMN > 0.5, X, Y); tf.add_n([X, X, tf.ones(X.shape)])
    tf.math.log(1 + tf.abs(X)); tf.exp(tf.tanh(X)) - 1; tf.math.rsqrt(1 + X * X); tf.nn.softmax(X)
    tf.reduce_sum(X, A); tf.reduce_mean(X, A, True); tf.reduce_sum(X, []); tf.reduce_prod(X, [A])
    tf.cumsum(X, A, True, True); tf.reverse(X, [A]); tf.expand_dims(X, A); tf.transpose(X, P)
    tf.transpose(tf.transpose(X, P), P); tf.transpose(X); tf.squeeze(tf.expand_dims(X, A), A)
    tf.concat([X, Y], A); tf.concat([X, tf.ones(X.shape)], A); tf.stack([X, Y], A)
    tf.unstack(X, axis=A)[-1]; tf.unstack(X, axis=A)[1]; tf.split(X, X.shape[A], A)[-1]
    tf.reshape(X, [-1]); tf.reshape(X, tf.shape(Y)); tf.reshape(X, [1, -1, 1])
    X[-1]; X[1:]; X[::-1]; X[..., 0]; X[None, ..., ::2]; X[:, None]; X[..., -2:, None]; X[0, ...]
    tf.slice(X, [1] * X.shape.rank, [-1] * X.shape.rank); tf.tile(X, [2] * X.shape.rank)
    tf.slice(COLUMN, tf.cast(COLUMN > 0.5, tf.int32)[0, 0], [1, 2, 2])
    tf.pad(X, [[1, 0]] * X.shape.rank); tf.one_hot(tf.cast(COLUMN * 3, tf.int32)[0], 3, axis=A)
    tf.nn.bias_add(X, tf.reshape(Y, [-1])[: X.shape[-1]])
    tf.nn.bias_add(X[..., None], tf.reshape(Y, [-1])[: X.shape[1]], 'NCHW')
    tf.nn.bias_add(X[..., None], tf.range(X.shape[1], dtype=X.dtype), 'NCHW')
    tf.raw_ops.MatMul(a=X[0], b=Y[0]); tf.raw_ops.MatMul(a=X[0], b=Y[0], transpose_a=True)
    tf.raw_ops.MatMul(a=tf.eye(3) + 1, b=X[0], transpose_b=True)
    tf.raw_ops.MatMul(a=X[0], b=tf.eye(3)[:2] + 1, transpose_b=True)
"""
FORMS = [form.strip() for line in _FORMS.splitlines() for form in line.split(";") if form.strip()]
COLUMNS = "abc"
#: Every axis is as long as a batch, so that a wrong axis gives wrong values rather than an error.
SHAPE = (3, 3, 3)


def columns(random, rows):
    return {name: random.random((rows, *SHAPE), np.float32) + 0.01 for name in COLUMNS}


def program(random, forms):
    """Lines that each assign a value, using `forms` in turn. The last line returns some values."""
    values = {name: tf.constant(each[0]) for name, each in columns(random, 1).items()}
    lines = []
    for form in forms:
        for _ in range(200):
            line = _filled(random, form, values)
            try:
                value = eval(line, {"tf": tf, "axes": _axes, **values})
            except (tf.errors.OpError, ValueError, IndexError, TypeError):
                continue
            if value.shape.rank <= 4 and 0 < value.shape.num_elements() < 500:
                break
        else:
            raise AssertionError(f"{form} fits none of the values")
        name = f"v{len(lines)}"
        values[name] = value
        lines.append(f"{name} = {line}")
    # Grappler rewrites only what is not returned, so some values have to stay inside.
    kept = [name for name in list(values)[len(COLUMNS) : -1] if random.random() < 0.5]
    return [*lines, f"return {', '.join([*kept, list(values)[-1]])},"]


def function(lines):
    """The program as a function of one row."""
    scope = {"tf": tf, "axes": _axes}
    head = f"{', '.join(COLUMNS)} = {', '.join(f'row[{name!r}]' for name in COLUMNS)}"
    exec("def expression(row):\n" + "".join(f" {line}\n" for line in [head, *lines]), scope)
    return tf.autograph.experimental.do_not_convert(scope["expression"])


def _axes(permutation):
    """TensorFlow 2.16's own kernel aborts on some negative axes, so the eager side gets none."""
    return [each % len(permutation) if tf.executing_eagerly() else each for each in permutation]


def _filled(random, form, values):
    names = list(values)
    x = names[-1] if random.random() < 0.4 else random.choice(names)
    rank = values[x].shape.rank
    permutation = [int(axis - rank * random.integers(2)) for axis in random.permutation(rank)]
    parts = {"COLUMN": random.choice(list(COLUMNS)), "X": x, "Y": random.choice(names)}
    parts |= {"A": random.integers(-rank, rank) if rank else 0, "P": f"axes({permutation})"}
    return re.sub(r"\b(COLUMN|[XYAP])\b", lambda found: str(parts[found[0]]), form)
