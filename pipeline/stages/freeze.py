from pathlib import Path
from typing import Annotated, Literal

import typer

from pipeline.execution.subcommand import ParamsFile, subcommand


@subcommand
def run(
    branch: Annotated[
        Literal["knowledge", "profiles"] | None, typer.Argument(help="Default: each branch that is built.")
    ] = None,
    stage_folders: Annotated[
        list[Path] | None,
        typer.Option("--from", help="A stage's output; repeat for each. Default: the workspace's."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Folder to write. Default: release/BRANCH.")] = None,
    params: ParamsFile = None,
) -> None:
    """Freeze a branch's tables into a data release, with a manifest, a card and Croissant metadata.

    Example: dialoom freeze knowledge
    """
    from dialoom.core.errors import InputError
    from pipeline.execution.console import say
    from pipeline.release.build import freeze
    from pipeline.release.manifest import Credits, ReleaseSettings
    from pipeline.stages.table import BRANCHES
    from pipeline.workspace.params import Params

    if not branch and (stage_folders or out):
        raise InputError("--from and --out are for one release. Name its branch: knowledge or profiles.")
    built = [name for name, stages in BRANCHES.items() if stages.data[-1].out.exists()]
    values = Params(params)
    for name in [branch] if branch else built or BRANCHES:
        stage = BRANCHES[name].freeze
        settings, credits = values.section("release", ReleaseSettings), values.section(stage.section, Credits)
        needed = [data.name for data in BRANCHES[name].data]
        folders, judged = stage_folders or stage.reads, values.config_file(stage.inputs[0], None)
        manifest = freeze(name, folders, out or stage.out, settings, credits, needed, judged)
        say(f"Froze {len(manifest.tables)} tables into {out or stage.out}, version {manifest.version}.")
