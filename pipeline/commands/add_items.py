from pathlib import Path
from typing import Annotated

import typer

from dialoom.core.errors import InputError
from pipeline.execution.subcommand import ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    items: Annotated[
        Path, typer.Argument(help="A catalogue: item_id, title, and a column for each kind of fact.")
    ],
    model: Annotated[
        Path | None, typer.Option(help="A recommender or a responder. Default: both of the workspace's.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Leave --model as it is, and write a copy here.")] = None,
    params: ParamsFile = None,
) -> None:
    """Add items to trained models, without retraining. Items that a model has are passed over.

    Example: dialoom add-items new_films.csv
    """
    from corpus.dialogs.records import DialogSettings
    from pipeline.execution.console import say
    from pipeline.workspace.params import Params
    from train.recommender.new_items import add_items

    if out and not model:
        raise InputError("--out takes one model's copy. Name that model with --model.")
    files = Params(params).section("import_dialogs", DialogSettings).files
    trained = [folder for folder in (layout.RECOMMENDER, layout.RESPONDER) if folder.exists()]
    for folder in [model] if model else trained or [layout.RECOMMENDER]:
        say(f"{out or folder}: {len(add_items(folder, items, out, files)):,} new items.")
    if not out:
        say("`dvc repro` trains these models anew. To keep the items then, put them into the catalogue too.")
