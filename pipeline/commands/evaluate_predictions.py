from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    predictions: Annotated[Path, typer.Argument(help='JSON Lines: {"id": CASE, "items": [ITEM_ID, ...]}.')],
    release: Annotated[
        Path, typer.Option(help="The release that the cases are from.")
    ] = layout.KNOWLEDGE_RELEASE,
    out: Out = Path("reports/predictions"),
    params: ParamsFile = None,
) -> None:
    """Score another system's answers to `evaluate cases`, as `evaluate kbrd` scores ours.

    Example: dialoom evaluate predictions mine.jsonl --out reports/mine
    """
    import pyarrow.parquet as pq

    from dialoom.core.provenance import METRICS
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_json
    from pipeline.release.manifest import require_intact
    from pipeline.workspace.params import Params
    from train.recommender.catalogue import Catalogue
    from train.recommender.comparison import rank_predictions, read_predictions
    from train.recommender.evaluation import RANKS_FILE, headline, scored_cases, summarise
    from train.recommender.settings import KbrdEvaluationSettings
    from train.turns import read_dialogs

    settings = Params(params).section("evaluate_kbrd", KbrdEvaluationSettings)
    require_intact(release)
    cases = scored_cases([dialog for dialog in read_dialogs(release) if dialog.split == "test"])
    lists = read_predictions(predictions)
    ranks = rank_predictions(lists, Catalogue.load(release, graph=False), cases, "predictions")
    figures = summarise(ranks, cases, settings)
    shortest = min(map(len, lists.values()), default=0)
    with stage_output(out, "evaluate-kbrd", settings) as folder:
        pq.write_table(ranks, folder / RANKS_FILE, compression="zstd")
        write_json(folder / METRICS, {"recommendation": figures, "shortest_list": shortest})
    say(
        f"{headline(figures, 'predictions')} The shortest list has {shortest} items. All figures: {out / METRICS}"
    )
