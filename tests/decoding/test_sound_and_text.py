import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
import tensorflow as tf

import tensorflow_io as tfio
from tests.support.resuming import assert_resumes, explained, listed

TEXTS = ["the cat sat", "", "é " * 40, "the dog sat on the cat"] * 5


def tone(frames, rate=8000, format="FLAC"):
    time = np.arange(frames)[:, None] / rate
    soundfile.write(file := io.BytesIO(), np.sin(time * [900, 2000]) / 2, rate, format=format)
    return file.getvalue()


def write_tokenizer(path):
    """It knows whole words, and asks to cut and to pad. Gives the tokens of TEXTS."""
    words = {word: n for n, word in enumerate(["<s>", "?", "the", "cat", "dog", "sat", "on", "é"])}
    start, text = (
        {"SpecialToken": {"id": "<s>", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    )
    padding = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": None}
    settings = {
        "version": "1.0",
        "truncation": {
            "direction": "Right",
            "max_length": 4,
            "strategy": "LongestFirst",
            "stride": 0,
        },
        "padding": {**padding, "pad_id": 1, "pad_type_id": 0, "pad_token": "?"},
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, text],
            "pair": [start, text, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [0], "tokens": ["<s>"]}},
        },
        "model": {"type": "WordLevel", "vocab": words, "unk_token": "?"},
    }
    path.write_text(json.dumps(settings))
    return [[0, *map(words.get, text.split())] for text in TEXTS]


def test_sound_of_any_length_and_of_one(tmp_path, capsys):
    files = [tone(100 * n + 1, format=("WAV", "FLAC")[n % 2]) for n in range(9)]
    structs = [{"bytes": data, "path": "x.wav"} for data in files]
    pq.write_table(pa.table({"audio": structs}), url := tmp_path / "t.parquet")
    wanted = [soundfile.read(io.BytesIO(data), dtype="f4")[0].tolist() for data in files]

    def read(**options):
        return tfio.read(url, decode={"audio": tfio.audio.Audio(**options)})

    assert [x["audio"] for x in listed(read())] == wanted
    lists = read(rate=8000, channels=2)
    assert [x["audio"] for x in listed(lists)] == wanted == listed(lists.batch(9))[0]["audio"]
    assert "vectorized" in explained(lists.padded_batch(9), capsys)
    padded = next(iter(lists.padded_batch(9)))["audio"].numpy()
    (fixed,) = read(rate=8000, channels=1, duration_seconds=0.05).batch(9)
    np.testing.assert_allclose(fixed["audio"], padded[:, :400].mean(2, keepdims=True), atol=1e-7)
    doubled = [x["audio"] for x in read(rate=16000, channels=2)][-1]
    np.testing.assert_allclose(doubled[400:1200:2], wanted[-1][200:600], atol=1e-3)


def test_sound_files_that_are_bad_or_differ_in_rate(tmp_path):
    for name, data in {"a": tone(800), "b": tone(800)[:-99], "c": tone(400, 4000)}.items():
        (tmp_path / f"{name}.flac").write_bytes(data)
    clips = tfio.IODataset.from_audio_files(tmp_path, rate=8000, on_bad_sample="skip")
    with pytest.warns(UserWarning, match=r"b.flac.*cut short"):
        assert [x.shape for x in clips] == [(800, 2)] * 2
    assert clips.skipped_samples == 1
    with pytest.raises(tf.errors.FailedPreconditionError, match="Pass rate="):
        list(tfio.IODataset.from_audio_files(tmp_path, on_bad_sample="skip"))
    with pytest.raises(ValueError, match="needs rate="):
        tfio.audio.Audio(duration_seconds=1)


def test_tokens_are_neither_cut_nor_padded_and_feed_pack(tmp_path, capsys):
    wanted = write_tokenizer(file := tmp_path / "tokenizer.json")
    pq.write_table(pa.table({"text": TEXTS}), url := tmp_path / "t.parquet", 6)

    def rows(**options):
        return tfio.read(url, decode={"text": tfio.text.Tokens(file, **options)})

    assert [x["text"] for x in listed(rows())] == wanted == listed(rows().batch(20))[0]["text"]
    assert listed(rows(special_tokens=False), 1) == [{"text": wanted[0][1:]}]
    packed = assert_resumes(lambda: rows().pack(16, eos=1))
    tokens = [
        x for y in packed for x, own in zip(y["tokens"], y["segment_ids"], strict=True) if own
    ]
    assert tokens == [token for text in wanted for token in [*text, 1]]
    assert "vectorized" in explained(rows().pack(16), capsys)

    state = iter(rows()).get_state()
    file.write_text(file.read_text().replace("<s>", "<t>"))
    with pytest.raises(ValueError, match="function differs"):
        iter(rows()).set_state(state)


def test_text_that_is_no_text_and_a_file_that_is_no_tokenizer(tmp_path):
    write_tokenizer(file := tmp_path / "tokenizer.json")
    pq.write_table(pa.table({"text": [b"cat", b"ca\xff", b"the"]}), url := tmp_path / "t.parquet")
    decode = {"text": tfio.text.Tokens(file)}
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"row 1: in 'text', it is not UTF-8"):
        list(tfio.read(url, decode=decode).batch(3))
    with pytest.warns(UserWarning, match="row 1"):
        assert len(listed(tfio.read(url, decode=decode, on_bad_sample="skip"))) == 2
    with pytest.raises(ValueError, match=r"t.parquet is no tokenizer"):
        tfio.text.Tokens(url)
    with pytest.raises(FileNotFoundError, match=r"missing.json"):
        tfio.text.Tokens(tmp_path / "missing.json")
