"""Each op that the planner moves onto a batch must give what it gives row by row."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tensorflow_io.python.ops.pipeline.vectorize import VECTORIZABLE
from tests.support.elements import assert_same, rows_of

raw = tf.raw_ops
# Square, and as long as a batch, so that a wrong axis gives wrong values rather than an error.
ROWS = np.random.default_rng(0).normal(size=(7, 3, 3)).astype(np.float32)

UNARY = "Abs Ceil Cos Exp Expm1 Floor IsFinite IsInf IsNan Log Log1p Neg Reciprocal Round Rsqrt"
UNARY += " Sigmoid Sign Sin Sqrt Square Tanh"
BINARY = "AddV2 DivNoNan Equal FloorDiv FloorMod Greater GreaterEqual Less LessEqual Maximum"
BINARY += " Minimum Mul NotEqual Pow RealDiv SquaredDifference Sub Atan2"
BITWISE = "BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift"


def integers(x):
    return tf.cast(tf.abs(x) * 2, tf.int32)


def unary(x):
    return [getattr(raw, name)(x=x) for name in UNARY.split()] + [tf.nn.relu(x)]


def binary(x):
    pairs = [(x, x[0]), (x[0, 0], x), (ROWS[0], x[1, 1]), (x[0], ROWS[:3])]
    return [getattr(raw, name)(x=a, y=b) for name in BINARY.split() for a, b in pairs]


def bitwise(x):
    return [getattr(raw, name)(x=integers(x), y=integers(x[0])) for name in BITWISE.split()]


def logic(x):
    high = x > 0
    return [~high, high & high[0], high | high[1, 1], tf.where(high[0], x, x[0, 0])]


def reductions(x):
    numbers = [tf.reduce_max, tf.reduce_mean, tf.reduce_min, tf.reduce_prod, tf.reduce_sum]
    results = [f(x, axis, axis == 0) for f in numbers for axis in (None, 0, -1)]
    results += [f(x > -1, axis) for f in (tf.reduce_all, tf.reduce_any) for axis in (None, 0, -1)]
    return results + [f(x, axis) for f in (tf.argmax, tf.argmin, tf.cumsum) for axis in (0, -1)]


def shapes(x):
    return [
        *(tf.concat([x, ROWS[0]], axis) for axis in (0, -1)),
        *(tf.stack([x, ROWS[0]], axis) for axis in (0, -1)),
        *(tf.expand_dims(x, axis) for axis in (0, -1)),
        *(tf.reverse(x, [axis]) for axis in (0, -1)),
        *(tf.one_hot(integers(x), 3, axis=axis) for axis in (0, -1)),
        *tf.split(x, 3),
        *tf.unstack(x, axis=-1),
        tf.pad(x, [[1, 0], [0, 2]]),
        tf.reshape(x, [-1]),
        tf.slice(x, [1, 0], [-1, 2]),
        tf.squeeze(x[None], 0),
        tf.tile(x, [2, 1]),
        tf.transpose(x),
        raw.Shape(input=x),
        x[..., ::-1, None],
        x[-1, 1:],
    ]


def layers(x):
    products = [x @ ROWS[0], tf.matmul(ROWS[0], x, transpose_b=True), tf.matmul(x, x, True)]
    return [*products, tf.nn.bias_add(x, x[0]), tf.nn.softmax(x), tf.add_n([x, ROWS[1], x])]


def activations(x):
    smooth = [tf.math.erf(x), tf.nn.softplus(x), tf.nn.leaky_relu(x), tf.ensure_shape(x, [3, None])]
    others = [raw.OnesLike(x=x), raw.ZerosLike(x=x), raw.Size(input=x)]
    return [*smooth, *others, raw.Bucketize(input=x, boundaries=[-1.0, 0.5])]


def strings(x):
    digits = tf.strings.as_string(integers(x) * 7)
    text = tf.strings.join([" Ab", digits, digits[0, 0]])
    return [
        tf.strings.to_number(digits),
        *(f(text) for f in (tf.strings.length, tf.strings.lower, tf.strings.upper)),
        tf.io.decode_base64(tf.io.encode_base64(tf.strings.strip(text))),
        *(tf.strings.regex_full_match(text, each) for each in (".*7", tf.constant(".*7"))),
        *(tf.strings.regex_replace(text, each, "-") for each in ("[14]", tf.constant("[14]"))),
        tf.strings.substr(text, 2, 2),
        *(tf.strings.reduce_join(text, axis) for axis in (0, -1)),
        tf.strings.to_hash_bucket(text, 9),
        tf.strings.to_hash_bucket_fast(text, 9),
        tf.strings.to_hash_bucket_strong(text, 9, [1, 2]),
    ]


CODES = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0, 2], [0.5, 2.5]), -1.0)


def lookups(x):
    return [CODES.lookup(integers(x)), tf.gather(ROWS, integers(x[0]) % 7)]


FUNCTIONS = [unary, binary, bitwise, logic, reductions, shapes, layers]
FUNCTIONS += [activations, strings, lookups]


def compare(function, capsys):
    ours = tfio.experimental.IODataset.from_numpy(ROWS).map(function).batch(3)
    stock = tf.data.Dataset.from_tensor_slices(ROWS).map(function).batch(3)
    assert ours.element_spec == stock.element_spec
    assert_same(rows_of(ours), rows_of(stock), 1e-5)
    ours.explain()
    return capsys.readouterr().out


@pytest.mark.parametrize("function", FUNCTIONS)
def test_vectorized_ops_match_rows(function, capsys):
    assert "vectorized:" in compare(function, capsys)


def test_every_vectorizable_op_is_covered():
    graphs = [tf.function(each).get_concrete_function(ROWS[0]).graph for each in FUNCTIONS]
    # test_vectorize_lists.py and test_draws.py have these.
    others = {"RaggedTensorFromVariant", "RaggedTensorToVariant", "IoKeyedDraws"}
    assert {op.type for graph in graphs for op in graph.get_operations()} >= VECTORIZABLE - others


@pytest.mark.parametrize("kind", ["float32", "uint8", "uint16", "bool", "float16"])
def test_a_choice_of_mirror_images_is_vectorized(kind, capsys):
    def mirror(x):
        y = tf.cast(x * x * 9, kind)
        return tf.cond(
            x[0, 0] > 0, lambda: (tf.reverse(y, [1]), x), lambda: (y, tf.reverse(x, [0]))
        )

    assert "vectorized:" in compare(mirror, capsys)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: tf.squeeze(x[None]), "Squeeze"),
        (lambda x: tf.sort(x), "TopKV2"),
        (lambda x: tf.reduce_sum(x[: integers(x[0, 0])]), "shapes are not fixed"),
        (lambda x: x[integers(x[0, 0]) % 3], "differs from row to row"),
        (lambda x: x + tf.function(tf.sin)(1.0), "calls another function"),
        (lambda x: tf.sparse.from_dense(x), "other than dense"),
    ],
)
def test_doubtful_maps_stay_per_row(function, reason, capsys):
    explained = compare(function, capsys)
    assert reason in explained and "vectorized:" not in explained


def test_a_map_may_capture_tensors_and_return_dicts(capsys):
    offset = tf.constant(np.arange(3000, dtype=np.float32).reshape(-1, 1, 3))
    explained = compare(lambda x: {"b": x + offset, "a": (x[0], 7)}, capsys)
    assert "vectorized" in explained
