"""Kills a stream's consumer again and again, and tells what it had processed.

    lives = survive("lambda: tfio.IODataset.from_kafka(...)", folder, total=100_000)

The code gives a dataset whose elements start with a message that is a number. Each life restores
the last checkpoint (if `checkpoints`), and logs batches until it is killed at a random moment.
"""

import gc
import json
import os
import pathlib
import random
import signal
import time
import traceback

from tests.support import processes

_BATCH = 100


def survive(code, folder, total, kills=20, checkpoints=True):
    """Returns (every number processed, those processed by the runs that checkpoints kept)."""
    child = """
        import json, sys
        from tests.support import killing
        killing._supervise(*json.loads(sys.argv[1]))
    """
    processes.run_python(
        child, json.dumps([code, str(folder), total, kills, checkpoints]), timeout=560
    )
    processed = [int(word) for word in pathlib.Path(folder, "log").read_text().split()]
    kept = pathlib.Path(folder, "kept")
    return processed, json.loads(kept.read_text()) if checkpoints else None


def _supervise(code, folder, total, kills, checkpoints):
    # Imported once, and forked before TensorFlow starts any thread: an import takes seconds.
    import tensorflow as tf

    import tensorflow_io as tfio

    dir(tfio.IODataset)
    # A child would otherwise copy every page of its parent, the first time that it collects.
    gc.freeze()
    make = eval(code, {"tf": tf, "tfio": tfio})
    log, choose = pathlib.Path(folder, "log"), random.Random(0)
    log.touch()
    for life in range(kills + 1):
        start = log.stat().st_size
        # The last life runs to the end. The others stall at a quota, so that work is left.
        quota = None if life == kills else total // (kills + 5)
        if not (child := os.fork()):
            try:
                _consume(tf, make(), folder, quota, checkpoints)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if quota:
            goal = start + choose.randint(1, 2 * quota)  # In bytes; a number takes two or more.
            while log.stat().st_size < goal:
                assert os.waitpid(child, os.WNOHANG) == (0, 0), "the consumer ended by itself"
                time.sleep(0.001)
            time.sleep(choose.uniform(0, 0.3))
            os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == (signal.SIGKILL if quota else 0)


def _consume(tf, dataset, folder, quota, checkpoints):
    iterator = iter(dataset.batch(_BATCH).prefetch(8))
    # It stands for a model's weights: what the saved state has been trained on.
    seen = tf.Variable([], dtype=tf.int32, shape=[None])
    manager = tf.train.CheckpointManager(
        tf.train.Checkpoint(iterator=iterator, seen=seen), folder, 2
    )
    manager.restore_or_initialize()
    log = os.open(f"{folder}/log", os.O_WRONLY | os.O_APPEND)
    for step, batch in enumerate(iterator, 1):
        numbers = tf.strings.to_number(batch[0], tf.int32)
        os.write(log, b"".join(b"%d " % number for number in numbers.numpy()))
        seen.assign(tf.concat([seen, numbers], 0))
        if checkpoints and step % 7 == 0:
            manager.save()
            if checkpoints == "commit":
                iterator.commit()
        if quota and not checkpoints:
            time.sleep(0.015)  # Commits go by the clock, so a life has to last through several.
        if quota and step * _BATCH >= quota:
            time.sleep(60)
    pathlib.Path(folder, "kept").write_text(json.dumps(seen.numpy().tolist()))
