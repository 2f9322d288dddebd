"""Writes a file or a folder whole or not at all."""

import errno
import os
import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from dialoom.core.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# File managers drop these into any folder that they show.
CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def require_outside_releases(folder: Path, shown: Path | str) -> None:
    """One more file would damage a data release."""
    for place in (folder, *folder.parents):
        manifest = place / "manifest.json"
        if (
            (place / "croissant.json").is_file()
            and manifest.is_file()
            and b'"dialoom"' in manifest.read_bytes()
        ):
            raise InputError(f"{shown}: lies inside the release {place}. Choose a place outside it.")


@contextmanager
def _sole_writer(out: Path) -> Iterator[Path]:
    """Yield an empty hidden folder beside `out`, while no other process writes `out`."""
    require_outside_releases(out.parent, shown=out)
    scratch = out.with_name(f".{out.name}.draft")
    out.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(out.with_name(f".{out.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{out}: another dialoom run is writing it. Wait for that run to end.") from None
    try:
        # A kill between the two renames of `replacing_folder` leaves the earlier output here.
        if (scratch / "old").exists() and not out.exists():
            (scratch / "old").rename(out)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        yield scratch
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(
            f"{out}: no room to write it ({os.strerror(error.errno)}). Free some disk space and run again."
        ) from None
    finally:
        if out.exists() or not (scratch / "old").exists():
            shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


@contextmanager
def replacing_file(out: Path) -> Iterator[Path]:
    """Yield a path to write, which replaces `out` on success."""
    out = out.resolve()
    with _sole_writer(out) as scratch:
        yield scratch / out.name
        (scratch / out.name).replace(out)


@contextmanager
def replacing_folder(out: Path, read_own_files: Callable[[], Container[str]]) -> Iterator[Path]:
    """Yield an empty folder that replaces `out` on success.

    `read_own_files` gives the paths within `out` that an earlier run wrote. Any other is the user's, and is never lost.
    """
    place = out.resolve()
    with _sole_writer(place) as scratch:
        own_files = read_own_files()  # only now, since taking the lock may have restored an earlier output
        _require_only(own_files, out)
        (scratch / "new").mkdir()
        yield scratch / "new"
        _require_only(own_files, out)  # training leaves time to put a file there
        if place.exists():
            place.rename(scratch / "old")
        (scratch / "new").rename(place)


def files_within(folder: Path) -> Iterator[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return (path.relative_to(folder).as_posix() for path in found if path.name not in CLUTTER)


def _require_only(own_files: Container[str], out: Path) -> None:
    others = [out.name] if out.is_file() else (name for name in files_within(out) if name not in own_files)
    if other := next(iter(others), None):
        raise InputError(
            f"{out}: holds files that this stage did not write, such as {other}. Move them, or choose another --out."
        )
