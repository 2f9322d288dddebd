from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialoom.core.errors import InputError
from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from kg.sources.lines import Imported
    from kg.sources.settings import GraphSettings
    from pipeline.workspace.params import Params


@subcommand
def run(
    graph: Annotated[
        list[Path] | None, typer.Option(help="RDF, tables, archives or folders. Default: inputs.graph.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="URL of a SPARQL endpoint to read.")] = None,
    dialogs: Annotated[
        Path, typer.Option(help="Imported dialogs, whose catalogue the facts and an endpoint are about.")
    ] = layout.DIALOGS,
    domain: Annotated[Path | None, typer.Option(help="Domain file, for an endpoint.")] = None,
    overrides: Annotated[Path | None, typer.Option(help="Overrides file, for an endpoint.")] = None,
    out: Out = layout.GRAPH,
    params: ParamsFile = None,
    facts: Annotated[
        list[Path] | None, typer.Option(help="Tables of facts, keyed by item id. Default: inputs.facts.")
    ] = None,
) -> None:
    """Read a graph's files or a SPARQL endpoint, and facts about the items, into Parquet tables.

    Example: dialoom import-graph --graph mappingbased_objects_en.ttl.bz2 labels_en.ttl.bz2 --out graph
    """
    from kg.sources.dumps import import_dumps
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import progress
    from pipeline.execution.outputs import stage_output
    from pipeline.workspace.params import Params

    given = Params(params)
    files, tables, settings = _sources(given, graph, facts, endpoint)
    if settings.urls:
        from pipeline.workspace.downloads import fetch_all

        files += fetch_all(settings.urls)
    with stage_output(out, "import-graph", settings, sources=files + tables) as folder:
        figures = _read_facts(tables, folder, settings, dialogs)
        counts: list[int] = []
        with dask_scheduler(given, "Reading the graph"), progress("Read", " triples") as on_progress:

            def on_triples(count: int) -> None:
                counts.append(count)
                on_progress(sum(counts), None)

            # A cluster's workers cannot call back into this process.
            imported = import_dumps(files, folder, settings, None if given.scheduler else on_triples)
        if settings.endpoint:
            imported.append(_read_endpoint(folder, settings, given, dialogs, domain, overrides))
        if not any(source.tally.kept for source in imported) and (imported or not figures):
            raise _no_triples(imported, graph[0] if graph else given.inputs.graph)
        _report(folder, imported, figures)


def describe(params: Params) -> list[str]:
    """What the start of each file holds. Nothing is downloaded or asked."""
    from dialoom.core.files import list_files
    from kg.sources.cells import column_kinds
    from kg.sources.dumps import preview
    from kg.sources.facts import read_cells

    files, tables, settings = _sources(params)
    lines = [f"{url}: downloaded once, by import-graph" for url in settings.urls]
    if settings.endpoint:
        lines.append(f"{settings.endpoint}: SPARQL endpoint, not contacted by this check")
    found = preview(files, settings)
    if found and not lines and not any(source.syntax for source in found):
        raise _no_triples(found, params.inputs.graph)
    for source in found:
        line = f"{source.name}: {source.syntax or 'no graph, passed over'}{source.note and ': '}{source.note}"
        if source.tally.kept:
            line += f"; {source.tally.kept:,} triples and {source.tally.bad:,} bad lines at its start"
        lines.append(line)
    if tables:
        lines.append(
            _columns_line(column_kinds(read_cells(list_files(tables), settings)[0], settings.fact_columns))
        )
    return lines or ["no graph: the catalogue's extra columns are the only facts"]


def _sources(
    params: Params,
    graph: list[Path] | None = None,
    facts: list[Path] | None = None,
    endpoint: str | None = None,
) -> tuple[list[Path], list[Path], GraphSettings]:
    """The graph's files, the tables of facts, and the settings. A graph given here replaces the parameters' own."""
    from dialoom.core.files import walk
    from dialoom.core.yaml_files import validate
    from kg.sources.settings import GraphSettings
    from pipeline.workspace.params import Inputs

    def files(given: list[Path] | None, name: str) -> list[Path]:
        place = getattr(params.inputs, name)
        # Either input may be missing, but a path that the user wrote must be right.
        if not given and (place.exists() or place != getattr(Inputs(), name)):
            given = [params.data(name)]
        return sorted((file for path in given or () for file in walk(path)), key=lambda file: file.parts)

    settings = params.section("import_graph", GraphSettings)
    if graph or endpoint:
        values = {**settings.model_dump(exclude_unset=True), "urls": {}, "endpoint": endpoint}
        settings = validate(GraphSettings, values, Path("command line"))
    return [] if endpoint and not graph else files(graph, "graph"), files(facts, "facts"), settings


def _read_facts(tables: list[Path], folder: Path, settings: GraphSettings, dialogs: Path) -> dict[str, int]:
    """Write the tables' cells. The figures, which count the catalogue's too, are empty if there are no facts."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from dialoom.core.files import list_files
    from dialoom.core.tables import rows_table
    from kg.sources.cells import column_kinds
    from kg.sources.facts import read_cells, with_catalogue, write_cells
    from pipeline.execution.console import say

    cells, damage = read_cells(list_files(tables), settings)
    if damage:
        say(f"Rows of facts skipped: {len(damage):,}. The first is {damage[0]}.")
    if len(cells):
        from corpus.dialogs.redacting import redact_facts

        batches = (list(zip(*batch.to_pydict().values(), strict=True)) for batch in cells.to_batches())
        cells = pa.concat_tables(rows_table(redact_facts(batch), cells.schema) for batch in batches)
    write_cells(cells, settings, folder)
    usable = with_catalogue(cells, dialogs)
    if not len(usable):
        return {}
    say(_columns_line(column_kinds(usable, settings.fact_columns)) + ".")
    items, given = pc.unique(usable["item_id"]), pc.unique(cells["item_id"])
    if unknown := sorted(given.filter(pc.invert(pc.is_in(given, items))).to_pylist()):
        say(
            f"The facts of {len(unknown):,} ids that the catalogue lacks, such as {unknown[0]}, are not used."
        )
    return {
        "items_with_facts": len(items),
        "facts_of_unknown_items": len(unknown),
        "bad_rows_of_facts": len(damage),
    }


def _columns_line(kinds: dict[str, str]) -> str:
    return "Columns of facts: " + ", ".join(f"{column} ({kind})" for column, kind in kinds.items())


def _read_endpoint(
    folder: Path,
    settings: GraphSettings,
    params: Params,
    dialogs: Path,
    domain: Path | None,
    overrides: Path | None,
) -> Imported:
    import pyarrow.parquet as pq

    from dialoom.core.tables import written_by
    from kg.linking.domain import load_domain
    from kg.linking.overrides import load_overrides
    from kg.sources.endpoint import import_endpoint
    from pipeline.execution.console import progress

    catalogue = pq.read_table(written_by("import-dialogs", dialogs / "catalogue.parquet"))
    knowledge = load_domain(params.config_file("domain", domain))
    chosen = [iri for iri in load_overrides(params.config_file("overrides", overrides)).values() if iri]
    with progress("Asking the endpoint", " queries") as on_progress:
        return import_endpoint(
            catalogue, knowledge, folder, settings, layout.ENDPOINT_CACHE, chosen, on_progress
        )


def _report(folder: Path, imported: list[Imported], figures: dict[str, int]) -> None:
    """Write the metrics, and say what was skipped."""
    from kg.sources.dumps import drop_examples
    from kg.sources.lines import BLANK_NODE
    from pipeline.execution.console import say
    from pipeline.execution.outputs import write_metrics

    kept = sum(source.tally.kept for source in imported)
    dropped: Counter[str] = Counter()
    for source in imported:
        dropped += source.tally.dropped
        if not source.syntax:
            say(f"{source.name}: no graph, passed over{source.note and ': '}{source.note or '.'}")
        elif source.note:
            say(f"{source.name}: {source.note}.")
        elif source.tally.bad:
            say(
                f"{source.name}: bad lines skipped: {source.tally.bad:,}. See drop_examples.json in the output."
            )
    if dropped[BLANK_NODE]:
        say(
            f"{dropped[BLANK_NODE]:,} triples with a blank node were left out. Give those nodes IRIs to keep them."
        )
    sources = sum(source.syntax is not None for source in imported)
    write_metrics(
        folder, kept + dropped.total(), kept, dropped, drop_examples(imported), sources=sources, **figures
    )
    say(f"Imported {kept:,} triples.")


def _no_triples(imported: list[Imported], place: Path) -> InputError:
    if not imported:
        return InputError(
            f"{place}: no graph is here, and there are no facts. Put a graph's files here or a table of facts in "
            "inputs.facts, give the catalogue columns such as genre, or set import_graph.endpoint."
        )
    if explained := next((source for source in imported if source.note), None):
        return InputError(f"{explained.name}: no triples found: {explained.note}")
    names = ", ".join(source.name for source in imported[:3])
    return InputError(
        f"{names}: no triples found. Give RDF, a table of head, relation and tail, or a JSON graph."
    )
