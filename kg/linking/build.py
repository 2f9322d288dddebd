"""Builds a linker from a graph, a catalogue and dialogs."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.errors import InputError
from kg.iri import item_iri
from kg.languages.choice import detect_language, language_for
from kg.languages.english import ENGLISH
from kg.languages.language import Language, key_of
from kg.linking.annotations import Annotated, fit_titles, locate, with_typed_titles
from kg.linking.candidates import Search, find_candidates
from kg.linking.catalogue import link_catalogue, require_enough_links, weigh_by_facts
from kg.linking.corpus import Part, read_corpus
from kg.linking.domain import Domain, with_films
from kg.linking.find_groups import complete_groups, with_literal_names
from kg.linking.find_items import find_item_signs, is_film_graph
from kg.linking.frames import among, as_table, mapped, rows_frame, with_any
from kg.linking.lexicon import FORMAT, ITEM, ITEM_LINKS, UNKNOWN_KIND, Correction, Lexicon
from kg.linking.linker import Linker
from kg.linking.marks import MarkFinder
from kg.linking.names import alias_names, corrected_names, gather_names, names_frame
from kg.linking.priors import names_table, teach
from kg.linking.settings import LinkSettings
from kg.linking.threads import meanwhile
from kg.linking.usage import Usage
from kg.sources.facts import merge_facts, stated_links
from kg.sources.store import TripleStore

LANGUAGE_SAMPLE = 5_000


class Links(NamedTuple):
    linker: Linker
    domain: Domain  # as given, with all that was found
    facts: pa.Table  # the items' facts as triples
    corpus: list[Part]
    annotated: Annotated


class LinkedItems(NamedTuple):
    links: pa.Table  # ITEM_LINKS
    items: pl.DataFrame  # the catalogue, with each item's row as `item`, and its marks, iri and node
    facts: pa.Table
    domain: Domain
    usage: Usage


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
    item_links, items, facts, domain, usage = link_items(
        catalogue, messages, annotations, store, domain, overrides or {}, settings
    )
    language = usage.language
    names = gather_names(items, store.plus(facts), domain, language)
    annotated = locate(annotations, messages, names, language) if annotations else {}
    corrections = _resolved(corrections, items, names) if corrections else []
    if annotated:
        names = with_typed_titles(names, annotated, language)
    if corrections:
        names = pl.concat([names, names_frame(corrected_names(corrections, names, language))])

    config = _config(settings, domain, language, corrections)
    with meanwhile(lambda: usage.words_table(domain)) as words:
        lexicon = Lexicon(item_links, names_table(names, usage), words.result(), config)
    if annotated:
        lexicon = fit_titles(lexicon, annotated)
    if corrections:
        lexicon = teach(lexicon, corrections)
    return Links(Linker(lexicon), domain, facts, list(usage.corpus), annotated)


def link_items(
    catalogue: pa.Table,
    messages: pa.Table,
    annotations: pa.Table | None,
    store: TripleStore,
    domain: Domain,
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
) -> LinkedItems:
    if not len(catalogue):
        raise InputError("The catalogue has no items, so there is nothing to link. Add a row for each item.")
    training = messages.select(["dialog_id", "text"]).filter(pc.equal(messages["split"], "train"))
    language, finder = _language(training["text"], domain), MarkFinder(set(catalogue["item_id"].to_pylist()))
    items = pl.DataFrame(catalogue).select("item_id", "title", pl.col("year").cast(pl.Int32))
    items = items.with_row_index("item")
    with meanwhile(lambda: Usage(read_corpus(messages, language, finder), language)) as reading:
        domain, search = _search(items, store, domain, language, reading)
        search = weigh_by_facts(search, items, store, domain)
    usage = reading.result()
    marks = usage.marks.copy()
    if annotations:
        learnt = annotations.filter(pc.field("dialog_id").isin(training["dialog_id"].unique()))
        marks.update(learnt["item_id"].to_pylist())
    items = with_any(items, rows_frame(marks.items(), item_id=pl.String, marks=pl.Int64), "item_id")
    items = items.with_columns(pl.col("marks").fill_null(0))

    links = link_catalogue(items, search, {**stated_links(store, catalogue), **overrides}, settings, domain)
    items = items.with_columns(links["iri"])
    absent = items.filter(pl.col("iri").is_null())
    missing = absent.filter(~among("item_id", pl.Series(store.facts["item_id"])))
    # A long tail that the graph lacks does no harm if the dialogs are about the rest.
    if marks.total() - missing["marks"].sum() <= (1 - settings.min_linked) * marks.total():
        require_enough_links(missing, len(items), search, store, domain, settings.min_linked)
    made_up = absent.select("item", node=mapped(absent["item_id"], item_iri))
    items = with_any(items, made_up, "item").with_columns(node=pl.coalesce("iri", "node"))

    aliases = {
        words: str(name.iri)
        for name in alias_names(store, domain, language)
        for words in (name.words, key_of(name.words))
    }
    iris = dict(zip(items["item_id"].to_list(), items["iri"].to_list(), strict=True))
    facts = merge_facts(with_literal_names(store, items, domain), iris, aliases)
    domain = complete_groups(items["node"].unique(), store.plus(facts), domain, language)
    return LinkedItems(as_table(links, ITEM_LINKS), items, facts, domain, usage)


def find_domain(
    catalogue: pa.Table,
    messages: pa.Table,
    store: TripleStore,
    given: Domain,
    overrides: Mapping[str, str | None],
    settings: LinkSettings,
) -> tuple[pa.Table, Domain]:
    """A quick look at what `build_links` will find: the ITEM_LINKS and the domain."""
    sample = messages.filter(pc.field("split") == "train")[:LANGUAGE_SAMPLE]
    linked = link_items(catalogue, sample, None, store, given, overrides, settings)
    return linked.links, linked.domain


def _language(texts: pa.ChunkedArray, domain: Domain) -> Language:
    declared = language_for(domain.language)
    sample = texts.take(np.arange(0, len(texts), 1 + len(texts) // LANGUAGE_SAMPLE))
    return detect_language(sample.to_pylist()) if declared is ENGLISH else declared


def _search(
    catalogue: pl.DataFrame, store: TripleStore, given: Domain, language: Language, usage: Future[Usage]
) -> tuple[Domain, Search]:
    """The domain's keys about items, and the candidates under them."""
    if {"items", "groups"} <= given.model_fields_set:
        return given, find_candidates(catalogue, store, given)
    if "items" not in given.model_fields_set and language is ENGLISH:
        search = find_candidates(catalogue, store, with_films(given))
        if is_film_graph(search):
            return with_films(given), search
    domain = find_item_signs(catalogue, store, given, language.code, usage.result().counts)
    return domain, find_candidates(catalogue, store, domain)


def _resolved(
    corrections: Sequence[Correction], catalogue: pl.DataFrame, names: pl.DataFrame
) -> list[Correction]:
    """With each one's kind, an item's IRI, and the item of an IRI that has one."""
    is_meant = among("iri", filter(None, (correction.iri for correction in corrections)))
    kinds = dict(names.filter(is_meant).select("iri", "kind").iter_rows())
    items = dict(catalogue.filter(is_meant).select("iri", "item_id").reverse().iter_rows())
    iris = dict(catalogue.select("item_id", "iri").iter_rows())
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
