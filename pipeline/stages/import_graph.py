from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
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
    from pipeline.execution.outputs import stage_output
    from pipeline.stages.graph_inputs import choose_sources, read_endpoint, read_files, report
    from pipeline.workspace.downloads import fetch_all
    from pipeline.workspace.params import Params

    given = Params(params)
    files, settings = choose_sources(given, graph, endpoint)
    files += fetch_all(settings.urls)
    with stage_output(out, "import-graph", settings, sources=files) as folder:
        imported = read_files(files, folder, settings, given)
        if settings.endpoint:
            imported.append(read_endpoint(folder, settings, given, dialogs, domain, overrides))
        report(folder, imported)


def describe(params: Params) -> list[str]:
    """What the start of each file holds. Nothing is downloaded or asked."""
    from dialoom.core.archives import unpack
    from kg.sources.dumps import preview
    from pipeline.stages.graph_inputs import choose_sources, no_triples

    files, settings = choose_sources(params)
    lines = [f"{url}: downloaded once, by import-graph" for url in settings.urls]
    if settings.endpoint:
        lines.append(f"{settings.endpoint}: SPARQL endpoint, not contacted by this check")
    found = [item for file in files for item in preview(file, settings, unpack)]
    if not lines and not any(item.syntax for item in found):
        raise no_triples(found)
    for item in found:
        line = f"{item.name}: {item.syntax or 'not RDF, passed over'}"
        if item.tally.kept:
            line += f"; {item.tally.kept:,} triples and {item.tally.bad:,} bad lines at its start"
        lines.append(line)
    return lines
