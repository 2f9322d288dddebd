from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    release: Annotated[
        Path, typer.Option(help="Knowledge release to learn from.")
    ] = layout.KNOWLEDGE_RELEASE,
    out: Out = layout.RECOMMENDER,
    params: ParamsFile = None,
) -> None:
    """Train KBRD's recommender on a release's dialogs and graph.

    Example: dialoom train-recommender --release release/knowledge --out models/recommender
    """
    from pipeline.execution.outputs import write_metrics
    from pipeline.execution.training import training_stage
    from pipeline.workspace.params import Params
    from train.recommender.settings import RecommenderSettings
    from train.recommender.training import train_recommender

    settings = Params(params).section("train_recommender", RecommenderSettings)
    with training_stage(out, "train-recommender", settings, release) as (folder, training_run):
        write_metrics(folder, **train_recommender(release, folder, settings, training_run))
