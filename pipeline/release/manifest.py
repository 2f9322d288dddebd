"""The manifest, which says what a release holds and how it was made, and the check of a release against it."""

import hashlib
import json
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, field_validator

from dialoom.core.errors import InputError
from dialoom.core.writing import CLUTTER
from pipeline.execution.outputs import sha256
from pipeline.workspace import layout

VERSION = r"^\w[\w.+-]*$"  # it names a folder


class ReleaseSettings(BaseModel, extra="forbid", frozen=True):
    """What both releases say about themselves."""

    version: str = Field("1.0.0", pattern=VERSION, description="`publish` files a release under it.")
    creator: str = Field("unspecified", description="Who made the release.")
    url: str | None = Field(None, description="The release's home page.")
    date_published: date | None = Field(None, description="YYYY-MM-DD. Never read from the clock by a stage.")

    @field_validator("url")
    @classmethod
    def _public(cls, url: str | None) -> str | None:
        if url and "@" in urlsplit(url).netloc:
            raise ValueError("this is published as it is. Take the user and password out of it.")
        return url


class Credits(BaseModel, extra="forbid", frozen=True):
    """The terms of a release's sources."""

    licences: dict[str, str] = Field(
        {},
        description='File name or pattern to licence, such as {"redial*": cc-by-4.0}. The rest are "unknown".',
    )
    attribution: list[str] = Field([], description="Credit lines for the data set card.")


MANIFEST = "manifest.json"
CARD, CROISSANT = "README.md", "croissant.json"
DESCRIPTIONS = (CARD, CROISSANT, layout.CHECKSUMS)
FORMAT = 2
REPAIR = (
    "Move your own files out of the release and delete it. "
    "Then run `dvc repro` if this workspace froze it, or else get a new copy."
)
SUBJECTS = {
    "knowledge": "Recommendation dialogs linked to a knowledge graph, with its relation-typed adjacency.",
    "profiles": "Chinese post and response pairs, with word vectors, profile triples and position labels.",
}


class Column(BaseModel):
    name: str
    type: str
    description: str


class Table(BaseModel):
    rows: int
    content_sha256: str
    columns: list[Column]


class File(BaseModel):
    sha256: str
    bytes: int
    table: Table | None = None


class Source(BaseModel):
    stage: str
    name: str
    sha256: str | None
    bytes: int | None
    licence: str


class StageRecord(BaseModel):
    parameters: dict[str, Any]
    metrics: dict[str, Any]


class Precision(BaseModel):
    """From the verdicts on a random sample of `rows`. `low` and `high` bound Wilson's 95% interval."""

    what: str
    rows: int
    right: int
    judged: int  # as right or wrong
    unsure: int
    low: float
    high: float

    @property
    def sentence(self) -> str:
        left_out = f", besides {self.unsure:,} that could not be judged" if self.unsure else ""
        return (
            f"The precision of the {self.what} is {self.right / self.judged:.0%} "
            f"(95% interval {self.low:.0%} to {self.high:.0%}): {self.right:,} of {self.judged:,} were right "
            f"in a random sample from {self.rows:,}{left_out}."
        )


class Manifest(BaseModel):
    format: int = FORMAT
    name: str = Field(pattern=f"^({'|'.join(SUBJECTS)})$")
    version: str = Field(pattern=VERSION)
    licences: list[str]
    notices: list[str]
    files: dict[str, File]
    sources: list[Source]
    stages: dict[str, StageRecord]
    packages: dict[str, str]
    precision: list[Precision] = []

    @property
    def tables(self) -> dict[str, Table]:
        return {Path(name).stem: file.table for name, file in self.files.items() if file.table}

    @property
    def checksums(self) -> str:
        """The hashes of the data, as `sha256sum` writes them. A new version or licence changes none."""
        data = {name: file for name, file in sorted(self.files.items()) if name not in DESCRIPTIONS}
        return "".join(f"{file.sha256}  {name}\n" for name, file in data.items())

    def to_json(self) -> dict[str, Any]:
        """The manifest with a hash of itself, so that an edit to it shows too."""
        fields = self.model_dump(mode="json")
        return fields | {"id": manifest_id(fields)}


def manifest_id(fields: dict[str, Any]) -> str:
    canonical = json.dumps({key: value for key, value in fields.items() if key != "id"}, sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def read_manifest(release: Path) -> tuple[Manifest, str]:
    """The release's manifest and id."""
    path = release / MANIFEST
    if not path.is_file():
        fix = REPAIR if (release / CROISSANT).exists() else "Check the path, or make one with `dvc repro`."
        raise InputError(f"{path}: missing, so {release} is no data release. {fix}")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(
                f"{path}: release format {fields['format']} is newer than format {FORMAT}, "
                "which this dialoom reads. Upgrade dialoom."
            )
        if fields["id"] != manifest_id(fields):
            raise InputError(f"{path}: changed since the release was made. {REPAIR}")
        return Manifest.model_validate(fields), fields["id"]
    except InputError:
        raise
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path}: damaged, or not a dialoom manifest. {REPAIR}") from None


def find_releases(path: Path) -> list[Path]:
    """`path` if it is a release, else the releases below it. A release that lost its manifest counts."""
    if (path / MANIFEST).is_file():
        return [path]
    if (path / "dvc.yaml").is_file():
        return find_releases(path / "release")
    marks = [mark for name in (MANIFEST, CROISSANT) for mark in path.rglob(name)]
    visible = (mark for mark in marks if not any(p.startswith(".") for p in mark.relative_to(path).parts))
    if not (found := sorted({mark.parent for mark in visible})):
        if archives := sorted(path.glob("*.zip")):
            raise InputError(
                f"{path}: no release folder here. Name one of its archives, such as {archives[-1]}."
            )
        raise InputError(
            f"{path}: no data release here. Name a folder with a {MANIFEST}, or run `dvc repro`."
        )
    return found


def problems(release: Path) -> list[str]:
    """One line for each changed, missing or extra file."""
    manifest, _ = read_manifest(release)
    present = {path.relative_to(release).as_posix() for path in release.rglob("*") if path.is_file()} - {
        MANIFEST,
        *CLUTTER,
    }
    found = []
    for name in sorted(present | manifest.files.keys()):
        if name not in manifest.files:
            found.append(f"{release / name}: extra")
        elif name not in present:
            found.append(f"{release / name}: missing")
        elif sha256(release / name) != manifest.files[name].sha256:
            found.append(f"{release / name}: changed")
    return found


def require_intact(release: Path) -> str:
    """The id of a release that matches its manifest."""
    if found := problems(release):
        raise InputError(f"The release is damaged ({'; '.join(found)}). {REPAIR}")
    return read_manifest(release)[1]
