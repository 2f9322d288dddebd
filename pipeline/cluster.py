"""Chooses where Dask work runs. The libraries just call `dask.compute`."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipeline.console import progress
from pipeline.local_workers import local_scheduler
from pipeline.params import Params


@contextmanager
def dask_scheduler(params: Params, label: str, python_bound: bool = False) -> Iterator[None]:
    """Run the block's Dask work on the cluster at `scheduler`, or else on `workers` local workers.

    `python_bound` says that the tasks hold the interpreter lock for so long that processes beat threads.
    """
    with progress(label, "task") as on_progress:
        done = total = 0

        def count(finished: int = 0, added: int = 0) -> None:
            nonlocal done, total
            done, total = done + finished, total + added
            on_progress(done, total)

        if params.scheduler:
            from pipeline.remote_cluster import remote_scheduler

            scheduler = remote_scheduler(params.scheduler, count)
        else:
            scheduler = local_scheduler(params.workers, python_bound, count)
        with scheduler:
            yield
