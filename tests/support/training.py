"""A small model, and ways to break its training off."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import tensorflow_io as tfio

ROWS = 50


class Killed(BaseException):
    pass


class Kill(keras.callbacks.Callback):
    """Ends the run after that many calls of the train function, giving it no chance to save."""

    def __init__(self, after):
        super().__init__()
        self.left = after

    def on_train_batch_end(self, batch, logs=None):
        self.left -= 1
        if not self.left:
            raise Killed


def arrays(count=ROWS):
    random = np.random.default_rng(count)
    return random.normal(size=(count, 3)).astype(np.float32), random.integers(0, 2, count)


def rows(count=ROWS):
    return tfio.experimental.IODataset.from_numpy(arrays(count))


def model(optimizer="adam", seed=0, **options):
    """It is not built, so its variables exist only once training has begun."""
    keras.utils.set_random_seed(seed)
    layers = keras.layers
    made = keras.Sequential([layers.Dense(4), layers.Dropout(0.3), layers.Dense(2, "softmax")])
    made.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return made


def in_lives(folder, lives, dataset, make=model, callbacks=list, every=2, **options):
    """Trains through one kill for each of `lives`. Each life builds everything anew."""
    for life, steps in enumerate([*lives, None]):
        # Other seeds, so that only the checkpoint can make the result the same.
        trained = make(seed=life)
        arguments = {"checkpoint_dir": folder, "save_every_steps": every, "verbose": 0, **options}
        if steps is None:
            return trained, tfio.fit(trained, dataset(), callbacks=callbacks(), **arguments)
        with pytest.raises(Killed):
            tfio.fit(trained, dataset(), callbacks=[*callbacks(), Kill(steps)], **arguments)


def unbroken(model, dataset, epochs):
    """Keras's own fit. It makes spare iterators, which move a shuffle on, so it gets a list."""
    batches = [batch for _ in range(epochs) for batch in dataset]
    flat = tf.data.Dataset.from_generator(lambda: batches, output_signature=dataset.element_spec)
    steps = len(batches) // epochs
    return model.fit(flat, epochs=epochs, steps_per_epoch=steps, shuffle=False, verbose=0)


def assert_same_weights(first, second):
    for one, other in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_array_equal(one, other)


class Counter(keras.Model):
    """Its weights count how often it was trained on each number, and at which step last."""

    def __init__(self, size, seed=None):
        super().__init__()
        self.seen = self.add_weight((size,), "zeros", trainable=False)
        self.when = self.add_weight((size,), "zeros", trainable=False)
        self.steps = self.add_weight((), "zeros", trainable=False)
        self.built = True
        self.compile(jit_compile=False)

    def train_step(self, numbers):
        places, ones = numbers[:, None], keras.ops.ones_like(numbers, "float32")
        self.seen.assign_add(keras.ops.scatter(places, ones, self.seen.shape))
        self.when.assign(keras.ops.scatter_update(self.when, places, ones * self.steps))
        self.steps.assign_add(1)
        return {"rows": keras.ops.sum(self.seen)}
