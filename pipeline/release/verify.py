"""Checks a release's files against its manifest."""

from pathlib import Path

from dialoom.core.errors import InputError
from dialoom.core.writing import CLUTTER
from pipeline.execution.outputs import sha256
from pipeline.release.manifest import MANIFEST, REPAIR, read_manifest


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
