"""Builds a linker from a graph, a catalogue and dialogs, and links every message with it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import item_iri
from kg.languages.choice import detect_language, language_for
from kg.languages.english import ENGLISH
from kg.languages.language import MARK, Language, key_of
from kg.linking.annotations import Annotated, Span, fit_titles, locate, with_typed_titles
from kg.linking.candidates import Search, find_candidates
from kg.linking.catalogue import link_catalogue, require_enough_links, weigh_by_facts
from kg.linking.domain import Domain, with_films
from kg.linking.find_groups import complete_groups, with_literal_names
from kg.linking.find_items import find_item_signs, is_film_graph
from kg.linking.lexicon import FORMAT, ITEM, MENTIONS, UNKNOWN_KIND, Correction, Lexicon
from kg.linking.linker import Linker, Mention
from kg.linking.names import Name, alias_names, corrected_names, gather_names
from kg.linking.priors import names_table, teach
from kg.linking.settings import LinkSettings
from kg.linking.usage import Usage, partition_size
from kg.sources.facts import merge_facts, stated_links
from kg.sources.store import TripleStore

LANGUAGE_SAMPLE = 5_000


class Links(NamedTuple):
    linker: Linker
    domain: Domain  # as given, with all that was found
    facts: pa.Table  # the items' facts as triples
    annotated: Annotated


def build_links(
    catalogue: pa.Table,
    messages: pa.Table,
    store: TripleStore,
    domain: Domain | None = None,
    *,
    overrides: Mapping[str, str | None] | None = None,
    corrections: Sequence[Correction] = (),
    annotations: pa.Table | None = None,
    settings: LinkSettings | None = None,
) -> Links:
    """Of the messages and annotations, only those of the training split are learnt from."""
    settings, domain = settings or LinkSettings(), domain or Domain()
    training = messages.filter(pc.field("split") == "train")
    language = _language(training["text"], domain)
    usage = Usage(training["text"], catalogue["item_id"].to_pylist(), language)
    marks = usage.marks.copy()
    if annotations:
        marks.update(
            annotations.filter(pc.field("dialog_id").isin(training["dialog_id"].unique()))[
                "item_id"
            ].to_pylist()
        )

    item_links, facts, domain = link_items(catalogue, store, domain, usage, marks, overrides or {}, settings)
    iris = _item_iris(item_links)
    names = gather_names(catalogue, iris, marks, store.plus(facts), domain, language)
    annotated = locate(annotations, messages, names, language) if annotations else {}
    corrections = _resolved(corrections, iris, names)
    if annotated:
        names = with_typed_titles(names, annotated, language)
    names += list(corrected_names(corrections, names, language))

    config = _config(settings, domain, language, corrections)
    lexicon = Lexicon(item_links, names_table(names, usage), usage.words_table(domain), config)
    if annotated:
        lexicon = fit_titles(lexicon, annotated)
    if corrections:
        lexicon = Lexicon(
            item_links,
            teach(lexicon.tables["names"], corrections, language),
            lexicon.tables["words"],
            lexicon.config,
        )
    return Links(Linker(lexicon), domain, facts, annotated)


def link_items(
    catalogue: pa.Table,
    store: TripleStore,
    domain: Domain,
    usage: Usage,
    marks: Mapping[str, int],
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
) -> tuple[pa.Table, pa.Table, Domain]:
    """The ITEM_LINKS, the items' facts as triples, and the domain with all that was found."""
    language = usage.language
    domain, search = _search(catalogue, store, domain, usage)
    candidates = weigh_by_facts(search.candidates, store, domain)
    decided = {**stated_links(store, catalogue), **overrides}
    item_links = link_catalogue(catalogue, candidates, decided, settings, marks, not domain.is_films)
    iris = _item_iris(item_links)
    known = {*filter(iris.get, iris), *store.facts["item_id"].to_pylist()}
    # A long tail that the graph lacks does no harm if the dialogs are about the rest.
    covered = sum(count for item_id, count in marks.items() if item_id in known)
    if covered <= (1 - settings.min_linked) * sum(marks.values()):
        require_enough_links(catalogue, known, search, store, domain, settings.min_linked)

    aliases = {
        words: str(name.iri)
        for name in alias_names(store, domain, language)
        for words in (name.words, key_of(name.words))
    }
    facts = merge_facts(with_literal_names(store, iris, domain), iris, aliases)
    store = store.plus(facts)
    domain = complete_groups(
        {iri or item_iri(item_id) for item_id, iri in iris.items()}, store, domain, language
    )
    return item_links, facts, domain


def find_domain(
    catalogue: pa.Table,
    messages: pa.Table,
    store: TripleStore,
    given: Domain,
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
) -> tuple[pa.Table, Domain]:
    """A quick look at what `build_links` will find: the ITEM_LINKS and the domain."""
    texts = messages["text"][:LANGUAGE_SAMPLE]
    usage = Usage(texts, catalogue["item_id"].to_pylist(), _language(messages["text"], given))
    item_links, _, domain = link_items(catalogue, store, given, usage, usage.marks, overrides, settings)
    return item_links, domain


def _item_iris(item_links: pa.Table) -> dict[str, str | None]:
    return dict(zip(item_links["item_id"].to_pylist(), item_links["iri"].to_pylist(), strict=True))


def _language(texts: pa.ChunkedArray, domain: Domain) -> Language:
    declared = language_for(domain.language)
    sample = texts.take(np.arange(0, len(texts), 1 + len(texts) // LANGUAGE_SAMPLE))
    return detect_language(sample.to_pylist()) if declared is ENGLISH else declared


def _search(catalogue: pa.Table, store: TripleStore, given: Domain, usage: Usage) -> tuple[Domain, Search]:
    """The domain's keys about items, and the candidates under them."""
    if {"items", "groups"} <= given.model_fields_set:
        return given, find_candidates(catalogue, store, given)
    if "items" not in given.model_fields_set and usage.language is ENGLISH:
        search = find_candidates(catalogue, store, with_films(given))
        if is_film_graph(search):
            return with_films(given), search
    domain = find_item_signs(catalogue, store, given, usage.language.code, usage.counts)
    return domain, find_candidates(catalogue, store, domain)


def _resolved(
    corrections: Sequence[Correction], iris: Mapping[str, str | None], names: list[Name]
) -> list[Correction]:
    """With each one's kind, an item's IRI, and the item of an IRI that has one."""
    kinds = {name.iri: name.kind for name in names}
    items = {iri: item_id for item_id, iri in reversed(list(iris.items())) if iri}
    resolved = []
    for correction in corrections:
        if item_id := correction.item_id or items.get(correction.iri or ""):
            resolved.append(correction._replace(item_id=item_id, iri=iris[item_id], kind=ITEM))
        else:
            resolved.append(correction._replace(kind=kinds.get(correction.iri, UNKNOWN_KIND)))
    return resolved


def _config(
    settings: LinkSettings, domain: Domain, language: Language, corrections: Sequence[Correction]
) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "language": language.code,
        "min_confidence": settings.min_confidence,
        "misspellings": settings.misspellings,
        "nouns": sorted(key_of(language.fold_name(noun)) for noun in domain.nouns),
        "wishes": sorted(key_of(language.fold_name(wish)) for wish in domain.wishes),
        "corrections": corrections,
    }


def link_messages(linker: Linker, messages: pa.Table, annotated: Annotated | None = None) -> pa.Table:
    """The MENTIONS of a table in which each dialog's messages are adjacent and count from position 0."""
    starts, size = [0], partition_size(len(messages))
    for start in _dialog_starts(messages):
        if start - starts[-1] >= size:
            starts.append(start)
    spans: dict[str, dict[int, list[Span]]] = defaultdict(dict)
    for (dialog_id, position), message in (annotated or {}).items():
        spans[dialog_id][position] = message.spans
    # One node for all the tasks, so that a cluster's worker receives and unpacks the linker once.
    shared = dask.delayed(partial(_link_partition, linker, dict(spans)), pure=False)
    columns = messages.select(["dialog_id", "position", "text"])
    tasks = [shared(columns.take(np.arange(start, end))) for start, end in pairwise([*starts, len(messages)])]
    return pa.concat_tables(dask.compute(*tasks)).combine_chunks()


def count_unknown_marks(linker: Linker, messages: pa.Table) -> int:
    texts = messages["text"].filter(pc.match_substring(messages["text"], MARK))
    return sum(map(linker.marks.count_unknown, texts.to_pylist()))


def _link_partition(
    linker: Linker, spans: Mapping[str, dict[int, list[Span]]], messages: pa.Table
) -> pa.Table:
    texts = messages["text"].to_numpy().tolist()
    counts: list[int] = []
    cells: list[object] = []  # flat, as the garbage collector would walk a list of tuples again and again
    for start, end in pairwise([*_dialog_starts(messages), len(messages)]):
        annotations = spans.get(messages["dialog_id"][start].as_py(), {}) if spans else {}
        linked = linker.link_dialog(texts[start:end], list(annotations.values()))
        counts += map(len, linked)
        cells += chain.from_iterable(chain.from_iterable(linked))
    places = messages.select(["dialog_id", "position"]).take(np.repeat(np.arange(len(texts)), counts))
    width = len(Mention._fields)
    return pa.table([*places.columns, *(cells[at::width] for at in range(width))], schema=MENTIONS)


def _dialog_starts(messages: pa.Table) -> list[int]:
    return np.flatnonzero(messages["position"].to_numpy() == 0).tolist()
