"""Checks that a dataset goes on exactly from a saved state."""

import itertools
import json

import tensorflow as tf


def listed(dataset, most=None):
    """Its elements as plain lists and dicts."""

    def one(value):
        if isinstance(value, tf.RaggedTensor):
            return value.to_list()
        return array if isinstance(array := value.numpy(), bytes) else array.tolist()

    return [tf.nest.map_structure(one, each) for each in itertools.islice(dataset, most)]


def assert_resumes(build, most=60, places=5):
    """Saves in the second epoch, and restores into a new dataset. Gives that epoch's elements."""
    dataset = build()
    listed(dataset, most)
    iterator, states, elements = iter(dataset), [], []
    while len(elements) < most:
        states.append(json.dumps(iterator.get_state()))
        if not (element := listed(iterator, 1)):
            break
        elements += element
    assert len(elements) > 2 and "mark" in json.loads(states[0])
    resumed = iter(build())
    for done in sorted({*range(0, len(states), -(-len(states) // places)), len(states) - 1}):
        resumed.set_state(json.loads(states[done]))
        assert listed(resumed, most - done) == elements[done:], f"after {done} elements"
    return elements


def without_marks(dataset):
    """The dataset as TensorFlow itself iterates over it, as in a tf.function or a strategy."""
    return tf.data.Dataset.prefetch(dataset, 1)


def explained(dataset, capsys):
    capsys.readouterr()
    dataset.explain()
    return capsys.readouterr().out
