from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    from pipeline.workspace.params import Params


@subcommand
def run(
    dialogs: Annotated[Path, typer.Option(help="Output of import-dialogs.")] = layout.DIALOGS,
    graph: Annotated[Path, typer.Option(help="Output of import-graph.")] = layout.GRAPH,
    domain: Annotated[
        Path | None, typer.Option(help="Domain file. Default: the workspace's, else films.")
    ] = None,
    overrides: Annotated[Path | None, typer.Option(help="CSV of item_id,iri rows that win.")] = None,
    out: Out = layout.LINKS,
    params: ParamsFile = None,
) -> None:
    """Link the catalogue, and the people, genres, studios and titles in the dialogs, to the graph.

    Example: dialoom link-entities --dialogs dialogs --graph graph --overrides fixes.csv --out links
    """
    import pyarrow.parquet as pq

    from dialoom.core.tables import written_by
    from kg.linking.build import build_linker, count_unknown_marks, link_messages
    from kg.linking.domain import load_domain
    from kg.linking.overrides import load_overrides
    from kg.linking.settings import LinkSettings
    from kg.sources.store import TripleStore
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output, write_metrics
    from pipeline.workspace.params import Params

    parameters = Params(params)
    settings = parameters.section("link_entities", LinkSettings)
    messages = pq.read_table(written_by("import-dialogs", dialogs / "messages.parquet"))
    catalogue, store = pq.read_table(dialogs / "catalogue.parquet"), TripleStore(graph)
    knowledge = load_domain(parameters.config_file("domain", domain))
    decided = load_overrides(
        parameters.config_file("overrides", overrides), set(catalogue["item_id"].to_pylist())
    )
    with (
        stage_output(out, "link-entities", settings, reads=[dialogs, graph]) as folder,
        dask_scheduler(parameters, "Linking", python_bound=True),
    ):
        linker = build_linker(catalogue, messages, store, knowledge, decided, settings)
        strangers = store.without_facts(filter(None, decided.values()))
        mentions = link_messages(linker, messages)
        linker.lexicon.save(folder)
        pq.write_table(mentions, folder / "mentions.parquet", compression="zstd")
        unknown = count_unknown_marks(linker, messages)
        statuses = Counter(linker.lexicon.tables["item_links"]["status"].to_pylist())
        marked = mentions["marked"].to_pylist()
        typed = Counter(
            kind for kind, mark in zip(mentions["kind"].to_pylist(), marked, strict=True) if not mark
        )
        write_metrics(
            folder,
            len(catalogue),
            len(catalogue),
            items={status: statuses[status] for status in ("linked", "ambiguous", "absent")},
            overrides=len(decided),
            messages=len(messages),
            marked_mentions=sum(marked),
            unknown_marks=unknown,
            typed_mentions=dict(sorted(typed.items())),
        )
    say(
        f"Linked {len(catalogue) - statuses['absent']:,} of {len(catalogue):,} items "
        f"({statuses['ambiguous']:,} ambiguous) and {typed.total():,} typed mentions."
    )
    if strangers:
        say(
            f"The graph has no facts about {len(strangers):,} of the overrides' IRIs, such as {strangers[0]}. "
            "Check their spelling."
        )
    named_kinds = linker.lexicon.tables["names"]["kind"].unique().to_pylist()
    for group in knowledge.groups:
        if group.kind not in named_kinds:
            say(
                f"The graph gives the items no {group.kind}. Check that group's predicates in the domain file."
            )
    if unknown:
        say(
            f"{unknown:,} marks such as @123 name no catalogue item and stay text. Add the items to link them."
        )


def describe(params: Params) -> list[str]:
    """What the domain and overrides files hold."""
    from kg.linking.domain import load_domain
    from kg.linking.overrides import load_overrides

    domain = load_domain(params.config_file("domain", None))
    kinds = sorted({*domain.aliases, *(group.kind for group in domain.groups)})
    return [
        f"domain: {len(domain.items.types)} item types; links titles, {', '.join(kinds) or 'and nothing else'}",
        f"overrides: {len(load_overrides(params.config_file('overrides', None)))} items",
    ]
