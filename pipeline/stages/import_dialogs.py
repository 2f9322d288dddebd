from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from dialoom.core.formats import Source
    from pipeline.workspace.params import Params

ROWS_CHECKED = 200
EXAMPLES_KEPT = 5


@subcommand
def run(
    dialogs: Annotated[
        list[Path] | None,
        typer.Option(help="Files, folders or archives of dialogs and a catalogue. Default: the workspace's."),
    ] = None,
    out: Out = layout.DIALOGS,
    params: ParamsFile = None,
) -> None:
    """Read ReDial, or your own dialogs and catalogue, into Parquet tables with splits.

    Example: dialoom import-dialogs --dialogs talks.jsonl catalogue.csv --out dialogs
    """
    from corpus.dialogs.importer import import_dialogs
    from corpus.dialogs.records import DialogSettings
    from corpus.formats.sources import damage_notice
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    parameters = Params(params)
    settings = parameters.section("import_dialogs", DialogSettings)
    paths = dialogs or [parameters.data("dialogs")]
    if settings.urls and not dialogs:
        from pipeline.workspace.downloads import fetch_all  # slow to import

        paths += fetch_all(settings.urls)
    corpus = import_dialogs(paths, settings)
    splits = corpus.messages.group_by("split").aggregate([("dialog_id", "count_distinct")]).sort_by("split")
    sizes = {row["split"]: row["dialog_id_count_distinct"] for row in splits.to_pylist()}
    dropped = {reason: len(places) for reason, places in corpus.dropped.items()}
    with stage_output(out, "import-dialogs", settings, sources=paths) as folder:
        corpus.save(folder)
        write_metrics(
            folder,
            len(corpus.messages) + sum(dropped.values()),
            len(corpus.messages),
            dropped,
            {reason: places[:EXAMPLES_KEPT] for reason, places in corpus.dropped.items()},
            dialogs=sizes,
            copies=corpus.copies,
            redacted=corpus.redacted,
            items=len(corpus.catalogue),
            opinions=len(corpus.opinions),
            annotations=len(corpus.annotations),
            unknown_annotations=corpus.unknown_annotations,
            item_facts=len(corpus.item_facts),
        )
    if "malformed" in dropped:
        say(damage_notice(dropped["malformed"], corpus.dropped["malformed"]))
    if corpus.unknown_annotations:
        say(f"Left out {corpus.unknown_annotations:,} annotations that name no item of the catalogue.")
    by_split = ", ".join(f"{size:,} {split}" for split, size in sizes.items())
    say(
        f"Imported {sum(sizes.values()):,} dialogs ({by_split}), {len(corpus.messages):,} messages "
        f"and {len(corpus.catalogue):,} items."
    )


def describe(params: Params) -> list[str]:
    """What the first rows of each input hold."""
    from corpus.dialogs.records import DialogSettings, find_dialog_sources, read_dialogs
    from corpus.formats.sources import describe_sources
    from dialoom.core.errors import InputError
    from dialoom.core.files import list_files

    folder, settings = params.data("dialogs"), params.section("import_dialogs", DialogSettings)
    if settings.urls:
        lines = [f"{url}: to be downloaded" for url in settings.urls]
        return lines + [f"{file}: to be read with the downloads" for file in list_files([folder])]
    titles_found = []

    def count_messages(source: Source[Any]) -> str:
        dialogs = list(islice(read_dialogs(source, settings), ROWS_CHECKED))
        titles_found.append(any(dialog.extras.titles or dialog.extras.names_titles for dialog in dialogs))
        return f"the first {len(dialogs)} dialogs have {sum(len(dialog.messages) for dialog in dialogs)} messages"

    def count_years(source: Source[Any]) -> str:
        items = list(islice(source.read(), ROWS_CHECKED))
        titles_found.append(bool(items))
        return f"{sum(item.year is not None for item in items)} of the first {len(items)} items have a year"

    dialogs, catalogues = find_dialog_sources([folder], settings)
    lines = describe_sources(dialogs, count_messages) + describe_sources(catalogues, count_years)
    if not any(titles_found):
        raise InputError(f"{folder}: found no catalogue. Add a CSV file of item_id,title,year rows.")
    return lines
