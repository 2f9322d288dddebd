"""Opens releases wherever `publish` put them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import fsspec
from fsspec.implementations.local import LocalFileSystem

from dialoom.core.errors import InputError
from dialoom.core.files import list_files
from pipeline.release.manifest import find_releases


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
