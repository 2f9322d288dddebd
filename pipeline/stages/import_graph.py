from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline import workspace
from pipeline.options import Out, ParamsFile

if TYPE_CHECKING:
    from kg.sources.dumps import Imported
    from kg.sources.settings import GraphSettings
    from pipeline.params import Params


def run(
    sources: Annotated[
        list[Path] | None, typer.Argument(help="RDF files, archives or folders. Default: inputs.graph.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="URL of a SPARQL endpoint to read.")] = None,
    dialogs: Annotated[
        Path, typer.Option(help="Imported dialogs, whose catalogue an endpoint is asked about.")
    ] = workspace.DIALOGS,
    domain: Annotated[Path | None, typer.Option(help="Domain file, for an endpoint.")] = None,
    overrides: Annotated[Path | None, typer.Option(help="Overrides file, for an endpoint.")] = None,
    out: Out = workspace.GRAPH,
    params: ParamsFile = None,
) -> None:
    """Read RDF dumps or a SPARQL endpoint into a Parquet table of triples.

    Example: dialoom import-graph mappingbased_objects_en.ttl.bz2 labels_en.ttl.bz2 --out graph
    """
    from corpus.yaml_files import validate
    from kg.sources.dumps import import_dumps
    from kg.sources.settings import GraphSettings
    from pipeline.cluster import dask_scheduler
    from pipeline.console import progress
    from pipeline.outputs import stage_output
    from pipeline.params import Params

    given = Params(params)
    settings = given.section("import_graph", GraphSettings)
    if sources or endpoint:
        # Sources on the command line take the place of all those in the parameters.
        values = settings.model_dump() | {"urls": {}, "endpoint": endpoint}
        settings = validate(GraphSettings, values, Path("command line"))
    files = _files(sources or ([] if endpoint else [given.inputs.graph]), settings)
    if settings.urls:
        from pipeline.downloads import fetch_all

        files += fetch_all(settings.urls)

    with stage_output(out, "import-graph", settings, sources=files) as folder:
        with dask_scheduler(given, "Reading files"), progress("Triples", "triples") as on_progress:
            counts: list[int] = []

            def on_triples(count: int) -> None:
                counts.append(count)
                on_progress(sum(counts), None)

            # A cluster's workers cannot call back into this process.
            imported = import_dumps(files, folder, settings, None if given.scheduler else on_triples)
        if settings.endpoint:
            imported.append(_import_endpoint(folder, settings, given, dialogs, domain, overrides))
        _report(folder, imported)


def describe(params: "Params") -> list[str]:
    from kg.sources.dumps import preview
    from kg.sources.settings import GraphSettings

    settings = params.section("import_graph", GraphSettings)
    lines = [f"{url}: to be downloaded once" for url in settings.urls]
    if settings.endpoint:
        lines.append(f"{settings.endpoint}: SPARQL endpoint, not contacted by this check")
    found = [item for file in _files([params.inputs.graph], settings) for item in preview(file, settings)]
    if not lines and not any(item.syntax for item in found):
        raise _no_triples(found)
    for item in found:
        counts = f", {item.tally.kept:,} triples and {item.tally.bad:,} bad lines at its start"
        lines.append(
            f"{item.name}: {item.syntax or 'not RDF, passed over'}{counts if item.tally.kept else ''}"
        )
    return lines


def _files(sources: list[Path], settings: "GraphSettings") -> list[Path]:
    from kg.errors import GraphError
    from pipeline.outputs import visible_files

    files = [file for source in sources if source.exists() for file in visible_files(source)]
    if not (settings.urls or settings.endpoint) or len(sources) > 1:
        for source in sources:
            if not source.exists():
                raise GraphError(f"{source}: no such file or folder. Name RDF dumps, or use --endpoint.")
        if not files:
            raise GraphError(f"{sources[0]}: no files here. Add RDF dumps, or set import_graph.endpoint.")
    return files


def _import_endpoint(
    folder: Path,
    settings: "GraphSettings",
    params: "Params",
    dialogs: Path,
    domain: Path | None,
    overrides: Path | None,
) -> "Imported":
    import pyarrow.parquet as pq

    from kg.errors import GraphError
    from kg.sources.dumps import Imported
    from kg.sources.endpoint import import_endpoint
    from pipeline.console import progress
    from pipeline.domain_file import load_domain

    path = dialogs / "catalogue.parquet"
    if not path.exists():
        raise GraphError(
            f"{path}: not found. An endpoint is asked about the catalogue: run `dialoom import-dialogs`."
        )
    catalogue = pq.read_table(path)
    chosen: list[str] = []
    with progress("Asking the endpoint", "queries") as on_progress:
        tally = import_endpoint(
            catalogue,
            load_domain(params, domain),
            folder,
            settings,
            workspace.ENDPOINT_CACHE,
            chosen,
            on_progress,
        )
    return Imported(str(settings.endpoint), "SPARQL", tally)


def _no_triples(imported: list["Imported"]) -> Exception:
    from kg.errors import GraphError

    names = ", ".join(item.name for item in imported[:3]) or "the graph"
    return GraphError(f"{names}: no triples found. Give N-Triples, N-Quads, Turtle, RDF/XML or JSON-LD.")


def _report(folder: Path, imported: list["Imported"]) -> None:
    from collections import Counter

    from kg.sources.lines import EXAMPLES
    from pipeline.console import say
    from pipeline.outputs import write_metrics

    kept = sum(item.tally.kept for item in imported)
    if not kept:
        raise _no_triples(imported)
    dropped: Counter[str] = Counter()
    examples: dict[str, list[str]] = {}
    for item in imported:
        dropped += item.tally.dropped
        for reason, found in item.tally.examples.items():
            lines = [
                Path(item.name).name + (f", line {line}" if line else "") + f": {text}"
                for line, text in found
            ]
            examples[reason] = (examples.get(reason, []) + lines)[:EXAMPLES]
        if not item.syntax:
            say(f"{item.name}: not RDF, passed over.")
        elif item.tally.bad:
            say(f"{item.name}: skipped {item.tally.bad:,} bad lines. See drop_examples.json in the output.")
    read = sum(item.syntax is not None for item in imported)
    write_metrics(folder, kept + dropped.total(), kept, dropped, examples, sources=read)
    say(f"Imported {kept:,} triples.")
