"""A stage's output folder, and the record in it of what the stage read and wrote.

DVC hashes a stage's inputs when the stage has ended, so it would take an edit made meanwhile for what was read.
Inputs are therefore watched, and a stage whose input changed leaves no output.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dialoom.core.errors import InputError
from dialoom.core.files import walk
from dialoom.core.provenance import (
    DROP_EXAMPLES,
    METRICS,
    PROVENANCE,
    content_hash,
    read_provenance,
    require_unchanged,
)
from dialoom.core.writing import files_within, replacing_folder
from pipeline.workspace.fingerprint import library_versions, stage_code


def json_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(json_text(value).encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.sha256()  # `file_digest` clears a large buffer for each file, however small
        while block := file.read(2**20):
            digest.update(block)
        return digest.hexdigest()


@contextmanager
def stage_output(
    out: Path, stage: str, settings: BaseModel, sources: Iterable[Path] = (), reads: Sequence[Path] = ()
) -> Iterator[Path]:
    """Yield an empty folder that replaces `out` on success.

    `sources` are the user's files that the stage reads, and `reads` the folders of earlier stages.
    """
    made_from = require_one_run(reads)
    with replacing_folder(out, partial(_written_before, out, stage)) as folder:
        yield folder
        require_steady_inputs()
        files = [file for source in sources for file in walk(source)]
        described = sorted({(file.name, sha256(file), file.stat().st_size) for file in files})
        record = {
            "stage": stage,
            "content": content_hash(folder, files_within(folder)),
            "files": sorted(files_within(folder)),
            "made_from": made_from,
            "parameters": shareable(settings.model_dump()),
            "packages": library_versions(stage_code(stage)[1]),
            "sources": [{"name": name, "sha256": digest, "bytes": size} for name, digest, size in described],
        }
        write_json(folder / PROVENANCE, record)
        require_steady_inputs()  # hashing large sources takes a while


def _written_before(out: Path, stage: str) -> set[str]:
    record = read_provenance(out, fix=f"If {stage} wrote {out}, delete that folder and run again.")
    if record is None:
        return set()
    if record["stage"] != stage:
        raise InputError(f"{out}: holds the output of {record['stage']}. Choose a new folder with --out.")
    return {PROVENANCE, *record["files"]}


def require_one_run(folders: Sequence[Path]) -> dict[str, str]:
    """Each folder's stage and content hash, if the folders are as written and belong together.

    Without DVC, a stage may have run again after one that read it.
    """
    for folder in folders:
        require_unchanged(watch_path(folder))
    records = {folder: record for folder in folders if (record := read_provenance(folder))}
    contents = {record["stage"]: record["content"] for record in records.values()}
    for folder, record in records.items():
        for stage, content in record["made_from"].items():
            if contents.get(stage, content) != content:
                raise InputError(
                    f"{folder}: made from another output of {stage} than the one given. "
                    f"Run `dialoom {record['stage']}` again, or `dvc repro`."
                )
    return contents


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
    return value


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
