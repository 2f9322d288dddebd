"""Builds a linker from a graph, a catalogue and dialogs, and links every message with it."""

from collections.abc import Mapping
from itertools import chain, pairwise

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.errors import InputError
from kg.languages.english import ENGLISH
from kg.languages.language import MARK
from kg.linking.catalogue import link_catalogue
from kg.linking.domain import Domain
from kg.linking.lexicon import FORMAT, MENTIONS, Lexicon
from kg.linking.linker import Linker, Mention
from kg.linking.names import gather_names
from kg.linking.priors import names_table
from kg.linking.settings import LinkSettings
from kg.linking.usage import Usage, partition_size
from kg.sources.store import TripleStore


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
    language = ENGLISH
    training = messages.filter(pc.field("split") == "train")["text"]
    usage = Usage(training, set(catalogue["item_id"].to_pylist()), language)
    item_links = link_catalogue(catalogue, store, domain, overrides or {}, settings, usage.marks)
    iris = dict(zip(item_links["item_id"].to_pylist(), item_links["iri"].to_pylist(), strict=True))
    if not any(iris.values()):
        raise InputError(
            f"None of the catalogue's {len(iris):,} items, such as {catalogue['title'][0].as_py()!r}, is in the "
            "graph. Check that the graph holds them and that the domain file's types and predicates are the graph's."
        )
    names = gather_names(catalogue, iris, usage.marks, store, domain, language)
    config = {
        "format": FORMAT,
        "min_confidence": settings.min_confidence,
        "misspellings": settings.misspellings,
        "nouns": sorted(map(language.fold_name, domain.nouns)),
        "wishes": sorted(map(language.fold_name, domain.wishes)),
    }
    return Linker(Lexicon(item_links, names_table(names, usage), usage.words_table(domain), config))


def link_messages(linker: Linker, messages: pa.Table) -> pa.Table:
    """The MENTIONS of a table in which each dialog's messages are adjacent and count from position 0."""
    starts, size = [0], partition_size(len(messages))
    for start in _dialog_starts(messages):
        if start - starts[-1] >= size:
            starts.append(start)
    # One node for all the tasks, so that a cluster's worker receives and unpacks the linker once.
    shared = dask.delayed(linker, pure=False)
    columns = messages.select(["dialog_id", "position", "text"])
    tasks = [
        dask.delayed(_link_partition, pure=False)(shared, columns.take(np.arange(start, end)))
        for start, end in pairwise([*starts, len(messages)])
    ]
    return pa.concat_tables(dask.compute(*tasks)).combine_chunks()


def count_unknown_marks(linker: Linker, messages: pa.Table) -> int:
    texts = messages["text"].filter(pc.match_substring(messages["text"], MARK))
    return sum(map(linker.marks.count_unknown, texts.to_pylist()))


def _link_partition(linker: Linker, messages: pa.Table) -> pa.Table:
    texts = messages["text"].to_numpy().tolist()
    counts: list[int] = []
    cells: list[object] = []  # flat, as the garbage collector would walk a list of tuples again and again
    for start, end in pairwise([*_dialog_starts(messages), len(messages)]):
        linked = linker.link_dialog(texts[start:end])
        counts += map(len, linked)
        cells += chain.from_iterable(chain.from_iterable(linked))
    places = messages.select(["dialog_id", "position"]).take(np.repeat(np.arange(len(texts)), counts))
    width = len(Mention._fields)
    return pa.table([*places.columns, *(cells[at::width] for at in range(width))], schema=MENTIONS)


def _dialog_starts(messages: pa.Table) -> list[int]:
    return np.flatnonzero(messages["position"].to_numpy() == 0).tolist()
