from pathlib import Path
from typing import Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout


@subcommand
def run(
    graph: Annotated[Path, typer.Option(help="Output of import-graph.")] = layout.GRAPH,
    dialogs: Annotated[Path, typer.Option(help="Output of import-dialogs.")] = layout.DIALOGS,
    links: Annotated[Path, typer.Option(help="Output of link-entities.")] = layout.LINKS,
    out: Out = layout.ADJACENCY,
    params: ParamsFile = None,
) -> None:
    """Build the relation-typed subgraph around the catalogue and the mentioned entities.

    Example: dialoom build-adjacency --graph graph --dialogs dialogs --links links --out adjacency
    """
    import pyarrow.parquet as pq

    from dialoom.core.tables import written_by
    from kg.adjacency.build import build_adjacency
    from kg.adjacency.settings import AdjacencySettings
    from kg.iri import unmatched
    from kg.sources.store import TripleStore
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    given = Params(params)
    settings = given.section("build_adjacency", AdjacencySettings)
    store = TripleStore(graph)
    catalogue = pq.read_table(written_by("import-dialogs", dialogs / "catalogue.parquet"))
    item_links = pq.read_table(written_by("link-entities", links / "item_links.parquet"))
    mentions = pq.read_table(links / "mentions.parquet")
    mentioned = mentions["iri"].drop_null().unique().to_pylist()

    with (
        stage_output(out, "build-adjacency", settings, reads=[dialogs, graph, links]) as folder,
        dask_scheduler(given, "Searching the graph"),
    ):
        adjacency, drops = build_adjacency(store, catalogue, item_links, mentioned, settings)
        adjacency.save(folder)
        sizes = {name: len(getattr(adjacency, name)) for name in ("entities", "relations", "edges")}
        kept = sizes["edges"] // (2 if settings.inverse_edges else 1)
        write_metrics(folder, kept + drops.counts.total(), kept, drops.counts, drops.examples, **sizes)
    say("Built " + ", ".join(f"{size:,} {name}" for name, size in sizes.items()) + ".")
    if unused := unmatched([*settings.include, *settings.backward], adjacency.relations["iri"].to_pylist()):
        say(f"No edge has the predicate {', '.join(unused)}. Check the spelling in build_adjacency.")
