"""Chooses where Dask work runs. The libraries just call `dask.compute`.

Local work runs on threads: Arrow, NumPy and the segmenter release the interpreter lock, and
processes would spend a laptop-sized job's time on starting and on copying results.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import dask
from dask.callbacks import Callback
from dask.system import CPU_COUNT

from pipeline.console import progress
from pipeline.params import Params


@contextmanager
def dask_scheduler(params: Params, label: str) -> Iterator[None]:
    """Run the block's Dask work on the cluster at `scheduler`, or else on `workers` threads."""
    with progress(label, "task") as on_progress:
        done = total = 0

        def count(finished: int = 0, added: int = 0) -> None:
            nonlocal done, total
            done, total = done + finished, total + added
            on_progress(done, total)

        if params.scheduler:
            from pipeline.remote_cluster import remote_scheduler

            with remote_scheduler(params.scheduler, count):
                yield
        else:
            counting = Callback(
                start_state=lambda _, state: count(added=len(state["ready"]) + len(state["waiting"])),
                posttask=lambda *_: count(finished=1),
            )
            # A pool of our own is waited for, so no task writes on after a failed stage has cleaned up.
            pool = ThreadPoolExecutor(workers := params.workers or CPU_COUNT)
            with pool, dask.config.set(scheduler="threads", pool=pool, num_workers=workers), counting:
                yield
