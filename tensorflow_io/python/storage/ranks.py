"""This process's place in a distributed job."""

from __future__ import annotations

import json
import os

from tensorflow_io.python.storage import settings

# As torchrun, Open MPI and Slurm set them.
_VARIABLES = {
    "rank": ("RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"),
    "local_rank": ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"),
    "world_size": ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS"),
    "local_world_size": ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE"),
    "node_rank": ("NODE_RANK", "GROUP_RANK", "SLURM_NODEID"),
}
FIELDS = tuple(_VARIABLES)
_TRAINERS = ("chief", "master", "worker")


def current() -> dict[str, int]:
    """Each field from its variables, else from TF_CONFIG, else as for a lone process."""
    fields = {name: int(name.endswith("size")) for name in FIELDS} | _from_tf_config()
    for name, variables in _VARIABLES.items():
        if variable := next(filter(os.environ.get, variables), None):
            fields[name] = int(settings.number(variable, 0))
    return fields


def _from_tf_config() -> dict[str, int]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not config.get("cluster") or not config.get("task"):
            return {}
        me = (config["task"]["type"], int(config["task"].get("index", 0)))
        # An evaluator need not be listed. Those that do not train are numbered after the rest.
        cluster = {me[0]: [""] * (me[1] + 1), **config["cluster"]}
        jobs = [job for job in _TRAINERS if job in cluster] + sorted(cluster.keys() - {*_TRAINERS})
        hosts = {
            (job, index): address.rpartition(":")[0]
            for job in jobs
            for index, address in enumerate(cluster[job])
        }
        neighbours = [task for task, host in hosts.items() if host == hosts[me]]
        return {
            "rank": list(hosts).index(me),
            "local_rank": neighbours.index(me),
            "world_size": max(1, sum(job in _TRAINERS for job, _ in hosts)),
            "local_world_size": max(1, sum(job in _TRAINERS for job, _ in neighbours)),
            "node_rank": list(dict.fromkeys(hosts.values())).index(hosts[me]),
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            f"TF_CONFIG must be JSON with a 'cluster' that holds its 'task' ({error!r})."
        ) from None
