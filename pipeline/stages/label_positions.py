from pathlib import Path
from typing import Annotated

import typer

from pipeline import workspace
from pipeline.options import Out, ParamsFile
from pipeline.subcommand import subcommand


@subcommand
def run(
    mined: Annotated[Path, typer.Option(help="Folder that mine-profiles wrote.")] = workspace.MINED,
    vectors: Annotated[Path, typer.Option(help="Folder that embed-words wrote.")] = workspace.VECTORS,
    out: Out = workspace.POSITIONS,
    params: ParamsFile = None,
) -> None:
    """Label where the profile value stands in the response of each mined triple.

    Example: dialoom label-positions --mined artifacts/mined --vectors artifacts/vectors --out positions
    """
    from corpus.profiles.positions import label_positions
    from corpus.profiles.settings import PositionSettings
    from pipeline.cluster import dask_scheduler
    from pipeline.console import say
    from pipeline.outputs import stage_output, write_metrics
    from pipeline.params import Params

    config = Params(params)
    settings = config.section("label_positions", PositionSettings)
    with (
        stage_output(out, "label-positions", settings, reads=[mined, vectors]) as folder,
        dask_scheduler(config, "Labelling"),
    ):
        counts = label_positions(mined, vectors, settings, folder)
        dropped = {reason: count for reason, count in counts.items() if count and reason != "sure"}
        write_metrics(folder, counts.total(), counts["sure"], dropped)
    say(f"Labelled {counts.total():,} triples into {out}; {sum(dropped.values()):,} are marked doubtful.")
