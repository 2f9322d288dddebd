"""Runs functions as Dask tasks, on whichever scheduler the caller has chosen."""

from collections.abc import Callable, Iterable
from typing import Any
from uuid import uuid4


def run_tasks[T](tasks: Iterable[Callable[[], T]], use: Callable[[T], object] | None = None) -> tuple[T, ...]:
    """`use` gets the results in order. Unless the scheduler is a cluster's, it works while later tasks run."""
    import dask  # a loaded miner needs none
    from dask.callbacks import Callback

    batch = uuid4().hex
    # Dask starts independent tasks by falling name.
    delayed = [
        dask.delayed(task)(dask_key_name=f"task-{batch}-{10**9 - at:010}") for at, task in enumerate(tasks)
    ]
    waiting, finished = [task.key for task in reversed(delayed)], {}

    def note(key: str, result: Any, *_: object) -> None:
        finished[key] = result
        while use and waiting and waiting[-1] in finished:
            use(finished[waiting.pop()])

    with Callback(posttask=note):
        results = dask.compute(*delayed)
    for task, result in zip(delayed, results, strict=True):
        note(task.key, result)
    return results
