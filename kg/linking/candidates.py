"""Finds the nodes that a catalogue title may stand for, and judges how their names and kinds fit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from kg.iri import iri_label, split_qualifier
from kg.languages.english import ENGLISH
from kg.linking.domain import Domain, Signs
from kg.linking.nodes import Facts, describe, find_named, objects
from kg.linking.spellings import catalogue_keys, title_keys
from kg.sources.store import TripleStore

REDIRECT_FIT = 0.9
RELATED_FIT = 0.6
HINTED_FIT = 0.5

_YEAR = re.compile(r"(\d{4})\b")
# Alone, or run together with the month and day. "1960s" is no year.
_YEAR_IN_DATE = re.compile(r"(?<!\d)(\d{4})(?:[01]\d[0-3]\d)?(?![\ds])")


@dataclass(frozen=True)
class Candidate:
    iri: str
    fit: float  # of name and kind, from 0 to 1
    years: frozenset[int]  # as the graph gives them
    people: frozenset[str]
    size: int  # how many facts the graph has about it


def find_candidates(catalogue: pa.Table, store: TripleStore, domain: Domain) -> dict[str, list[Candidate]]:
    """By item id. Nodes of another kind, such as a film's soundtrack, are left out."""
    named = find_named(store, catalogue_keys(catalogue), domain)
    nodes = describe(store, {iri for found in named.values() for iri, _ in found}, domain)
    redirect = domain.redirect_predicate
    targets = {iri: min(facts[redirect]) for iri, facts in nodes.items() if redirect in facts}
    if unread := set(targets.values()) - nodes.keys():
        nodes |= describe(store, unread, domain)
    candidates = {}
    for item, key in zip(catalogue.to_pylist(), title_keys(catalogue["title"]).to_pylist(), strict=True):
        found = []
        for source, name in sorted(named.get(key, ())):
            iri = targets.get(source, source)
            facts = nodes[iri]
            qualifiers = _qualifiers(
                {iri_label(iri), *objects(facts, domain.label_predicates)}, item["title"]
            )
            fit = _name_fit(item["title"], name) * _kind_fit(
                qualifiers, facts, domain, item["year"] is not None
            )
            if fit:
                years = _years(qualifiers) or _dates(objects(facts, domain.year_predicates))
                people = frozenset(objects(facts, domain.people_predicates))
                fit *= 1.0 if iri == source else REDIRECT_FIT
                found.append(Candidate(iri, fit, years, people, sum(map(len, facts.values()))))
        best_of_each = {candidate.iri: candidate for candidate in sorted(found, key=lambda c: c.fit)}
        candidates[item["item_id"]] = list(best_of_each.values())
    return candidates


def _qualifiers(labels: Iterable[str], title: str) -> set[str]:
    """What stands in the labels' closing brackets, unless the title itself has it."""
    return {split_qualifier(label)[1].lower() for label in labels if label.lower() != title.lower()} - {""}


def _years(texts: Iterable[str]) -> frozenset[int]:
    return frozenset(int(year[1]) for text in texts if (year := _YEAR.match(text)))


def _dates(values: Iterable[str]) -> frozenset[int]:
    """The years of dates in any notation, and of pages that start with one, such as `Category:1994_films`."""
    found = (
        _YEAR.match(iri_label(value)) if "://" in value else _YEAR_IN_DATE.search(value) for value in values
    )
    return frozenset(int(year[1]) for year in found if year)


def _name_fit(title: str, name: str) -> float:
    """The keys are equal, so the two differ at most in case, punctuation, an article or a bracket."""
    names = (name, split_qualifier(name)[0])
    if title in names:
        return 1.0
    if ENGLISH.fold_name(title) in map(ENGLISH.fold_name, names):
        return 0.9
    return 0.85 if title.lower().endswith((", the", ", a", ", an")) else 0.6


def _kind_fit(qualifiers: set[str], facts: Facts, domain: Domain, dated: bool) -> float:
    """Types and qualifiers state the kind. Predicates only suggest it, and count when nothing states it."""
    types = facts.get(domain.type_predicate, set()) - set(domain.vague_types)

    def stated(signs: Signs) -> bool:
        endings = tuple(f" {ending.lower()}" for ending in signs.qualifiers)
        return not types.isdisjoint(signs.types) or any(f" {q}".endswith(endings) for q in qualifiers)

    def suggested(signs: Signs) -> int:
        return len(facts.keys() & set(signs.predicates))

    if stated(domain.series):
        return 0.0 if dated else RELATED_FIT
    if stated(domain.items):
        return 1.0
    if stated(domain.related):
        return RELATED_FIT
    own, foreign = suggested(domain.items), suggested(domain.foreign)
    if stated(domain.foreign) or (types and domain.items.types) or foreign >= max(own, 1):
        return 0.0
    if not all(map(_YEAR.fullmatch, qualifiers)):
        return RELATED_FIT if own > 2 + foreign else 0.0
    if suggested(domain.related):
        return RELATED_FIT
    if own:
        return 1.0
    return HINTED_FIT if facts.keys() & {*domain.hint_predicates, *domain.group_predicates} else 0.0
