"""Chooses where Dask work runs: threads, forked processes or a cluster. Libraries just call `dask.compute`."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from distributed import Client

# A forked worker has all that is imported already. Elsewhere forking is unsafe, and a new interpreter is slow.
CAN_FORK = sys.platform == "linux"
CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120
# Other versions of these on a worker could change the output's bytes.
MATCHED_PACKAGES = ("dialoom", "pyarrow", "numpy", "rjieba", "OpenCC")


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
    # Arrow imports any installed pandas for its first array, which each new worker would otherwise repeat.
    pa.array([])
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
            scheduler = remote_scheduler(params.scheduler, count)
        else:
            scheduler = local_scheduler(params.workers, python_bound, count)
        with scheduler:
            yield


@contextmanager
def remote_scheduler(address: str, count: Callable[..., None]) -> Iterator[None]:
    """`count(added=, finished=)` hears of tasks as they are sent and done."""
    from distributed import Client  # slow to load, and a local run needs none of it

    # Tables from workers arrive in unaligned buffers, and Arrow would warn of each one.
    os.environ.setdefault("ACERO_ALIGNMENT_HANDLING", "reallocate")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError, TypeError:
        raise InputError(
            f"scheduler: no Dask scheduler answers at {address}. "
            "Start one with `dask scheduler`, or set scheduler to null to run on this machine."
        ) from None
    with client, client.as_current(), dask.config.set(scheduler=partial(_compute, client, count)):
        _require_workers(client)
        _require_same_packages(client)
        yield


def _compute(client: Client, count: Callable[..., None], graph: Any, keys: Any, **_: Any) -> Any:
    from distributed import KilledWorker, wait
    from distributed.comm import CommClosedError

    address = client.scheduler.address
    try:
        futures = client.get(graph, keys, sync=False)
        pending = set(flatten([futures]))
        count(added=len(pending))
        while pending:
            with suppress(TimeoutError):
                wait(pending, timeout=1)
            finished = {future for future in pending if future.done()}
            client.gather([future for future in finished if future.status != "finished"])  # fail early
            pending -= finished
            count(finished=len(finished))
            if pending and not finished:
                _require_workers(client)
        return client.gather(futures)
    except FileNotFoundError as error:
        raise InputError(
            f"scheduler: a worker can't find a file ({error}). "
            "Put the workspace and its data on storage that every worker sees at the same path."
        ) from None
    except KilledWorker:
        raise InputError(
            f"scheduler: workers of {address} died again and again on one task. Give them more memory."
        ) from None
    except CancelledError, CommClosedError:
        raise InputError(f"scheduler: lost the cluster at {address}. Start it again, then rerun.") from None


def _require_workers(client: Client) -> None:
    deadline = time.monotonic() + NO_WORKER_SECONDS
    while not client.nthreads():
        if time.monotonic() > deadline:
            address = client.scheduler.address
            raise InputError(f"scheduler: {address} has no workers. Start some with `dask worker {address}`.")
        time.sleep(0.2)


def _require_same_packages(client: Client) -> None:
    # Defined here so that it is sent whole, and runs on a worker that lacks this package.
    def versions(names: tuple[str, ...]) -> dict[str, str]:
        found = dict.fromkeys(names, "missing")
        for name in names:
            with suppress(PackageNotFoundError):
                found[name] = version(name)
        return found

    ours = versions(MATCHED_PACKAGES)
    for worker, theirs in sorted(client.run(versions, MATCHED_PACKAGES, on_error="ignore").items()):
        for name in MATCHED_PACKAGES:
            if theirs[name] != ours[name]:
                raise InputError(
                    f"scheduler: {name} is {theirs[name]} on the worker {worker} and {ours[name]} here. "
                    "Install the same versions on every worker."
                )
