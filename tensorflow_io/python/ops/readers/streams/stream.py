"""What a factory says about a stream, and the options that every stream takes."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import json
import numbers
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.readers.samples import Request
from tensorflow_io.python.ops.readers.streams.decoding import Decoder
from tensorflow_io.python.ops.runtime import internals
from tensorflow_io.python.ops.runtime.keywords import known_only
from tensorflow_io.python.sources import locations, specs
from tensorflow_io.python.sources.streams.feed import USUAL_TIMEOUT_MS

_COMMITS = ("processed", "checkpoint", "read", "never")
_DECODING = ("columns", "schema", "schema_registry", "on_bad_message", "fill", "nulls")

#: A batch of records by column: message, key and source; with details also id and timestamp;
#: with metadata also tombstone, header_names and header_values.
Columns = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Options:
    """docs/streams.md describes each."""

    max_records: int | None = None
    idle_timeout_ms: float | None = None
    max_wait_ms: float | None = None
    server_timeout_ms: float = USUAL_TIMEOUT_MS
    commit: str = "processed"
    metadata: bool = False
    decoder: Decoder | None = None
    request: Request | None = None
    #: Whether an outage is waited out, which it is unless the user gave `server_timeout_ms`.
    patient: bool = True

    @classmethod
    def of(cls, given: Mapping[str, Any], own: Sequence[str] = (), **defaults: Any) -> Options:
        """Takes the options out of a factory's `**kwargs`. `own` names those that it reads."""
        names = {field.name for field in dataclasses.fields(cls)} - {
            "decoder",
            "request",
            "patient",
        }
        given = known_only(given, [*names, *_DECODING, "format", "decode", "on_bad_sample", *own])
        chosen = {**defaults, **{name: given[name] for name in names & set(given)}}
        decoding = {name: given[name] for name in _DECODING if name in given}
        if given.get("format") is not None:
            chosen["decoder"] = Decoder(given["format"], **decoding)
        elif decoding:
            raise ValueError(f"{', '.join(decoding)} needs format='json' or format='avro'.")
        request = Request.of(given.get("decode"), given.get("on_bad_sample", "error"), "message")
        return cls(**chosen, request=request, patient="server_timeout_ms" not in chosen)

    def __post_init__(self) -> None:
        if self.commit not in _COMMITS:
            raise ValueError(f"commit is one of {_COMMITS}, not {self.commit!r}.")
        for name in ("max_records", "idle_timeout_ms", "max_wait_ms", "server_timeout_ms"):
            value = getattr(self, name)
            valid = isinstance(value, numbers.Real) and 0 <= float(value) < 2 ** (
                62 if name == "max_records" else 40
            )
            if not valid and (value is not None or name == "server_timeout_ms"):
                raise ValueError(f"{name} must be a number, zero or more, not {value!r}.")

    def fields(self, details: bool) -> list[tuple[str, Any]]:
        limits = {"max_records": self.max_records, "idle_ms": self.idle_timeout_ms}
        limits |= {"max_wait_ms": self.max_wait_ms, "timeout_ms": self.server_timeout_ms}
        return [
            *((name, -1 if value is None else int(value)) for name, value in limits.items()),
            ("commit", self.commit),
            ("patient", int(self.patient)),
            ("details", int(details or self.metadata or bool(self.decoder or self.request))),
            ("key", uuid.uuid4().hex),
        ]


@dataclasses.dataclass(frozen=True)
class Stream:
    #: What `explain` calls it. Checkpoints hold it, to refuse another stream's position, so it
    #: names no server: those may move.
    name: str
    spec: tf.Tensor
    options: Options
    #: Makes a batch of elements, in the form that the factory promises.
    assemble: Callable[[Columns], Any]
    #: Adds the service's own columns to the dict that `metadata=True` asks for.
    describe: Callable[[Columns], Columns] = dict
    #: Whether the server remembers what was read, as Pub/Sub does. Restoring a checkpoint then
    #: cannot go back to earlier messages.
    server_keeps_position: bool = False

    @property
    def request(self) -> Request | None:
        """What is to be decoded. In every form of element, the message answers to that name."""
        if (request := self.options.request) is None:
            return None
        columns = collections.defaultdict(lambda: tf.constant("0"), message=(mark := object()))
        with tf.init_scope():
            form = {"message": mark} if self.options.metadata else self.assemble(columns)
        places = [path for path, leaf in internals.with_paths(form) if leaf is mark]
        aliases = {"message": places[0]} if places else {}
        texts = self.options.decoder.texts if self.options.decoder else ()
        return dataclasses.replace(request, aliases=aliases, texts=texts)

    def element(self, columns: Columns) -> Any:
        element = self.describe(columns) if self.options.metadata else self.assemble(columns)
        if self.options.request is None:
            return element
        origins = [f"{self.name}, the message of ", columns["source"], " at ", columns["id"]]
        return tf.strings.join(origins), element


def spec_text(fields: Iterable[tuple[str, Any]], start: Any = "tfio-stream/1") -> tf.Tensor:
    """The spec of core/stream/spec.h, or one with more fields. A value may be a string tensor."""
    parts = [start]
    for name, value in fields:
        if not tf.is_tensor(value) and "\0" in str(value):
            raise ValueError(f"A stream's {name} cannot hold a NUL character.")
        parts += [f"\0{name}=", value if tf.is_tensor(value) else str(value)]
    # An eager op takes longer for each string that it joins than Python does for all.
    texts = itertools.groupby(parts, lambda part: isinstance(part, str))
    runs = [["".join(run)] if is_text else [*run] for is_text, run in texts]
    return tf.strings.join([part for run in runs for part in run])


def python_stream(
    feed: str,
    name: str,
    arguments: Mapping[str, Any],
    options: Options,
    assemble: Callable[[Columns], Any],
    *,
    details: bool = False,
    server_keeps_position: bool = False,
) -> Stream:
    """A stream that a registered `Feed` reads. `details` if `assemble` needs those columns."""
    text = json.dumps(specs.map_text(locations.conceal, arguments))
    fields = [
        ("connector", "python"),
        ("feed", feed),
        ("arguments", text),
        *options.fields(details),
    ]
    if server_keeps_position:
        # An abandoned connection would go on holding its share of the messages.
        fields.append(("sessions", 1))
    return Stream(name, spec_text(fields), options, assemble, dict, server_keeps_position)
