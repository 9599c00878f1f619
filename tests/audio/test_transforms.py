"""Spectrograms, silence, fades and masks."""

import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio
from tests.audio.media import assert_close, sweep

audio = tfio.audio
BATCH = sweep(4000, 3).T
ROWS = np.array([[0, 0, 5, -6, 0, 0, -7, 0], [0, 0, 0, 5, 6, 0, 0, 9], [0] * 8], "f4") / 10


def shapeless(function, *tensors):
    """Runs a function that was traced without knowing even the ranks."""
    signature = [tf.TensorSpec(None, tf.constant(each).dtype) for each in tensors]
    return tf.function(function, input_signature=signature)(*tensors)


def test_spectrogram_agrees_with_scipy():
    signal = pytest.importorskip("scipy.signal")
    padded = np.pad(BATCH, [(0, 0), (0, 24 * 160 + 400 - 4000)])
    want = signal.stft(padded, window="hann", nperseg=400, noverlap=240, nfft=512, boundary=None)[2]
    assert_close(audio.spectrogram(BATCH, 512, 400, 160), 200 * np.abs(want).swapaxes(1, 2), 1e-3)


@pytest.mark.parametrize(
    ("nfft", "window", "stride", "native"),
    [
        (512, 400, 160, True),
        (4, 2, 1, True),
        (64, 64, 999, True),
        (8192, 8192, 700, True),
        (400, 400, 160, False),
        (64, 63, 9, False),
    ],
)
def test_spectrogram_in_a_pipeline_is_the_same(nfft, window, stride, native):
    noise = np.random.default_rng(0).normal(size=(2, 3, 4001)).astype("f4")

    def with_gradient(samples):
        with tf.GradientTape() as tape:
            tape.watch(samples)
            spectra = audio.spectrogram(samples, nfft, window, stride)
            energy = spectra**2
        return spectra, tape.gradient(energy, samples) / nfft**2

    dataset = tf.data.Dataset.from_tensors(noise).map(with_gradient)
    assert (b"IoSpectrogram" in dataset._as_serialized_graph().numpy()) == native
    wanted = with_gradient(tf.constant(noise))
    assert dataset.element_spec[0].shape == wanted[0].shape
    for got, want in zip(next(iter(dataset)), wanted, strict=True):
        assert_close(got, want, 1e-3)


def test_a_model_holds_only_tensorflows_own_ops():
    model = tf.function(lambda x: audio.dbscale(audio.spectrogram(x, 512, 400, 160), 80))
    tf.data.Dataset.from_tensors(BATCH).map(lambda x: model(x))
    graph = model.get_concrete_function(tf.constant(BATCH)).graph
    assert not [op for op in graph.get_operations() if op.type.startswith("Io")]


def test_melscale_is_triangles_on_the_htk_scale():
    def mel(hertz):
        return 2595 * np.log10(1 + hertz / 700)

    edges, bins = np.linspace(mel(20), mel(7600), 42), mel(np.linspace(0, 8000, 257))
    weights = np.stack([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(40)], 1)
    spectra = audio.spectrogram(BATCH, 512, 400, 160).numpy()
    assert_close(audio.melscale(spectra, 16000, 40, 20, 7600), spectra @ weights, 5e-3)
    assert_close(
        shapeless(lambda x: audio.melscale(x, 16000, 40, 20, 7600), spectra),
        spectra @ weights,
        5e-3,
    )


def test_dbscale():
    amplitudes = np.array([[0, 0.1, 1], [0, 10, 100]], "f4")
    assert_close(audio.dbscale(amplitudes, 70), [[-30, -20, 0], [-30, 20, 40]], 1e-4)
    assert_close(audio.dbscale(amplitudes, 70, axis=-1), [[-70, -20, 0], [-30, 20, 40]], 1e-4)
    assert_close(audio.dbscale(amplitudes[1], 50, ref=tf.reduce_max), [-50, -20, 0], 1e-4)
    assert_close(audio.dbscale(amplitudes[0], None, ref=100, amin=1e-4), [-60, -40, -20], 1e-4)


def test_inverse_spectrogram_converges_for_each_of_a_batch():
    spectra = audio.spectrogram(BATCH * [[1], [0.1], [0]], 256, 256, 64)

    def error(iterations):
        signals = audio.inverse_spectrogram(spectra, 256, 256, 64, iterations)
        assert signals.shape == (3, 62 * 64 + 256)
        assert not signals[2].numpy().any()
        again = audio.spectrogram(signals, 256, 256, 64)[:2, :63]
        return np.linalg.norm(again - spectra[:2], axis=(1, 2)) / np.linalg.norm(
            spectra[:2], axis=(1, 2)
        )

    assert (error(30) < np.minimum(0.3, error(1))).all()
    traced = tf.function(audio.inverse_spectrogram)(spectra[0], 256, 256, 64, 2)
    assert_close(traced, audio.inverse_spectrogram(spectra, 256, 256, 64, 2)[0], 1e-2)


def test_trim_split_and_remix_count_negative_samples_as_sound():
    trimmed = np.array([[2, 7], [3, 8], [8, 8]])
    segments = np.array([[[2, 4], [6, 7]], [[3, 5], [7, 8]], [[8, 8], [8, 8]]])
    kept = np.array([[5, -6, -7], [5, 6, 9], [0, 0, 0]], "f4") / 10

    def everything(x, axis):
        found = audio.split(x, axis, 0.1)
        return audio.trim(x, axis, 0.1), found, audio.remix(x, axis, found)

    for samples, axis, wanted in [
        (ROWS[0], 0, (trimmed[0], segments[0], kept[0])),
        (ROWS[2], 0, (trimmed[2], np.zeros((0, 2)), [])),
        (ROWS[0, :0], 0, ([0, 0], np.zeros((0, 2)), [])),
        (ROWS, 1, (trimmed, segments, kept)),
        (ROWS, -1, (trimmed, segments, kept)),
        (ROWS.T, 0, (trimmed.T, segments.transpose(1, 2, 0), kept.T)),
        (ROWS[..., None], 1, (trimmed[..., None], segments[..., None], kept[..., None])),
    ]:
        for results in everything(samples, axis), shapeless(everything, samples, axis):
            for got, want in zip(results, wanted, strict=True):
                assert_close(got, want)


def test_silence_in_integers():
    assert_close(audio.trim(np.array([0, -32768, 3], "i2"), 0, 3), [1, 2])
    assert_close(audio.trim(np.array([128, 0, 255, 129], "u1"), 0, 2.5), [1, 3])


def test_remix_takes_overlapping_intervals_in_any_order_for_every_row():
    got = audio.remix(np.arange(16).reshape(2, 8), 1, [[5, 70], [1, 3], [2, 4], [4, 0]])
    assert_close(got, [[1, 2, 3, 5, 6, 7], [9, 10, 11, 13, 14, 15]])


@pytest.mark.parametrize(
    ("mode", "curve"),
    [
        ("linear", lambda x: x),
        ("logarithmic", lambda x: np.log2(1 + x)),
        ("exponential", lambda x: np.expm1(x) / (np.e - 1)),
    ],
)
@pytest.mark.parametrize(("rise", "fall"), [(3, 4), (6, 6), (0, 0), (1, 1), (12, 0)])
def test_fade(mode, curve, rise, fall):
    gain = np.concatenate([curve(np.linspace(0, 1, rise)), np.ones(8)])[:8]
    gain *= np.concatenate([np.ones(8), curve(1 - np.linspace(0, 1, fall))])[-8:]
    assert_close(audio.fade(np.ones(8, "i2"), rise, fall, mode), gain, 1e-6)
    assert_close(audio.fade(ROWS.T, rise, fall, mode), (ROWS * gain).T, 1e-6)
    assert_close(audio.fade(ROWS, rise, fall, mode, axis=1), ROWS * gain, 1e-6)


def test_bad_arguments():
    with pytest.raises(ValueError, match="mode"):
        audio.fade(ROWS, 1, 1, "cosine")
    with pytest.raises(ValueError, match="axis 2"):
        audio.trim(ROWS, 2, 0.1)
    with pytest.raises(ValueError, match="time, freq"):
        audio.time_mask(ROWS[0], 2)


@pytest.mark.parametrize(("mask", "whole_axis"), [(audio.freq_mask, 1), (audio.time_mask, 2)])
def test_masks_zero_one_band_in_each_example(mask, whole_axis):
    tf.random.set_seed(1)
    for masked in (
        mask(tf.ones([400, 12, 12]), 5),
        shapeless(lambda x: mask(x, 5), tf.ones([400, 12, 12])),
    ):
        bands = masked.numpy().min(whole_axis)
        assert_close(bands, masked.numpy().max(whole_axis))
        assert set((bands == 0).sum(1)) == {0, 1, 2, 3, 4}
        assert (np.abs(np.diff(bands, prepend=1, append=1)).sum(1) <= 2).all()
        assert (bands == 0).any(0).all()
    assert mask(tf.ones([3, 4]), 100).shape == (3, 4)
    assert_close(mask(tf.ones([3, 4]), 0), np.ones((3, 4)))
