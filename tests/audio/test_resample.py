import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import assert_close, sweep
from tests.support.processes import run_python

resample = tfio.audio.resample
RATES = [(44100, 16000), (48000, 16000), (16000, 44100), (8000, 16000), (44101, 16000), (3, 2)]


def tone(share, frames):
    """At this share of the sample rate."""
    return np.sin(2 * np.pi * share * np.arange(frames)).astype("f4")


@pytest.mark.parametrize(("rate_in", "rate_out"), RATES)
def test_tones_keep_their_level_and_phase(rate_in, rate_out):
    for share in 0.01, 0.2, 0.45:
        hertz = share * min(rate_in, rate_out)
        got = resample(tone(hertz / rate_in, 20011), rate_in, rate_out).numpy()
        assert len(got) == 20011 * rate_out // rate_in
        # This bounds images too, at -90 dB.
        assert_close(got[500:-500], tone(hertz / rate_out, len(got))[500:-500], 10 ** (-90 / 20))


@pytest.mark.parametrize(("rate_in", "rate_out"), [pair for pair in RATES if pair[0] > pair[1]])
def test_aliasing_is_below_90_db(rate_in, rate_out):
    lowest = rate_out / rate_in / 2
    shares = [*np.linspace(lowest, 1.02 * lowest, 40), *np.linspace(lowest, 0.5, 40)]
    tones = np.stack([tone(share, 6000) for share in shares])[..., None]
    assert np.abs(resample(tones, rate_in, rate_out)[:, 200:-200]).max() < 10 ** (-90 / 20)


def test_agrees_with_scipy():
    signal = pytest.importorskip("scipy.signal")
    samples = sweep(44100, 2, 44100) * np.hanning(44100)[:, None].astype("f4")
    want = signal.resample_poly(samples, 160, 441, window=("kaiser", 12))
    assert_close(resample(samples, 44100, 16000), want, 1e-4)


def test_ranks_and_batches():
    batch = np.random.default_rng(0).normal(size=(2, 3, 1000, 2)).astype("f4")
    got = resample(batch, 3, 2)
    assert_close(got[1], resample(batch[1], 3, 2))
    assert_close(got[1, 2], resample(batch[1, 2], 3, 2))
    assert_close(got[1, 2, :, 1], resample(batch[1, 2, :, 1], 3, 2))
    for shape, want in [((0,), (0,)), ((1,), (0,)), ((0, 9, 2), (0, 6, 2)), ((9, 0), (6, 0))]:
        assert resample(np.zeros(shape, "f4"), 3, 2).shape == want
    traced = tf.function(lambda x: resample(x, 44100, 16000))
    spec = tf.TensorSpec([None, 44100, 2])
    assert traced.get_concrete_function(spec).output_shapes.as_list() == [None, 16000, 2]
    unknown = tf.function(
        resample, input_signature=[tf.TensorSpec(None), *[tf.TensorSpec([], tf.int32)] * 2]
    )
    assert_close(unknown(batch, 3, 2), got)
    assert_close(unknown(batch, 5, 5), batch)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4"])
def test_integers_are_rounded_and_clipped(dtype):
    limits = np.iinfo(dtype)
    square = np.where(np.arange(2000) // 100 % 2, limits.max, limits.min).astype(dtype)
    got = resample(square, 1, 2).numpy()
    assert (got.dtype, got.min(), got.max()) == (dtype, limits.min, limits.max)
    # An overshoot that wrapped round would land in the other half.
    assert (got[202:398] > 0.75 * limits.max).all()


@pytest.mark.parametrize(("rate_in", "rate_out"), RATES)
@pytest.mark.parametrize("shape", [(70,), (2, 40, 2)])
def test_gradient(rate_in, rate_out, shape):
    """The op is linear, so its effect on each basis vector is the true Jacobian."""
    size = int(np.prod(shape))
    basis = np.eye(size, dtype="f4").reshape(size, *shape)
    jacobian = np.stack([resample(each, rate_in, rate_out).numpy().ravel() for each in basis])
    weights = np.random.default_rng(0).normal(size=jacobian.shape[1]).astype("f4")

    def gradient(samples):
        with tf.GradientTape() as tape:
            tape.watch(samples)
            loss = tf.reshape(resample(samples, rate_in, rate_out), [-1]) * weights
        return tape.gradient(loss, samples)

    for function in gradient, tf.function(gradient):
        assert_close(function(tf.ones(shape)), (jacobian @ weights).reshape(shape), 1e-4)


def test_a_loaded_model_has_the_gradient_after_a_bare_import(tmp_path):
    model = tf.Module()
    model.halve = tf.function(lambda x: resample(x, 2, 1), input_signature=[tf.TensorSpec([900])])
    tf.saved_model.save(model, tmp_path)
    code = """
        import sys, tensorflow as tf, tensorflow_io
        samples = tf.Variable(tf.ones(900))
        with tf.GradientTape() as tape:
            result = tf.saved_model.load(sys.argv[1]).halve(samples)
        print(float(tape.gradient(result, samples)[450]))
    """
    assert float(run_python(code, tmp_path)) == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("rates", [(0, 1), (1, -2), (1.5, 2), (1, 10**6), (tf.constant(0), 5)])
def test_bad_rates(rates):
    with pytest.raises(ValueError, match="rate"):
        resample(np.zeros(9, "f4"), *rates)
