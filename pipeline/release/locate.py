"""Finds the release that stands in for a stage's output, as in a workspace made by `init --release`."""

from pathlib import Path

from pipeline.stages.table import BRANCHES


def release_in_place_of(artifact: Path) -> Path | None:
    """The workspace's release with the tables of `artifact`, if that is there and `artifact` is not."""
    release = next(branch.freeze.out for branch in BRANCHES.values() if artifact in branch.freeze.reads)
    return release if release.exists() and not artifact.exists() else None
