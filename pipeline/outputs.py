"""Writes a stage's output whole or not at all, with the records that every stage keeps."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from corpus.errors import InputError
from corpus.files import walk
from pipeline.fingerprint import library_versions, stage_code

METRICS = "metrics.json"
DROP_EXAMPLES = "drop_examples.json"
PROVENANCE = "provenance.json"
RECORDS = (METRICS, DROP_EXAMPLES, PROVENANCE)


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(json_text(value).encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


@contextmanager
def stage_output(out: Path, stage: str, settings: BaseModel, sources: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder that replaces `out` on success. `sources` are the user's files that were read."""
    if (out / PROVENANCE).is_file() and (owner := read_json(out / PROVENANCE).get("stage")) != stage:
        raise InputError(f"{out}: holds the output of {owner}. Choose a new folder with --out.")
    with replacing_folder(out, PROVENANCE) as folder:
        yield folder
        files = [file for source in sources for file in walk(source)]
        described = sorted({(file.name, sha256(file), file.stat().st_size) for file in files})
        record = {
            "stage": stage,
            "parameters": shareable(settings.model_dump()),
            "packages": library_versions(stage_code(stage)[1]),
            "sources": [{"name": name, "sha256": digest, "bytes": size} for name, digest, size in described],
        }
        write_json(folder / PROVENANCE, record)


def shareable(value: Any) -> Any:
    """Settings as JSON, less what belongs to one machine or account: folders, passwords and URL queries."""
    if isinstance(value, Mapping):
        return {shareable(key): shareable(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [shareable(member) for member in value]
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        return Path(value).name
    if isinstance(value, str) and "://" in value:
        return re.sub(r"(?<=://)[^/]*@|\?.*", "", value)
    return to_jsonable_python(value)


def write_metrics(
    folder: Path,
    rows_in: int,
    rows_out: int,
    dropped: Mapping[str, int] | None = None,
    examples: Mapping[str, Sequence[str]] | None = None,
    **figures: Any,
) -> None:
    """Record a stage's counts as DVC metrics, and a few examples for each drop reason."""
    dropped = dict(sorted((dropped or {}).items()))
    write_json(folder / METRICS, {"rows_in": rows_in, "rows_out": rows_out, "dropped": dropped, **figures})
    write_json(folder / DROP_EXAMPLES, dict(sorted((examples or {}).items())))
