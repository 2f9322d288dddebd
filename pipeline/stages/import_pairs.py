from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from dialoom.core.formats import Source
    from pipeline.workspace.params import Params

ROWS_TO_CHECK = 1000


@subcommand
def run(
    pairs: Annotated[
        list[Path] | None, typer.Option(help="Files, archives or folders. Default: inputs.pairs.")
    ] = None,
    out: Out = layout.PAIRS,
    params: ParamsFile = None,
) -> None:
    """Read, clean, segment and split Chinese post and response pairs.

    Example: dialoom import-pairs --pairs chats.csv more-chats/ --out artifacts/pairs
    """
    from corpus.formats.sources import damage_notice
    from corpus.pairs.importing import import_pairs
    from corpus.pairs.reading import find_pair_sources
    from corpus.pairs.schema import PairSettings
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    given = Params(params)
    settings = given.section("import_pairs", PairSettings)
    paths = pairs or [given.data("pairs")]
    sources = find_pair_sources(paths, settings)
    # The record goes into the release, and a blocked word may be somebody's name.
    recorded = settings.model_copy(update={"blocked_words": ("*",) * len(settings.blocked_words)})
    with stage_output(out, "import-pairs", recorded, sources=paths) as folder:
        with dask_scheduler(given, "Importing pairs", python_bound=True):
            summary = import_pairs(sources, folder, settings)
        write_metrics(
            folder,
            summary.rows_in,
            summary.rows_out,
            summary.dropped,
            summary.examples,
            removed=summary.removed,
            splits=summary.splits,
            near_copies=summary.near_copies,
        )
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in summary.dropped.most_common())
    if "malformed" in summary.dropped:
        say(damage_notice(summary.dropped["malformed"], summary.examples["malformed"]))
    say(f"Kept {summary.rows_out:,} of {summary.rows_in:,} pairs. Dropped: {dropped or 'none'}.")


def describe(params: Params) -> list[str]:
    """Each source's format, from its first rows."""
    from itertools import islice

    from corpus.formats.sources import describe_sources
    from corpus.pairs.reading import find_pair_sources, read_pairs
    from corpus.pairs.schema import PairSettings

    def summarise(source: Source[Any]) -> str:
        count = len(list(islice(read_pairs(source), ROWS_TO_CHECK)))
        source.records.require_mostly_whole(count + len(source.records.damage))
        return f"{count:,} pairs{' or more' if count == ROWS_TO_CHECK else ''}"

    settings = params.section("import_pairs", PairSettings)
    return describe_sources(find_pair_sources([params.data("pairs")], settings), summarise)
