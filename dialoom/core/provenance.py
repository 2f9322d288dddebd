"""The record that a stage leaves in its folder, by which a later change to the folder shows."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, cast

from xxhash import xxh3_128

from dialoom.core.errors import InputError

METRICS = "metrics.json"
DROP_EXAMPLES = "drop_examples.json"
PROVENANCE = "provenance.json"
RECORDS = (METRICS, DROP_EXAMPLES, PROVENANCE)


def read_provenance(folder: Path, fix: str | None = None) -> dict[str, Any] | None:
    """The folder's record. A folder that a library call wrote has none."""
    path = folder / PROVENANCE
    if not path.is_file():
        return None
    try:
        record = json.loads(path.read_bytes())
    except ValueError:
        record = None
    match record:
        case {"stage": str(), "content": str(), "files": list(), "made_from": dict(), "parameters": dict()}:
            return cast(dict[str, Any], record)
    fix = fix or f"Delete {folder}, then run `dvc repro` or the stage that writes it."
    raise InputError(f"{path}: damaged, or not written by dialoom. {fix}")


def content_hash(folder: Path, names: Iterable[str]) -> str:
    """One hash of the named files, less the stage's records about them."""
    digest = xxh3_128()
    for name in sorted(map(Path, names), key=lambda name: name.parts):  # Windows would ignore case
        if name.name not in RECORDS and not any(part.startswith(".") for part in name.parts):
            with (folder / name).open("rb") as file:
                hashlib.file_digest(file, lambda: cast(Any, digest))
    return digest.hexdigest()


def require_unchanged(folder: Path, fix: str | None = None) -> None:
    """Refuse a stage's folder whose files are no longer those that it wrote. Added notes do no harm."""
    if (record := read_provenance(folder, fix)) is None:
        return
    stage, names = record["stage"], record["files"]
    fix = fix or f"Run `dvc repro`, or `dialoom {stage}` again."
    if missing := [name for name in names if not (folder / name).is_file()]:
        raise InputError(f"{folder}: {missing[0]} is missing. {fix}")
    if added := sorted(path.name for path in folder.glob("[!.]*.parquet") if path.name not in names):
        raise InputError(f"{folder}: {stage} did not write {added[0]}. Move that file elsewhere.")
    if content_hash(folder, names) != record["content"]:
        raise InputError(f"{folder}: changed since {stage} wrote it. {fix}")
