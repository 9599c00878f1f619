"""The callbacks through which `tfio.fit` steers one call of `model.fit`.

Keras iterates over an endless placeholder. Before each step we draw the real batch, and end the
epoch as an exhausted iterator would. So the saved position is that of the last trained batch.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import keras

from tensorflow_io.python.ops.runs.checkpoints import Checkpoint, Folder
from tensorflow_io.python.ops.training import keras_internals, state, stepping
from tensorflow_io.python.ops.training.feed import Feed

# How many steps a save waits for a better place. See Note [Epoch counts] in bounded_feed.py.
_PATIENCE = 64


@dataclasses.dataclass
class Progress:
    """How far a run has come. Checkpoints store these fields by name."""

    epoch: int = 0
    #: Batches trained on, in this epoch and in all.
    batch: int = 0
    step: int = 0
    #: The step at which the present data began.
    first_step: int = 0
    #: Whether the callbacks have seen this epoch begin.
    begun: bool = False
    #: The number of epochs that was asked for, if a callback ended training before it.
    stopped_short_of: int = 0
    logs: Any = None


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Folder
    data: Feed
    inputs: Mapping[str, str]
    progress: Progress
    save_every_steps: int
    epochs: int
    steps_per_epoch: int | None
    class_weight: Mapping | None
    #: That of the maps which `tfio.fit` has given keys; None for a run that began without.
    draw_seed: int | None
    #: Whether this is the process that writes, and whether its batches are only its own part.
    writes: bool
    is_share: bool


class Loop(keras.callbacks.CallbackList):
    def __init__(
        self, model: Any, callbacks: Any, verbose: Any, run: Run, saved: Checkpoint | None
    ) -> None:
        self._steps = run.steps_per_epoch or run.data.length
        super().__init__(
            callbacks,
            add_history=True,
            add_progbar=verbose != 0,
            model=model,
            verbose=verbose,
            epochs=run.epochs,
            steps=self._steps,
        )
        # On JAX, each use of `self.model` would copy the state back into the variables.
        self._trained_model, self._is_jax = model, keras.backend.backend() == "jax"
        self._run, self._progress, self._saved = run, run.progress, saved
        self._batches: list[Any] = []
        self._idled = self._ends_epoch = False
        self._due = self._next_save()
        self._train_function: Any = None
        self._ended = self._broke_off = self._trained = self._in_steps = False

    def release(self) -> None:
        """Gives the model its own function back."""
        if self._trained_model.train_function == self._train:
            self._trained_model.train_function = self._train_function

    def on_train_begin(self, logs: Any = None) -> None:
        if self._saved:
            state.restore_weights(self._trained_model, self._saved)
        super().on_train_begin(logs)
        self._intercept(built=not self._trained_model.built or self._progress.step > 0)
        if self._saved and self._progress.step:
            state.restore(self._trained_model, self.callbacks, self._saved)
        elif self._saved:
            # The optimizer may lack the variables that its first step creates, and a checkpoint
            # holds those.
            state.restore_weights(self._trained_model, self._saved)
            self._saved = None
        else:
            # The first save comes at once, so that a folder that cannot be written costs no
            # training.
            self._save()
            self._run.folder.wait()

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        super().on_epoch_begin(epoch, logs)
        if self._saved and self._progress.begun:
            # Keras has reset the metrics, and a scheduler may have taken its step a second time.
            state.restore(self._trained_model, self.callbacks, self._saved)
        self._saved, self._progress.begun, self._in_steps = None, True, True

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        progress = self._progress
        if self._ends_epoch:
            self._ends_epoch = False
            raise StopIteration
        if progress.step >= self._due and progress.batch != self._steps:
            self._save(can_wait=progress.step < self._due + _PATIENCE)
        self._batches = self._draw()
        if not self._batches:
            if self._trained or self._idled or not self._is_jax:
                raise StopIteration
            # On JAX, `fit` fails at the end of an epoch unless the train function has given logs.
            self._idled = self._ends_epoch = True
            return
        super().on_train_batch_begin(progress.batch, logs)
        self._intercept()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._batches:
            super().on_train_batch_end(self._progress.batch - 1, logs)

    def on_test_begin(self, logs: Any = None) -> None:
        self._note_break()
        super().on_test_begin(logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        progress = self._progress
        self._note_break()
        if not self._trained and progress.batch:
            logs.update({**progress.logs, **logs})
        if self._ended and not progress.batch:
            # The stream ended between two epochs. Metrics of no batch would read as a loss of 0.
            logs.clear()
        else:
            super().on_epoch_end(epoch, logs)
        if self._broke_off:
            self._trained_model.stop_training = True
            return
        progress.epoch, progress.batch, progress.begun = epoch + 1, 0, False
        progress.stopped_short_of = self._run.epochs if self._trained_model.stop_training else 0
        last = self._trained_model.stop_training or progress.epoch >= self._run.epochs
        if not self._save(can_wait=not last):
            self._due = min(self._due, progress.step + 1)

    def on_train_end(self, logs: Any = None) -> None:
        self._run.folder.wait()
        super().on_train_end(logs)

    def _intercept(self, built: bool = False) -> None:
        """A callback that compiles the model again replaces its function."""
        if self._trained_model.train_function != self._train:
            self._trained_model.make_train_function()
            self._train_function, run = self._trained_model.train_function, self._run
            model, spec = self._trained_model, run.data.element_spec
            if self._is_jax:
                from tensorflow_io.python.ops.training import jax_stepping

                self._step = jax_stepping.make_step(model, run.class_weight, run.is_share)
            else:
                self._step = stepping.make_step(model, spec, run.class_weight, built)
            model.train_function = self._train

    def _train(self, *arguments: Any) -> Any:
        """On JAX it takes and gives the model's state too."""
        progress, model_state = self._progress, arguments[0]
        for batch in self._batches:
            if self._is_jax:
                progress.logs, model_state = self._step(batch, model_state)
            else:
                progress.logs = self._step(batch)
        progress.batch += len(self._batches)
        progress.step += len(self._batches)
        self._trained |= bool(self._batches)
        return (progress.logs or {}, model_state) if self._is_jax else progress.logs

    def _draw(self) -> list[Any]:
        """The batches of one call of the train function; none at the end of an epoch."""
        data, limit = self._run.data, self._run.steps_per_epoch
        wanted = min(
            self._trained_model.steps_per_execution, (limit or math.inf) - self._progress.batch
        )
        batches: list[Any] = []
        while len(batches) < wanted:
            if (batch := data.draw()) is not None:
                batches.append(batch)
            elif batches and (data.is_stream or not limit):
                break
            elif data.is_stream:
                self._ended = True
                break
            else:
                if not data.offset:
                    raise ValueError("The dataset has no batches to train on.")
                data.next_pass()
                if not limit:
                    break
        return batches

    def _note_break(self) -> None:
        """Saves an epoch that was cut short as unfinished, before validation resets the metrics."""
        first, self._in_steps = self._in_steps, False
        if not first or not (self._ended or self._trained_model.stop_training):
            return
        self._broke_off = True
        loss = (self._progress.logs or {}).get("loss", 0.0)
        # The last good checkpoint is worth more than one that TerminateOnNaN has stopped at.
        if math.isfinite(loss):
            self._save()

    def _save(self, can_wait: bool = False) -> bool:
        run = self._run
        # The last save's commit must not see this one's position.
        run.folder.wait()
        checkpoint = Checkpoint({"inputs": run.inputs, "draw_seed": run.draw_seed})
        if not run.data.save(checkpoint, can_wait):
            return False
        keras_internals.finish_batch_callbacks(self)
        keras_internals.sync_state(self._trained_model)
        if run.writes:
            checkpoint.facts["progress"] = state.as_facts(vars(self._progress))
            state.save(self._trained_model, self.callbacks, checkpoint)
            run.folder.save(checkpoint, run.data.commit)
        self._due = self._next_save()
        return True

    def _next_save(self) -> int:
        every = self._run.save_every_steps
        return (self._progress.step // every + 1) * every
