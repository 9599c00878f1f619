"""tfio.fit."""

from __future__ import annotations

import contextlib
import numbers
import os
import warnings
from typing import Any

import keras
import tensorflow as tf
from packaging.version import Version
from typing_extensions import Unpack

from tensorflow_io.python.ops.pipeline import keys, stock
from tensorflow_io.python.ops.runs.checkpoints import Checkpoint, Folder
from tensorflow_io.python.ops.runs.input_versions import InputVersions
from tensorflow_io.python.ops.runtime.hints import FitOptions
from tensorflow_io.python.ops.training import keras_internals, stepping
from tensorflow_io.python.ops.training.bounded_feed import BoundedFeed
from tensorflow_io.python.ops.training.feed import Feed
from tensorflow_io.python.ops.training.loop import Loop, Progress, Run
from tensorflow_io.python.ops.training.peers import Peers
from tensorflow_io.python.ops.training.stream_feed import StreamFeed
from tensorflow_io.python.plan import cursor
from tensorflow_io.python.plan.graph import Step, walk


def fit(
    model: keras.Model,
    dataset: tf.data.Dataset,
    *,
    checkpoint_dir: str | os.PathLike[str],
    save_every_steps: int,
    allow_changed_data: bool = False,
    **fit_kwargs: Unpack[FitOptions],
) -> keras.callbacks.History:
    """Runs `model.fit`, and goes on from the last checkpoint if there is one.

    A checkpoint holds the weights, the optimizer and the place in the data. After a crash, run the
    same program again: it ends with the weights that an unbroken run would have.

    Args:
        model: A compiled Keras 3 model, on the TensorFlow or JAX back end.
        dataset: A `tf.data.Dataset` of batches.
        checkpoint_dir: A folder on any store, for this run alone.
        save_every_steps: How often to save, besides at the end of each epoch.
        allow_changed_data: Whether to go on although the files or the dataset's steps have changed.
        **fit_kwargs: Those of `model.fit`.

    Returns:
        The `History` of the whole run.

    Raises:
        ValueError: If the checkpoint is of other data or other steps, and `allow_changed_data` is
            False.
        TypeError: If `dataset` is no `tf.data.Dataset`.

    Examples:
        >>> rows = tfio.read("clicks.parquet", columns=["age", "clicked"], label="clicked")
        >>> batches = rows.map(lambda row, label: ([row["age"] / 50], label)).batch(32)
        >>> model = tf.keras.Sequential([tf.keras.layers.Dense(1, "sigmoid")])
        >>> model.compile("adam", "binary_crossentropy")
        >>> history = tfio.fit(
        ...     model, batches, checkpoint_dir="run", save_every_steps=100, epochs=2, verbose=0
        ... )
        >>> len(history.history["loss"])
        2
    """
    callbacks, verbose = fit_kwargs.pop("callbacks", None), fit_kwargs.pop("verbose", "auto")
    epochs, limit = fit_kwargs.pop("epochs", 1), fit_kwargs.pop("steps_per_epoch", None)
    progress = Progress(epoch=fit_kwargs.pop("initial_epoch", 0))
    class_weight = fit_kwargs.pop("class_weight", None)
    if isinstance(callbacks, keras.callbacks.CallbackList):
        callbacks = callbacks.callbacks
    _check_model(model, keras.tree.flatten(callbacks))
    _check_count("save_every_steps", save_every_steps)
    if limit is not None:
        _check_count("steps_per_epoch", limit)
    if not isinstance(dataset, tf.data.Dataset):
        raise TypeError(f"tfio.fit takes a tf.data.Dataset, not {type(dataset).__name__}.")
    peers = Peers.of_this_process()
    last = peers.levelled(stock.opaque(dataset))
    is_stream = last.is_live and cursor.is_marked(last)
    if is_stream and limit is None and epochs - progress.epoch > 1:
        raise ValueError("A stream is read once. To divide it into epochs, give steps_per_epoch.")

    with contextlib.closing(Folder(checkpoint_dir)) as folder:
        saved = folder.latest()
        draw_seed = saved.facts.get("draw_seed") if saved else peers.from_first(_draw_seed(last))
        last = last if draw_seed is None else keys.all_keyed(last, draw_seed)
        data: Feed = StreamFeed(last) if is_stream else BoundedFeed(last, saved, peers)
        versions = InputVersions(data.sources)
        if saved:
            progress = Progress(**saved.facts["progress"])
        done = epochs <= max(progress.epoch, progress.stopped_short_of) and saved is not None
        if saved and _keeps_position(saved, folder, data, versions, allow_changed_data):
            # Going back to the position may mean reading, but a stream may have a commit to make.
            if not done or data.is_stream:
                data.resume(saved)
        else:
            data.start()
            progress.first_step = progress.step
            if limit is None:
                progress.batch = 0
        if not done and data.outside_state:
            warnings.warn(
                f"No checkpoint holds the state of {'; '.join(data.outside_state)}. After a "
                "restart, training goes on at the right row, but any random draws differ from "
                "those of an unbroken run. Draws of tf.random in a map of an IODataset repeat "
                "exactly.",
                stacklevel=2,
            )
        if writes := peers.index == 0:
            folder.prepare()
            if not saved or saved.facts["inputs"] != versions.facts:
                versions.write(folder)

        if keras_internals.has_strategy(model) or keras.backend.backend() == "jax":
            # In these cases Keras would build the model on our placeholder dataset, and not on a
            # real batch.
            stepping.build(model, data.element_spec)
        shard = cursor.shared_shard(last)
        run = Run(
            *(
                folder,
                data,
                versions.facts,
                progress,
                save_every_steps,
                epochs,
                limit,
                class_weight,
            ),
            draw_seed=draw_seed,
            writes=writes,
            is_share=shard is not None and shard.count == peers.count,
        )
        loop = Loop(model, callbacks, verbose, run, saved)
        del saved
        try:
            return model.fit(
                _placeholder(model),
                **{**fit_kwargs, "shuffle": False},
                epochs=epochs,
                initial_epoch=epochs if done else progress.epoch,
                callbacks=loop,
                verbose=verbose,
            )
        finally:
            loop.release()


def _draw_seed(last: Step) -> int:
    """It follows `tf.random.set_seed`. Without that it is 0, so that two runs can be compared."""
    functions: list[Any] = [function for step in walk(last) for function in step.functions]
    return next(filter(None, (each.program_seed for each in functions)), 0)


def _placeholder(model: Any) -> Any:
    """What Keras iterates over. Nothing reads from it."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    endless = tf.data.Dataset.range(1 << 62)
    if keras.backend.backend() == "jax":
        return endless.batch(len(keras.distribution.list_devices())).with_options(options)
    return endless.batch(model.distribute_strategy.num_replicas_in_sync).with_options(options)


def _keeps_position(
    saved: Checkpoint, folder: Folder, data: Feed, versions: InputVersions, allow: bool
) -> bool:
    changes, difference = versions.changes(folder, saved.facts["inputs"]), data.difference(saved)
    if not changes and not difference:
        return True
    what = (
        f"The data has changed since {saved.name} was saved: {changes}."
        if changes
        else f"{saved.name} was saved from another dataset.{difference}\n"
    )
    if not allow:
        raise ValueError(
            f"{what} Put it back, use another checkpoint_dir, or pass allow_changed_data=True."
        )
    same_rows = data.counted or saved.facts["inputs"]["sizes"] == versions.facts["sizes"]
    keeps = same_rows and not difference
    outcome = "at the saved position" if keeps else "from the start of the data"
    warnings.warn(f"{what} Training goes on {outcome}.", stacklevel=3)
    return keeps


def _check_count(name: str, value: Any) -> None:
    if not isinstance(value, numbers.Integral) or value < 1:
        raise ValueError(f"{name} is a whole number, one or more, not {value!r}.")


def _check_model(model: Any, callbacks: list[Any]) -> None:
    # In older releases of Keras, the train function takes only TensorFlow's own iterators.
    if Version(keras.__version__).release < (3, 7):
        raise ImportError(
            f"tfio.fit needs Keras 3.7 or later, not {keras.__version__}. Upgrade it."
        )
    if not isinstance(model, keras.Model):
        raise TypeError(f"tfio.fit takes a Keras 3 model, not {type(model).__name__}.")
    if keras.backend.backend() not in ("tensorflow", "jax"):
        raise ValueError(
            f"tfio.fit needs Keras's TensorFlow or JAX back end, not {keras.backend.backend()}. "
            "model.fit takes our datasets on any back end."
        )
    if not model.compiled:
        raise ValueError("Compile the model before tfio.fit.")
    if keras_internals.has_several_workers(model):
        raise ValueError(
            "Keras cannot fit under MultiWorkerMirroredStrategy. For several processes, use its "
            "JAX back end with keras.distribution. See docs/workers.md."
        )
    if any(isinstance(each, keras.callbacks.BackupAndRestore) for each in callbacks):
        raise ValueError("tfio.fit does the job of BackupAndRestore. Remove that callback.")
