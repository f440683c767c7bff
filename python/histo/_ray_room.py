"""Reserves room for workers on a Ray cluster that others may be using."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray._private import state

Resources = dict[str, float]

# Ray reports with a delay what has been taken or freed, as by the workers of the scan before.
_SECONDS_FOR_ALL_ROOM = 1
_SECONDS_FOR_ANY_ROOM = 8
_SECONDS_TO_RESERVE = 3


class Plan(NamedTuple):
    cores: list[int]  # of each worker
    gpus_each: int


def reserve(plan_for: Callable[[list[Resources]], Plan]) -> tuple[Plan, Any]:
    """The plan for what is free on each node, and a placement group with a bundle for each of its workers.

    A bundle stays a worker's own while the worker restarts. Where Ray would wait for ever, this raises
    ValueError, as `plan_for` does if there is too little room.
    """
    when_idle = plan_for([node["Resources"] for node in ray.nodes() if node["Alive"]])
    began = time.monotonic()
    while True:
        waited = time.monotonic() - began
        try:
            plan = plan_for(_free_resources())
            if plan == when_idle or waited > _SECONDS_FOR_ALL_ROOM:
                return plan, _group_for(plan)
        except ValueError:
            if waited > _SECONDS_FOR_ANY_ROOM:
                raise
        time.sleep(0.05)


def release(group: Any) -> None:
    """Also ends the workers in it."""
    if ray.is_initialized():
        ray.util.remove_placement_group(group)


def _free_resources() -> list[Resources]:
    def ask() -> list[Resources]:
        return list(state.available_resources_per_node().values())

    # Only a process inside the cluster can ask.
    is_outside = ray.util.client.ray.is_connected()
    return list(ray.get(ray.remote(num_cpus=0)(ask).remote())) if is_outside else ask()


def _group_for(plan: Plan) -> Any:
    group = ray.util.placement_group(
        [{"CPU": cores, "GPU": plan.gpus_each} for cores in plan.cores], "SPREAD"
    )
    try:
        if not group.wait(_SECONDS_TO_RESERVE):
            raise ValueError("another job took the cluster's free room first")
    except BaseException:
        release(group)
        raise
    return group
