from pathlib import Path
from typing import Annotated

import typer

from dialoom.core.errors import InputError
from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    release: Annotated[
        Path, typer.Option(help="Knowledge release with test dialogs.")
    ] = layout.KNOWLEDGE_RELEASE,
    recommender: Annotated[Path, typer.Option(help="Recommender folder.")] = layout.RECOMMENDER,
    responder: Annotated[Path, typer.Option(help="Responder folder.")] = layout.RESPONDER,
    replies: Annotated[bool, typer.Option(help="Also score the responder's replies.")] = True,
    out: Out = layout.KBRD_EVALUATION,
    params: ParamsFile = None,
) -> None:
    """Score KBRD's recommendations and replies on the test dialogs, beside baselines.

    Example: dialoom evaluate kbrd --no-replies --out reports/recommender-only
    """
    import pyarrow.parquet as pq

    from dialoom.core.provenance import METRICS
    from pipeline.execution.console import progress, say
    from pipeline.execution.outputs import stage_output, write_json
    from pipeline.release.manifest import require_intact
    from pipeline.workspace.params import Params
    from train.recommender.evaluation import (
        RANKS_FILE,
        baselines,
        headline,
        rank_all,
        require_known_items,
        scored_cases,
        summarise,
    )
    from train.recommender.recommender import Recommender
    from train.recommender.settings import KbrdEvaluationSettings
    from train.responder.evaluation import evaluate_replies
    from train.responder.responder import Responder
    from train.turns import read_dialogs

    settings = Params(params).section("evaluate_kbrd", KbrdEvaluationSettings)
    content_id = require_intact(release)
    for trained in [recommender, responder] if replies else [recommender]:
        _require_trained_on(content_id, trained, release)
    dialogs = read_dialogs(release)
    test = [dialog for dialog in dialogs if dialog.split == "test"]
    training = [dialog for dialog in dialogs if dialog.split != "test"]
    if not test:
        say(
            f"{release} has no test dialogs, so nothing is scored. Hold some out under import_dialogs in params.yaml."
        )
    with stage_output(out, "evaluate-kbrd", settings) as folder:
        with progress("recommendations", "ranker") as on_progress:
            bot = Responder.load(responder) if replies and test else None
            # Unless another recommender is given, the responder has a copy of this one.
            is_shared = bot and _content(recommender) == _content(bot.recommender.folder)
            model = bot.recommender if bot and is_shared else Recommender.load(recommender)
            rankers = {"model": model, **baselines(model.catalogue, training)}
            require_known_items(test, model.catalogue)
            cases = scored_cases(test)
            ranks = rank_all(rankers, model.catalogue, cases, on_progress)
        pq.write_table(ranks, folder / RANKS_FILE, compression="zstd")
        ranking = summarise(ranks, cases, settings)
        say(headline(ranking, "model"))
        with progress("replies", "reply") as on_progress:
            figures, samples = (
                evaluate_replies(bot, test, settings.generated, settings.samples, settings.seed, on_progress)
                if bot
                else ({}, [])
            )
        write_json(folder / METRICS, {"recommendation": ranking, "replies": figures})
        write_json(folder / "samples.json", samples)


def _content(model: Path) -> str:
    from dialoom.core.provenance import content_hash
    from dialoom.core.writing import files_within

    return content_hash(model, files_within(model))


def _require_trained_on(content_id: str, model: Path, release: Path) -> None:
    from pipeline.execution.outputs import read_json
    from pipeline.execution.training import TRAINED_ON

    if (model / TRAINED_ON).is_file() and read_json(model / TRAINED_ON)["release"] != content_id:
        raise InputError(
            f"{model}: trained on another release than {release}, so it may have learnt these test dialogs. "
            "Give that release with --release, or run `dvc repro` to train on this one."
        )
