"""Runs functions as Dask tasks, on whichever scheduler the caller has chosen."""

from collections.abc import Callable, Iterable


def run_tasks[T](tasks: Iterable[Callable[[], T]]) -> tuple[T, ...]:
    import dask  # a loaded miner needs none

    return dask.compute(*(dask.delayed(task, pure=False)() for task in tasks))
