"""Uses a second core for a step that is mostly Python, beside steps that are mostly Arrow or Polars."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

# Each Arrow or Polars call waits for the interpreter lock when it ends, by default for 5 ms.
SWITCH_SECONDS = 0.0002


@contextmanager
def meanwhile[Result](work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Runs `work` during the block, which ends when both have."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        with ThreadPoolExecutor(1) as thread:
            future = thread.submit(work)
            yield future
            future.result()
    finally:
        sys.setswitchinterval(interval)
