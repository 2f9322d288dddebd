"""Files that an earlier stage must have written."""

from pathlib import Path

from corpus.errors import InputError


def written_by(stage: str, path: Path) -> Path:
    """`path`, or an error that names the stage to run."""
    if not path.is_file():
        raise InputError(f"{path}: not found. Run `dialoom {stage}` first.")
    return path
