"""Writes a stage's folder whole or not at all, with the records that every stage keeps."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

METRICS = "metrics.json"
DROP_EXAMPLES = "drop_examples.json"
PROVENANCE = "provenance.json"


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", "utf-8", newline="\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def stage_output(out: Path, stage: str, settings: BaseModel, sources: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder that replaces `out` on success. `sources` are the user's files that were read."""
    draft = out.resolve().with_name(f".{out.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    write_json(draft / PROVENANCE, {"stage": stage, "parameters": settings.model_dump(mode="json")})
    shutil.rmtree(out, ignore_errors=True)
    draft.rename(out)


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
