"""Turns a batch of texts into tokens, with a tokenizer of Hugging Face's."""

from __future__ import annotations

import functools
import hashlib
import itertools
import json
import os
from typing import Any

import numpy as np

from tensorflow_io.python import storage
from tensorflow_io.python.extras import require
from tensorflow_io.python.sources import locations, registry


def digest_of(location: str) -> str:
    """That of a tokenizer's file, once it has been found to load."""
    digest = hashlib.sha256(_contents(location)).hexdigest()[:32]
    _tokenizer(location, digest)
    return digest


def _contents(location: str) -> memoryview:
    return storage.read_range(locations.reveal(location), 0, None)


@functools.lru_cache(16)
def _tokenizer(location: str, digest: str) -> Any:
    library, contents = require("tokenizers", "text"), _contents(location)
    name = locations.public(location)
    if not hashlib.sha256(contents).hexdigest().startswith(digest):
        raise OSError(f"{name} has changed since this dataset was built. Build the dataset again.")
    try:
        settings = json.loads(bytes(contents))
        # Each of these would lose text, or make a text's tokens depend on its batch or on chance.
        settings["truncation"] = settings["padding"] = None
        settings["model"].pop("dropout", None)
        tokenizer = library.Tokenizer.from_str(json.dumps(settings))
        # From release 1.0 on, only a compiled one encodes.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # The library raises this very class.
        raise ValueError(f"{name} is no tokenizer ({error}). Give a tokenizer.json.") from None


@registry.function("text.tokens")
def _tokens(location: bytes, digest: bytes, adds_special: int, texts: np.ndarray) -> list[Any]:
    """The tokens of all the texts, their row splits, and for each text what is wrong with it."""
    decoded, faults = [""] * len(texts), np.full(len(texts), "", object)
    for number, text in enumerate(texts):
        try:
            decoded[number] = text.decode()
        except UnicodeDecodeError as error:
            faults[number] = f"it is not UTF-8 text, at byte {error.start}."
    tokenizer = _tokenizer(os.fsdecode(location), digest.decode())
    found = tokenizer.encode_batch(decoded, add_special_tokens=bool(adds_special))
    lists = [each.ids for each in found]
    splits = np.cumsum([0, *map(len, lists)])
    return [np.fromiter(itertools.chain.from_iterable(lists), np.int32, splits[-1]), splits, faults]
