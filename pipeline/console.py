"""Messages and progress for people. Both go to standard error, which leaves standard output to answers."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def bar_style() -> dict[str, object]:
    """Short work shows no bar, and a log file gets a line now and then instead of a stream."""
    return {"delay": 2, "leave": False, "mininterval": 0.2 if sys.stderr.isatty() else 30}


@contextmanager
def progress(label: str, unit: str = "it") -> Iterator[Callable[[int, int | None], None]]:
    """Yield an `on_progress(done, total)` callback to hand to a library."""
    with tqdm(desc=label, unit=unit, unit_scale=unit == "B", **bar_style()) as bar:

        def on_progress(done: int, total: int | None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield on_progress
