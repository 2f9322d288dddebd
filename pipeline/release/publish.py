"""Copies releases to a folder or fsspec URL, under their version."""

import hashlib
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from fsspec import AbstractFileSystem

from corpus.errors import InputError
from pipeline.outputs import sha256
from pipeline.release.fetch import file_system
from pipeline.release.manifest import MANIFEST, read_manifest
from pipeline.release.verify import require_intact


def publish(releases: Sequence[Path], destination: str, archive: bool = False) -> list[str]:
    """Write DESTINATION/VERSION/NAME/, or DESTINATION/VERSION.zip, and return those places.

    Publishing the same content again only fills in what is missing. Other content is refused before any write.
    """
    versions: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    places = []
    for release in releases:
        require_intact(release)
        manifest, _ = read_manifest(release)
        # The manifest goes last, so that a copy that stopped midway is no release.
        versions[manifest.version] |= {
            f"{manifest.name}/{name}": release / name for name in [*manifest.files, MANIFEST]
        }
        places.append(f"{manifest.version}.zip" if archive else f"{manifest.version}/{manifest.name}")

    system, root = file_system(destination)
    with TemporaryDirectory() as scratch:
        files: dict[str, Path] = {}
        for version, members in versions.items():
            if archive:
                files[f"{root}/{version}.zip"] = _zip(members, Path(scratch, f"{version}.zip"))
            else:
                files |= {f"{root}/{version}/{name}": path for name, path in members.items()}
        present = {found for place in places for found in system.find(f"{root}/{place}")}
        for found in sorted(present):
            if found not in files or _remote_sha256(system, found) != sha256(files[found]):
                raise InputError(
                    f"{found}: this version is already published with other content. "
                    "Raise release.version in params.yaml and run `dvc repro`."
                )
        for target, path in files.items():
            if target not in present:
                _put(system, path, target, f"{root}/.{uuid4().hex}.partial")
    return [f"{destination.rstrip('/')}/{place}" for place in dict.fromkeys(places)]


def _zip(members: Mapping[str, Path], path: Path) -> Path:
    """Stored, undated and in one order, so that the same release gives the same archive."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in sorted(members.items()):
            entry = zipfile.ZipInfo(name)
            entry.file_size, entry.external_attr = member.stat().st_size, 0o644 << 16
            with member.open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)
    return path


def _remote_sha256(system: AbstractFileSystem, path: str) -> str:
    digest = hashlib.sha256()
    with system.open(path, "rb") as file:
        while block := file.read(2**22):
            digest.update(block)
    return digest.hexdigest()


def _put(system: AbstractFileSystem, path: Path, target: str, draft: str) -> None:
    system.makedirs(target.rpartition("/")[0], exist_ok=True)
    system.put_file(str(path), draft)
    system.mv(draft, target)
