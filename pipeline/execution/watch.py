"""Notices an input that changes while its stage runs.

DVC hashes a stage's inputs when the stage has ended, so it would take the new bytes for those that were read.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path

from dialoom.core.errors import InputError
from dialoom.core.files import walk

# For each input's name: how to look at it, and what the first look showed.
_watched: ContextVar[dict[str, tuple[Callable[[], object], object]] | None] = ContextVar(
    "watched", default=None
)


@contextmanager
def watching() -> Iterator[None]:
    """The span of one stage. Outside it nothing is watched."""
    token = _watched.set({})
    try:
        yield
    finally:
        _watched.reset(token)


def watch_value(name: str, seen: object, look: Callable[[], object]) -> None:
    if (watched := _watched.get()) is not None:
        watched.setdefault(name, (look, seen))


def watch_path(path: Path) -> Path:
    """Call this before the file or folder is read."""
    if _watched.get() is not None:
        watch_value(str(path), _file_states(path), partial(_file_states, path))
    return path


def require_steady_inputs() -> None:
    for name, (look, seen) in (_watched.get() or {}).items():
        if look() != seen:
            raise InputError(f"{name}: changed while this stage ran, so its result is dropped. Run it again.")


def _file_states(path: Path) -> dict[Path, tuple[int, int, int]]:
    states = {file: file.stat() for file in walk(path)} if path.exists() else {}
    return {file: (state.st_ino, state.st_size, state.st_mtime_ns) for file, state in states.items()}
