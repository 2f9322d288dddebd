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
    recommender: Annotated[Path, typer.Option(help="Trained recommender.")] = layout.RECOMMENDER,
    out: Out = layout.RESPONDER,
    params: ParamsFile = None,
) -> None:
    """Train KBRD's Transformer, which writes the replies around the recommender's items.

    Example: dialoom train-responder --release release/knowledge --out models/responder
    """
    from pipeline.execution.outputs import write_metrics
    from pipeline.execution.training import training_stage
    from pipeline.workspace.params import Params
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
