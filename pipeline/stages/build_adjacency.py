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
    """Build the subgraph around the catalogue and the mentioned entities, and the items' facets.

    Example: dialoom build-adjacency --graph graph --dialogs dialogs --links links --out adjacency
    """
    import pyarrow.parquet as pq

    from dialoom.core.tables import written_by
    from kg.adjacency.build import build_adjacency
    from kg.adjacency.facets import describe_items
    from kg.adjacency.graph import FACET_FILES, AdjacencySettings
    from kg.iri import unmatched
    from kg.sources.store import TripleStore
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    given = Params(params)
    settings = given.section("build_adjacency", AdjacencySettings)
    if settings.label_language is None:
        settings = settings.model_copy(update={"label_language": _linker_language(links)})
    catalogue = pq.read_table(written_by("import-dialogs", dialogs / "catalogue.parquet"))
    item_links = pq.read_table(written_by("link-entities", links / "item_links.parquet"))
    facts = [path for path in [links / "facts.parquet"] if path.exists() and pq.read_metadata(path).num_rows]
    store = TripleStore(graph if graph.exists() or not facts else None, *facts)
    mentions = pq.read_table(links / "mentions.parquet", columns=["iri"])
    mentioned = mentions["iri"].drop_null().unique().to_pylist()

    with (
        stage_output(out, "build-adjacency", settings, reads=[dialogs, graph, links]) as folder,
        dask_scheduler(given, "Searching the graph"),
    ):
        adjacency, drops = build_adjacency(store, catalogue, item_links, mentioned, settings)
        adjacency.save(folder)
        facets, details = describe_items(store, catalogue, item_links, settings)
        for name, table in zip(FACET_FILES, (facets, details), strict=True):
            pq.write_table(table, folder / name, compression="zstd")
        sizes = {name: len(getattr(adjacency, name)) for name in ("entities", "relations", "edges")}
        sizes["facets"] = len(facets)
        kept = sizes["edges"] // (2 if settings.inverse_edges else 1)
        write_metrics(folder, kept + drops.counts.total(), kept, drops.counts, drops.examples, **sizes)
    say("Built " + ", ".join(f"{size:,} {name}" for name, size in sizes.items()) + ".")
    if unused := unmatched([*settings.include, *settings.backward], adjacency.relations["iri"].to_pylist()):
        say(f"No edge has the predicate {', '.join(unused)}. Check the spelling in build_adjacency.")


def _linker_language(links: Path) -> str:
    from dialoom.core.yaml_files import read_yaml

    found = read_yaml(links / "domain.yaml") if (links / "domain.yaml").exists() else None
    return (found or {}).get("language") or "en"
