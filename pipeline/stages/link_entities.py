from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipeline.execution.subcommand import Out, ParamsFile, subcommand
from pipeline.workspace import layout

if TYPE_CHECKING:
    import pyarrow as pa

    from kg.linking.build import Links
    from kg.linking.domain import Domain
    from kg.linking.lexicon import Correction
    from pipeline.workspace.params import Params

FOUND_DOMAIN = "domain.yaml"
# `check` links the catalogue itself if the inputs are no larger, which takes some seconds.
MAX_CHECKED_BYTES = 20_000_000


@subcommand
def run(
    dialogs: Annotated[Path, typer.Option(help="Output of import-dialogs.")] = layout.DIALOGS,
    graph: Annotated[Path, typer.Option(help="Output of import-graph.")] = layout.GRAPH,
    domain: Annotated[
        Path | None, typer.Option(help="Domain file. What it leaves out is found from the graph.")
    ] = None,
    overrides: Annotated[Path | None, typer.Option(help="CSV of item_id,iri rows that win.")] = None,
    out: Out = layout.LINKS,
    params: ParamsFile = None,
    corrections: Annotated[
        Path | None, typer.Option(help="CSV of text,words,item_id,iri rows that correct mentions.")
    ] = None,
) -> None:
    """Link the catalogue, and the titles, people, genres and other names in the dialogs, to the graph.

    Example: dialoom link-entities --dialogs dialogs --graph graph --overrides fixes.csv --out links
    """
    import pyarrow.parquet as pq

    from dialoom.core.tables import written_by
    from kg.linking.build import build_links
    from kg.linking.domain import read_domain
    from kg.linking.lexicon import UNKNOWN_KIND
    from kg.linking.mentions import link_messages
    from kg.linking.overrides import load_corrections, load_overrides
    from kg.linking.settings import LinkSettings
    from kg.linking.threads import meanwhile
    from kg.sources.facts import open_graph
    from kg.sources.store import write_triples
    from pipeline.execution.cluster import dask_scheduler
    from pipeline.execution.console import say
    from pipeline.execution.outputs import stage_output
    from pipeline.workspace.params import Params

    parameters = Params(params)
    settings = parameters.section("link_entities", LinkSettings)
    messages = pq.read_table(written_by("import-dialogs", dialogs / "messages.parquet"))
    catalogue, store = pq.read_table(dialogs / "catalogue.parquet"), open_graph(graph, dialogs)
    annotated = dialogs / "annotations.parquet"
    annotations = pq.read_table(annotated) if annotated.exists() else None
    item_ids = set(catalogue["item_id"].to_pylist())
    given = read_domain(parameters.config_file("domain", domain))
    decided = load_overrides(parameters.config_file("overrides", overrides), item_ids)
    corrected = load_corrections(parameters.config_file("corrections", corrections), item_ids)
    corrected = _redacted(corrected, item_ids) if corrected else []
    with (
        stage_output(out, "link-entities", settings, reads=[dialogs, graph]) as folder,
        dask_scheduler(parameters, "Linking"),
    ):
        links = build_links(
            catalogue,
            messages,
            store,
            given,
            overrides=decided,
            corrections=corrected,
            annotations=annotations,
            settings=settings,
        )

        def save_tables() -> None:
            links.linker.lexicon.save(folder)
            write_triples(links.facts, folder / "facts.parquet")

        with meanwhile(save_tables):
            mentions = link_messages(links.linker, links.corpus, links.annotated)
        with meanwhile(lambda: pq.write_table(mentions, folder / "mentions.parquet", compression="zstd")):
            (folder / FOUND_DOMAIN).write_text(links.domain.as_yaml(), "utf-8", newline="\n")
            notices = _write_metrics(folder, links, messages, mentions, len(decided))
        strangers = store.without_facts(filter(None, decided.values()))
    for notice in notices:
        say(notice)
    if strangers:
        say(
            f"The graph has no facts about {len(strangers):,} of the overrides' IRIs, such as {strangers[0]}. "
            "Check their spelling."
        )
    for correction in links.linker.lexicon.corrections:
        if correction.is_name and correction.kind == UNKNOWN_KIND:
            say(f"A correction names {correction.iri}, to which no item is related. Check its spelling.")
    named_kinds = links.linker.lexicon.tables["names"]["kind"].unique().to_pylist()
    for group in given.groups:
        if group.kind not in named_kinds:
            say(
                f"The graph gives the items no {group.kind}. Check that group's predicates in the domain file."
            )


def _redacted(corrections: list[Correction], item_ids: set[str]) -> list[Correction]:
    """The linker keeps their texts, and the messages that they must match are redacted too, but for their marks."""
    from corpus.text.personal import redact
    from kg.linking.marks import MarkFinder

    finder, redacted = MarkFinder(item_ids), []
    for correction in corrections:
        text = correction.text
        edges = [0, *(edge for mark in finder.find(text) for edge in (mark.start, mark.end)), len(text)]
        pieces = [text[start:end] for start, end in pairwise(edges)]
        pieces[::2] = redact(pieces[::2])
        redacted.append(correction._replace(text="".join(pieces)))
    return redacted


def _write_metrics(
    folder: Path, links: Links, messages: pa.Table, mentions: pa.Table, overrides: int
) -> list[str]:
    """Returns what to tell the user."""
    import pyarrow.compute as pc

    from dialoom.core.tables import value_counts
    from kg.linking.mentions import count_unknown_marks
    from pipeline.execution.outputs import write_metrics

    lexicon = links.linker.lexicon
    statuses = value_counts(lexicon.tables["item_links"]["status"])
    typed = value_counts(mentions["kind"].filter(pc.invert(mentions["marked"])))
    unknown, items = count_unknown_marks(links.linker, links.corpus), statuses.total()
    write_metrics(
        folder,
        items,
        items,
        language=lexicon.language.code,
        items={status: statuses[status] for status in ("linked", "ambiguous", "absent")},
        overrides=overrides,
        corrections=len(lexicon.corrections),
        messages=len(messages),
        marked_mentions=len(mentions) - typed.total(),
        unknown_marks=unknown,
        typed_mentions=dict(sorted(typed.items())),
        mention_sources=dict(sorted(value_counts(mentions["source"]).items())),
    )
    notices = [
        f"Linked {items - statuses['absent']:,} of {items:,} items "
        f"({statuses['ambiguous']:,} ambiguous) and {typed.total():,} typed mentions."
    ]
    if unknown:
        notices.append(
            f"{unknown:,} marks such as @123 name no catalogue item and stay text. Add the items to link them."
        )
    return notices


def describe(params: Params) -> list[str]:
    """What the user's files hold, and what is found from the graph."""
    from kg.linking.domain import read_domain
    from kg.linking.overrides import load_corrections, load_overrides

    given = read_domain(params.config_file("domain", None))
    overrides = load_overrides(params.config_file("overrides", None))
    corrections = load_corrections(params.config_file("corrections", None))
    lines = [f"overrides: {len(overrides)} items", f"corrections: {len(corrections)} mentions"]
    if _inputs_are_small(params):
        return [*_try_linking(params, given, overrides), *lines]
    found = layout.LINKS / FOUND_DOMAIN
    if found.exists():
        return [*(f"domain, as last found: {line}" for line in read_domain(found).summary()), *lines]
    return [
        f"domain: link-entities will find what the domain file leaves out, and write it to {found}",
        *lines,
    ]


def _inputs_are_small(params: Params) -> bool:
    from corpus.dialogs.records import DialogSettings
    from kg.sources.settings import GraphSettings

    graph = params.section("import_graph", GraphSettings)
    if graph.endpoint or graph.urls or params.section("import_dialogs", DialogSettings).urls:
        return False
    files = _input_files(params, "dialogs", "graph", "facts")
    return sum(file.stat().st_size for file in files) <= MAX_CHECKED_BYTES


def _input_files(params: Params, *names: str) -> list[Path]:
    from dialoom.core.files import walk

    return [file for folder in map(params.data, names) if folder.exists() for file in walk(folder)]


def _try_linking(params: Params, given: Domain, overrides: dict[str, str | None]) -> list[str]:
    """Imports the dialogs and the graph into a temporary folder, and links the catalogue."""
    from contextlib import redirect_stderr
    from io import StringIO
    from tempfile import TemporaryDirectory

    import pyarrow.parquet as pq

    from kg.linking.build import find_domain
    from kg.linking.settings import LinkSettings
    from kg.sources.facts import open_graph
    from pipeline.stages import import_dialogs, import_graph

    with TemporaryDirectory() as scratch, redirect_stderr(StringIO()):
        dialogs, graph = Path(scratch, "dialogs"), Path(scratch, "graph")
        import_dialogs.run(out=dialogs, params=params.path)
        import_graph.run(dialogs=dialogs, out=graph, params=params.path)
        catalogue, messages = (
            pq.read_table(dialogs / f"{name}.parquet") for name in ("catalogue", "messages")
        )
        settings = params.section("link_entities", LinkSettings)
        links, domain = find_domain(
            catalogue, messages, open_graph(graph, dialogs), given, overrides, settings
        )
    if not _input_files(params, "graph"):
        return [f"domain: {line}" for line in domain.kinds()]
    linked = f"{len(links) - links['iri'].null_count:,} of {len(links):,} items are in the graph"
    return [f"domain: {line}" for line in (linked, *domain.summary())]
