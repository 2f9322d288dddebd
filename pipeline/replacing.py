"""Writes a file or a folder whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from corpus.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def _sole_writer(out: Path) -> Iterator[Path]:
    """Yield an empty hidden folder beside `out`, while no other process writes `out`."""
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
def replacing_folder(out: Path, marker: str) -> Iterator[Path]:
    """Yield an empty folder that replaces `out` on success.

    `marker` is a file that every such output has: a folder of other files is the user's, and is never replaced.
    """
    if out.exists() and not (out / marker).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(
            f"{out}: holds files that this stage did not write. Remove it, or choose another --out."
        )
    out = out.resolve()
    with _sole_writer(out) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        if out.exists():
            out.rename(scratch / "old")
        (scratch / "new").rename(out)
