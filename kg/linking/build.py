"""Builds a linker from a graph, a catalogue and dialogs, and links every message with it."""

from collections.abc import Mapping
from itertools import groupby

import dask
import pyarrow as pa
import pyarrow.compute as pc

from kg.errors import GraphError
from kg.linking.catalogue import link_catalogue
from kg.linking.domain import Domain
from kg.linking.lexicon import FORMAT, Lexicon
from kg.linking.linker import Linker
from kg.linking.names import gather_names
from kg.linking.schemas import MENTIONS, rows_table
from kg.linking.settings import LinkSettings
from kg.linking.usage import Usage
from kg.linking.words import fold_name
from kg.sources.store import TripleStore

PARTITION_MESSAGES = 50_000


def build_linker(
    catalogue: pa.Table,
    messages: pa.Table,
    store: TripleStore,
    domain: Domain,
    overrides: Mapping[str, str | None] | None = None,
    settings: LinkSettings | None = None,
) -> Linker:
    """Only the messages of the training split are learnt from."""
    settings = settings or LinkSettings()
    item_links = link_catalogue(catalogue, store, domain, overrides or {}, settings)
    iris = dict(zip(item_links["item_id"].to_pylist(), item_links["iri"].to_pylist(), strict=True))
    if not any(iris.values()):
        raise GraphError(
            f"None of the catalogue's {len(iris):,} items, such as {catalogue['title'][0].as_py()!r}, is in the "
            "graph. Check that the graph holds them and that the domain file's types and predicates are the graph's."
        )
    usage = Usage(messages.filter(pc.field("split") == "train")["text"].to_pylist(), set(iris))
    names = gather_names(catalogue, iris, usage.marks, store, domain)
    config = {
        "format": FORMAT,
        "min_confidence": settings.min_confidence,
        "misspellings": settings.misspellings,
        "nouns": sorted(map(fold_name, domain.nouns)),
        "wishes": sorted(map(fold_name, domain.wishes)),
    }
    return Linker(Lexicon(item_links, usage.names_table(names), usage.words_table(domain), config))


def link_messages(linker: Linker, messages: pa.Table) -> pa.Table:
    """The MENTIONS of a table in which each dialog's messages are adjacent and in order."""
    starts = [0]
    for start in pc.indices_nonzero(pc.equal(messages["position"], 0)).to_pylist():
        if start - starts[-1] >= PARTITION_MESSAGES:
            starts.append(start)
    shared = dask.delayed(
        linker, name="linker-" + dask.base.tokenize(linker.lexicon.tables, linker.lexicon.config)
    )
    columns = messages.select(["dialog_id", "position", "text"])
    tasks = [
        dask.delayed(_link_partition, pure=False)(shared, columns[start:end])
        for start, end in zip(starts, [*starts[1:], len(messages)], strict=True)
    ]
    return pa.concat_tables(dask.compute(*tasks)).combine_chunks()


def _link_partition(linker: Linker, messages: pa.Table) -> pa.Table:
    rows = []
    columns = (column.to_pylist() for column in messages.columns)
    for dialog_id, group in groupby(zip(*columns, strict=True), lambda message: message[0]):
        _, positions, texts = zip(*group, strict=True)
        for position, mentions in zip(positions, linker.link_dialog(texts), strict=True):
            for mention in mentions:
                rows.append((dialog_id, position, *mention))
    return rows_table(rows, MENTIONS)
