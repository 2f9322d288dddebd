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
    recommender: Annotated[Path, typer.Option(help="Trained recommender.")] = workspace.RECOMMENDER,
    out: Out = workspace.RESPONDER,
    params: ParamsFile = None,
) -> None:
    """Train KBRD's Transformer, which writes the replies around the recommender's items.

    Example: dialoom train-responder --release release/knowledge --out models/responder
    """
    from pipeline.outputs import write_metrics
    from pipeline.params import Params
    from pipeline.training import training_stage
    from train.loop import best_epoch
    from train.recommender.recommender import Recommender
    from train.responder.settings import ResponderSettings
    from train.responder.training import train_responder
    from train.turns import read_dialogs

    settings = Params(params).section("train_responder", ResponderSettings)
    with training_stage(out, "train-responder", settings, release, builds_on=[recommender]) as (
        folder,
        training,
    ):
        responder, counts = train_responder(
            read_dialogs(release), Recommender.load(recommender), settings, training
        )
        responder.save(folder)
        turns, replies, curve = counts.pop("turns"), counts.pop("replies"), training.curves["train"]
        kept = curve[best_epoch(curve, maximise=False) - 1]
        write_metrics(folder, turns, replies, {"no_words": turns - replies}, None, **counts, **kept)
