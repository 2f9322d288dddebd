"""Copies releases to a folder or fsspec URL, under their version, and opens them there."""

import hashlib
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from uuid import uuid4

import fsspec
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from dialoom.core.errors import InputError
from dialoom.core.files import list_files
from dialoom.core.writing import CLUTTER, require_outside_releases
from pipeline.execution.outputs import sha256
from pipeline.release.manifest import MANIFEST, find_releases, read_manifest, require_intact
from pipeline.workspace import layout

UNIX = 3  # in a zip entry, which otherwise names the system that wrote it


def file_system(location: str) -> tuple[fsspec.AbstractFileSystem, str]:
    try:
        return fsspec.url_to_fs(location)
    except (ValueError, ImportError) as error:
        raise InputError(f"{location}: {error}") from None


@contextmanager
def opened_releases(location: str | Path) -> Iterator[list[Path]]:
    """The release folders at a path or fsspec URL. An archive or a remote copy lasts as long as the block."""
    with local_folder(location) as folder:
        yield find_releases(folder)


def as_given(message: str, folder: Path, location: str | Path) -> str:
    """The message with the user's own `location` in place of its temporary copy `folder`."""
    return message if folder == Path(location) else message.replace(str(folder), str(location))


@contextmanager
def local_folder(location: str | Path) -> Iterator[Path]:
    """The folder at `location`, or a temporary copy of the archive or remote folder there."""
    system, inner = file_system(str(location))
    if not system.exists(inner):
        raise InputError(f"{location}: not found. Check the path, or run `dvc repro` to make a release.")
    with TemporaryDirectory() as scratch:
        path = Path(inner if "://" in str(location) else location)
        if not isinstance(system, LocalFileSystem):
            path = Path(scratch, PurePosixPath(inner).name)
            system.get(inner, str(path), recursive=system.isdir(inner))
        if path.is_file():
            path = _unpack(path, Path(scratch, "unpacked", path.name))
        try:
            yield path
        except InputError as error:
            raise InputError(as_given(str(error), path, location)) from None


def _unpack(archive: Path, folder: Path) -> Path:
    for file in list_files([archive]):
        if file.member is None:
            raise InputError(f"{archive}: not a release folder or archive. Name one that `publish` wrote.")
        target = folder / file.member
        if not target.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{file}: this member's path leaves the archive. Get the release again.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with file.open_bytes() as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return folder


def publish(releases: Sequence[Path], destination: str, archive: bool = False) -> list[str]:
    """Write DESTINATION/VERSION/NAME/, or DESTINATION/VERSION.zip, and return those places.

    Publishing the same content again only fills in what is missing. Other content is refused before any write.
    """
    versions: defaultdict[str, dict[str, Path]] = defaultdict(dict)
    system, root = file_system(destination)
    if isinstance(system, LocalFileSystem):
        _require_apart(Path(root).resolve(), destination)
    places = []
    for release in releases:
        require_intact(release)
        manifest, _ = read_manifest(release)
        for place, published in _published_manifests(system, f"{root}/{manifest.version}", manifest.name):
            if published != (release / MANIFEST).read_bytes():
                raise _taken(place)
        # The manifest goes last, so that a copy that stopped midway is no release.
        versions[manifest.version] |= {
            f"{manifest.name}/{name}": release / name for name in [*manifest.files, MANIFEST]
        }
        places.append(f"{manifest.version}.zip" if archive else f"{manifest.version}/{manifest.name}")

    with TemporaryDirectory() as scratch:
        files: dict[str, Path] = {}
        for version, members in versions.items():
            if archive:
                files[f"{root}/{version}.zip"] = _zip(members, Path(scratch, f"{version}.zip"))
            else:
                files |= {f"{root}/{version}/{name}": path for name, path in members.items()}
        present = {found for place in places for found in system.find(f"{root}/{place}")}
        for found in sorted(found for found in present if found.rpartition("/")[2] not in CLUTTER):
            if found not in files or _remote_sha256(system, found) != sha256(files[found]):
                raise _taken(found)
        for target, path in files.items():
            if target not in present:
                _put(system, path, target, f"{root}/.{uuid4().hex}.partial")
    return [f"{destination.rstrip('/')}/{place}" for place in dict.fromkeys(places)]


def _require_apart(folder: Path, destination: str) -> None:
    """A copy in a workspace's release folder would pass for a second release of the workspace."""
    require_outside_releases(folder, destination)
    for place in (folder, *folder.parents):
        if place.name == layout.RELEASE.name and (place.parent / layout.DVC_YAML).exists():
            raise InputError(
                f"{destination}: lies inside the workspace's releases. Choose a place outside {place}."
            )


def _published_manifests(system: AbstractFileSystem, version: str, name: str) -> Iterator[tuple[str, bytes]]:
    """The place and manifest of a release in its version's folder and archive, which must not differ."""
    member = f"{name}/{MANIFEST}"
    if system.exists(f"{version}/{member}"):
        yield f"{version}/{name}", system.cat_file(f"{version}/{member}")
    if system.exists(place := f"{version}.zip"):
        with system.open(place, "rb") as file:
            if not zipfile.is_zipfile(file):
                raise _taken(place)
            if (packed := zipfile.Path(file, member)).exists():
                yield place, packed.read_bytes()


def _taken(place: str) -> InputError:
    return InputError(
        f"{place}: this version is already published with other content. "
        "Raise release.version in params.yaml and run `dvc repro`."
    )


def _zip(members: Mapping[str, Path], path: Path) -> Path:
    """Stored, undated and in one order, so that the same release gives the same archive."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in sorted(members.items()):
            entry = zipfile.ZipInfo(name)
            entry.file_size, entry.external_attr = member.stat().st_size, 0o644 << 16
            entry.create_system = UNIX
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
