"""Makes and builds workspaces, and runs single stages."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from dialoom.core.packages import require_own_packages
from dialoom.loading import Place


def run(stage: str, /, **options: Any) -> None:
    """Run one stage, or another subcommand, without DVC. `options` are the command's.

    >>> dialoom.run("import-pairs", pairs="chats.csv", out="pairs")
    """
    Workspace(".").run(stage, **options)


def init(folder: Place, **sources: Any) -> Workspace:
    """Make a workspace: on the bundled sample, or on `sources`, which are the options of `dialoom init`.

    >>> dialoom.init("mine", dialogs="dialogs/", graph=["labels.nt", "facts.nt"])
    """
    run("init", folder=folder, **sources)
    return Workspace(folder)


@dataclass(init=False)
class Workspace:
    """A folder that `init` made."""

    folder: Path

    def __init__(self, folder: Place = ".") -> None:
        require_own_packages()
        self.folder = Path(folder).expanduser().absolute()

    def build(self, *stages: str) -> Self:
        """Run what is out of date, as `dvc repro` does: everything, or `stages` and those before them."""
        from pipeline.execution.running import build_workspace

        build_workspace(self.folder, *stages)
        return self

    def run(self, stage: str, /, **options: Any) -> None:
        """Run one stage here, without DVC. Meanwhile this is the process's working folder."""
        from pipeline.execution.running import run_stage

        run_stage(stage, self.folder, **options)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __truediv__(self, inner: Place) -> Path:
        return self.folder / inner
