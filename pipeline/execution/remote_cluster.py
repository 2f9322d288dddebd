"""Runs Dask work on an existing cluster, and says in one line what is wrong with the cluster."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import dask
from dask.core import flatten
from distributed import Client, KilledWorker, wait
from distributed.comm import CommClosedError

from dialoom.core.errors import InputError

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120
# Other versions of these on a worker could change the output's bytes.
MATCHED_PACKAGES = ("dialoom", "pyarrow", "numpy", "rjieba", "OpenCC")


@contextmanager
def remote_scheduler(address: str, count: Callable[..., None]) -> Iterator[None]:
    """`count(added=, finished=)` hears of tasks as they are sent and done."""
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
