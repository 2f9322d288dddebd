from pathlib import Path
from typing import Annotated

import typer

from pipeline import workspace
from pipeline.options import Out, ParamsFile
from pipeline.subcommand import subcommand


@subcommand
def run(
    release: Annotated[
        Path, typer.Option(help="Knowledge release to learn from.")
    ] = workspace.KNOWLEDGE_RELEASE,
    out: Out = workspace.RECOMMENDER,
    params: ParamsFile = None,
) -> None:
    """Train KBRD's recommender on a release's dialogs and graph.

    Example: dialoom train-recommender --release release/knowledge --out models/recommender
    """
    from pipeline.outputs import write_metrics
    from pipeline.params import Params
    from pipeline.training import training_stage
    from train.recommender.settings import RecommenderSettings
    from train.recommender.training import train_recommender

    settings = Params(params).section("train_recommender", RecommenderSettings)
    with training_stage(out, "train-recommender", settings, release) as (folder, training_run):
        write_metrics(folder, **train_recommender(release, folder, settings, training_run))
