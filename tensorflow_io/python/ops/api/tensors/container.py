"""IOTensors that hold others, which are fetched by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tensorflow_io.python.ops.runtime.arguments import is_symbolic


class UnknownMemberError(tf.errors.InvalidArgumentError, KeyError, ValueError):
    def __str__(self) -> str:
        return self.message


class ContainerIOTensor:
    """Called with a name, gives that member. Each is opened at its first use.

    Args:
        name: What messages call the container.
        members: For each key, a function that opens the member.
        specs: The type of each member, if that is known without opening it.
        dataset: Makes the dataset of all members side by side, if they have one length.
    """

    def __init__(
        self,
        name: str,
        members: Mapping[Any, Callable[[], Any]],
        specs: Mapping[Any, Any] | None = None,
        dataset: Callable[[], Any] | None = None,
    ) -> None:
        self._name, self._members, self._specs, self._dataset = name, members, specs, dataset
        self._opened: dict[Any, Any] = {}
        #: Members that can be called for, but are not among the keys.
        self._unlisted: Mapping[Any, Callable[[], Any]] = {}

    @property
    def spec(self) -> tuple[Any, ...]:
        """The type of each member."""
        specs = self._specs or {key: self(key).spec for key in self._members}
        return tuple(
            tf.TensorSpec.from_spec(spec, key)
            if isinstance(spec := specs[key], tf.TensorSpec) and isinstance(key, str)
            else spec
            for key in self._members
        )

    def __call__(self, key: Any) -> Any:
        key = self._key(key)
        open_member = self._members.get(key) or self._unlisted[key]
        # What is opened inside a trace belongs to that graph alone.
        if not tf.executing_eagerly():
            return self._opened[key] if key in self._opened else open_member()
        if key not in self._opened:
            self._opened[key] = open_member()
        return self._opened[key]

    def to_dataset(self) -> Any:
        """An IODataset of dicts, each with one row of every member."""
        if self._dataset is None:
            raise ValueError(
                f"The members of {self._name} are no table. Choose one: tensor(key).to_dataset()."
            )
        return self._dataset()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._name}, with {list(self._members)!r:.500}>"

    def _key(self, key: Any) -> Any:
        if tf.is_tensor(key):
            key = tf.get_static_value(key) if is_symbolic(key) else key.numpy()
            if key is None:
                raise TypeError(f"A member of {self._name} is chosen by a constant name.")
        key = key.item() if hasattr(key, "item") else key
        key = self._resolve(os.fsdecode(key) if isinstance(key, bytes) else key)
        if key not in self._members and key not in self._unlisted:
            message = f"{self._name} has no {key!r}. It has {list(self._members)!r:.2000}."
            raise UnknownMemberError(None, None, message)
        return key

    def _resolve(self, key: Any) -> Any:
        """The key that another spelling of it stands for."""
        return key


class CollectionIOTensor(ContainerIOTensor):
    """Members of any lengths, such as the pages of an image or the streams of a video."""

    @property
    def keys(self) -> list[Any]:
        return list(self._members)
