from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialoom.core.errors import InputError
from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from kg.sources.dumps import Imported
    from kg.sources.settings import GraphSettings
    from pipeline.workspace.params import Params


@subcommand
def run(
    graph: Annotated[
        list[Path] | None, typer.Option(help="RDF files, archives or folders. Default: inputs.graph.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="URL of a SPARQL endpoint to read.")] = None,
    dialogs: Annotated[
        Path, typer.Option(help="Imported dialogs, whose catalogue an endpoint is asked about.")
    ] = layout.DIALOGS,
    domain: Annotated[Path | None, typer.Option(help="Domain file, for an endpoint.")] = None,
    overrides: Annotated[Path | None, typer.Option(help="Overrides file, for an endpoint.")] = None,
    out: Out = layout.GRAPH,
    params: ParamsFile = None,
) -> None:
    """Read RDF dumps or a SPARQL endpoint into a Parquet table of triples.

    Example: dialoom import-graph --graph mappingbased_objects_en.ttl.bz2 labels_en.ttl.bz2 --out graph
    """
    from kg.sources.dumps import import_dumps
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import progress
    from pipeline.execution.outputs import stage_output
    from pipeline.workspace.downloads import fetch_all
    from pipeline.workspace.params import Params

    given = Params(params)
    files, settings = _sources(given, graph, endpoint)
    files += fetch_all(settings.urls)
    with stage_output(out, "import-graph", settings, sources=files) as folder:
        counts: list[int] = []
        with dask_scheduler(given, "Reading the graph"), progress("Read", " triples") as on_progress:

            def on_triples(count: int) -> None:
                counts.append(count)
                on_progress(sum(counts), None)

            # A cluster's workers cannot call back into this process.
            imported = import_dumps(files, folder, settings, None if given.scheduler else on_triples)
        if settings.endpoint:
            imported.append(_read_endpoint(folder, settings, given, dialogs, domain, overrides))
        _report(folder, imported)


def describe(params: Params) -> list[str]:
    """What the start of each file holds. Nothing is downloaded or asked."""
    from kg.sources.dumps import preview

    files, settings = _sources(params)
    lines = [f"{url}: downloaded once, by import-graph" for url in settings.urls]
    if settings.endpoint:
        lines.append(f"{settings.endpoint}: SPARQL endpoint, not contacted by this check")
    found = [source for file in files for source in preview(file, settings)]
    if not lines and not any(source.syntax for source in found):
        raise _no_triples(found)
    for source in found:
        line = f"{source.name}: {source.syntax or 'not RDF, passed over'}"
        if source.tally.kept:
            line += f"; {source.tally.kept:,} triples and {source.tally.bad:,} bad lines at its start"
        lines.append(line)
    return lines


def _sources(
    params: Params, paths: list[Path] | None = None, endpoint: str | None = None
) -> tuple[list[Path], GraphSettings]:
    """The local files and the settings. Sources given here take the place of all those in the parameters."""
    from dialoom.core.files import walk
    from dialoom.core.yaml_files import validate
    from kg.sources.settings import GraphSettings

    settings = params.section("import_graph", GraphSettings)
    is_remote = settings.urls or settings.endpoint
    if paths or endpoint:
        values = {**settings.model_dump(), "urls": {}, "endpoint": endpoint}
        settings, is_remote = validate(GraphSettings, values, Path("command line")), endpoint
    elif params.data("graph").exists() or not is_remote:
        paths = [params.data("graph")]
    files = sorted(file for path in paths or () for file in walk(path))
    if paths and not files and not is_remote:
        raise InputError(f"{paths[0]}: no files here. Add RDF dumps, or set import_graph.endpoint.")
    return files, settings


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


def _report(folder: Path, imported: list[Imported]) -> None:
    """Write the metrics, and say what was skipped."""
    from kg.sources.dumps import drop_examples
    from kg.sources.lines import BLANK_NODE
    from pipeline.execution.console import say
    from pipeline.execution.outputs import write_metrics

    kept = sum(source.tally.kept for source in imported)
    if not kept:
        raise _no_triples(imported)
    dropped: Counter[str] = Counter()
    for source in imported:
        dropped += source.tally.dropped
        if not source.syntax:
            say(f"{source.name}: not RDF, passed over.")
        elif source.tally.bad:
            say(
                f"{source.name}: bad lines skipped: {source.tally.bad:,}. See drop_examples.json in the output."
            )
    if dropped[BLANK_NODE]:
        say(
            f"{dropped[BLANK_NODE]:,} triples with a blank node were left out. Give those nodes IRIs to keep them."
        )
    sources = sum(source.syntax is not None for source in imported)
    write_metrics(folder, kept + dropped.total(), kept, dropped, drop_examples(imported), sources=sources)
    say(f"Imported {kept:,} triples.")


def _no_triples(imported: list[Imported]) -> InputError:
    names = ", ".join(source.name for source in imported[:3]) or "The graph"
    return InputError(f"{names}: no triples found. Give N-Triples, N-Quads, Turtle, RDF/XML or JSON-LD.")
