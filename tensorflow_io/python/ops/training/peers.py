"""The processes that train one model together, under `keras.distribution` on JAX.

All of them run the same pipeline and stand at the same cursor, so one checkpoint serves any number.
"""

from __future__ import annotations

import dataclasses
import json
from typing import Any

import keras
import numpy as np

from tensorflow_io.python.plan import cursor
from tensorflow_io.python.plan.graph import Step, rewrite, steps_of
from tensorflow_io.python.plan.keying import number_for
from tensorflow_io.python.plan.sources import Rows, lineage
from tensorflow_io.python.plan.steps import EvenShard, Shard

_HOW_TO_SHARD = (
    "Give every process the same dataset of whole batches, or end it with "
    "shard(processes, index).batch(size), with only maps between those two."
)


@dataclasses.dataclass(frozen=True)
class Peers:
    count: int = 1
    index: int = 0

    @classmethod
    def of_this_process(cls) -> Peers:
        if keras.backend.backend() != "jax":
            return cls()
        import jax

        peers, kind = cls(jax.process_count(), jax.process_index()), keras.distribution.DataParallel
        if peers.count > 1 and not isinstance(keras.distribution.distribution(), kind):
            raise ValueError(
                "In several processes, tfio.fit needs keras.distribution.DataParallel. Pass one to "
                "keras.distribution.set_distribution before you build the model."
            )
        return peers

    def levelled(self, last: Step) -> Step:
        """The graph with even shards, as no process may take a step that another does not."""

        def even(step: Step) -> Step:
            if type(step) is not Shard or step.count != self.count:
                return step
            return EvenShard(step.inputs, step.spec, step.count, step.index, traced=step.traced)

        if self.count > 1 and last.is_live:
            raise ValueError("In several processes, tfio.fit needs bounded data, not a stream.")
        last = rewrite(last, even) if keras.backend.backend() == "jax" else last
        shares = [x for x in lineage(last) if isinstance(x, Shard) and x.count > 1]
        own = [x for x in shares if (x.count, x.index) == (self.count, self.index)]
        fits = not shares or shares == own == [cursor.shared_shard(last)]
        if self.count > 1 and (not fits or any(x.is_share for x in steps_of(last, Rows))):
            raise ValueError(
                f"Process {self.index} of {self.count} has a share of the data that another number "
                f"of processes could not go on from. {_HOW_TO_SHARD}"
            )
        return last

    def from_first(self, value: Any) -> Any:
        """The JSON data of the first process."""
        if self.count == 1:
            return value
        from jax.experimental.multihost_utils import broadcast_one_to_all

        data = np.frombuffer(json.dumps(value).encode(), np.uint8).astype(np.int32)
        data = np.resize(data, int(broadcast_one_to_all(np.int32(len(data)))))
        return json.loads(np.asarray(broadcast_one_to_all(data)).astype(np.uint8).tobytes())

    def require_same(self, pipeline: Any, checkpoint: Any) -> None:
        """No process returns before all have called it, so none writes while another looks."""
        if self.count == 1:
            return
        from jax.experimental.multihost_utils import process_allgather

        own = np.array([number_for(x) % (1 << 31) for x in (pipeline, checkpoint)], np.int32)
        pipelines, checkpoints = (np.asarray(process_allgather(own)) == own).all(0)
        if not pipelines:
            raise ValueError(f"The processes have different datasets. {_HOW_TO_SHARD}")
        if not checkpoints:
            raise ValueError(
                "The processes have found different checkpoints. Give them one checkpoint_dir, on "
                "a disk or store that all can read."
            )
