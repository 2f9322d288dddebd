"""Messages and progress for people. Both go to standard error, which leaves standard output to answers."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

QUIET_SECONDS = 2
LOG_SECONDS = 30

tqdm.set_lock(threading.RLock())  # its own lock starts another interpreter to track it


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


@contextmanager
def progress(label: str, unit: str = "it") -> Iterator[Callable[[int, int | None], None]]:
    """Yield an `on_progress(done, total)` callback to hand to a library.

    Short work shows nothing. A terminal gets a bar, and a log file a line now and then.
    """
    logged, terminal = time.monotonic(), sys.stderr.isatty()
    style = {"unit_scale": unit == "B", "delay": QUIET_SECONDS, "leave": False, "disable": not terminal}
    with tqdm(desc=label, unit=unit, **style) as bar:

        def on_progress(done: int, total: int | None) -> None:
            nonlocal logged
            if terminal:
                if done < bar.n:  # a new phase
                    bar.reset()
                bar.total = total
                bar.update(done - bar.n)
            elif time.monotonic() - logged >= LOG_SECONDS:
                logged = time.monotonic()
                say(f"{label}: {unit} {done:,}" + (f" of {total:,}" if total else ""))

        yield on_progress
