from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    mined: Annotated[Path, typer.Option(help="Folder that mine-profiles wrote.")] = layout.MINED,
    vectors: Annotated[Path, typer.Option(help="Folder that embed-words wrote.")] = layout.VECTORS,
    out: Out = layout.POSITIONS,
    params: ParamsFile = None,
) -> None:
    """Label where the profile value stands in the response of each mined triple.

    Example: dialoom label-positions --mined artifacts/mined --vectors artifacts/vectors --out positions
    """
    from corpus.profiles.positions import label_positions, unaided_accuracy
    from corpus.profiles.settings import PositionSettings
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    config = Params(params)
    settings = config.section("label_positions", PositionSettings)
    with (
        stage_output(out, "label-positions", settings, reads=[mined, vectors]) as folder,
        dask_scheduler(config, "Labelling"),
    ):
        counts = label_positions(mined, vectors, settings, folder)
        dropped = {reason: count for reason, count in counts.items() if count and reason != "sure"}
        write_metrics(
            folder, counts.total(), counts["sure"], dropped, unaided_accuracy=unaided_accuracy(mined, vectors)
        )
    say(f"Labelled {counts.total():,} triples into {out}; {sum(dropped.values()):,} are marked doubtful.")
