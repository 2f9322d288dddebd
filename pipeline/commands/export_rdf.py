from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import subcommand
from pipeline.workspace import layout


@subcommand
def run(
    out: Annotated[Path, typer.Argument(help="File to write: .nt for N-Triples, .ttl for Turtle.")],
    adjacency: Annotated[
        Path | None, typer.Option(help="Adjacency, or a release that has one. Default: the workspace's.")
    ] = None,
) -> None:
    """Write the subgraph, its labels and the item map as RDF.

    Example: dialoom export-rdf subgraph.ttl --adjacency release/knowledge
    """
    import pyoxigraph as ox

    from dialoom.core.writing import replacing_file
    from kg.adjacency.export import rdf_format, to_rdf
    from kg.adjacency.graph import Adjacency
    from kg.iri import PREFIXES
    from pipeline.execution.console import say
    from pipeline.stages.table import release_in_place_of

    syntax = rdf_format(out)
    graph = to_rdf(Adjacency.load(adjacency or release_in_place_of(layout.ADJACENCY) or layout.ADJACENCY))
    with replacing_file(out) as draft:
        ox.serialize(graph, draft, syntax, prefixes=PREFIXES)
    say(f"Wrote {len(graph):,} triples to {out}.")
