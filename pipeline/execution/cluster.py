"""Chooses where Dask work runs: threads, forked processes or a cluster. Libraries just call `dask.compute`."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask
import dask.multiprocessing
import dask.threaded
import pyarrow as pa
from dask.callbacks import Callback
from dask.core import flatten
from dask.system import CPU_COUNT

from dialoom.core.errors import InputError
from pipeline.execution.console import progress
from pipeline.workspace.params import Params

# A forked worker has all that is imported already. Elsewhere forking is unsafe, and a new interpreter is slow.
CAN_FORK = sys.platform == "linux"


@contextmanager
def local_scheduler(workers: int | None, python_bound: bool, count: Callable[..., None]) -> Iterator[None]:
    """`count(added=, finished=)` hears of tasks as they are sent and done."""
    workers = workers or CPU_COUNT
    counting = Callback(
        start_state=lambda _, state: count(added=len(state["ready"]) + len(state["waiting"])),
        posttask=lambda *_: count(finished=1),
    )
    can_fork = CAN_FORK and workers > 1 and not multiprocessing.current_process().daemon
    # Dask's own threads are not waited for, so a task could write on after a failed stage has cleaned up.
    # Given a scheduler's name in place of a function, Dask would import `distributed`.
    with ThreadPoolExecutor(workers) as threads:
        compute = _on_processes if python_bound and can_fork else partial(dask.threaded.get, pool=threads)
        with dask.config.set(scheduler=compute, num_workers=workers), counting:
            yield


def _on_processes(graph: Any, keys: Any, **_: Any) -> Any:
    if len(list(flatten([keys]))) < 2:  # nothing to gain from copying the task and its result
        return dask.get(graph, keys)
    pa.array([])  # Arrow imports pandas for its first array, which each new worker would otherwise repeat
    try:
        with dask.config.set({"multiprocessing.context": "fork"}), warnings.catch_warnings():
            # The other threads are Arrow's, which are idle here and which Arrow starts anew after a fork.
            warnings.filterwarnings("ignore", ".*multi-threaded, use of fork", DeprecationWarning)
            return dask.multiprocessing.get(
                graph, keys, initializer=_follow_parent, chunksize=1, optimize_graph=False
            )
    except BrokenExecutor:
        raise InputError(
            "A worker process was killed, perhaps for lack of memory. Lower `workers` in params.yaml."
        ) from None


def _follow_parent() -> None:
    """Ctrl-C ends a worker at once, without a traceback. One that outlived its parent would keep the output's lock."""

    def exit_after(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=exit_after, args=[multiprocessing.parent_process()], daemon=True).start()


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
            from pipeline.execution.remote_cluster import remote_scheduler

            scheduler = remote_scheduler(params.scheduler, count)
        else:
            scheduler = local_scheduler(params.workers, python_bound, count)
        with scheduler:
            yield
