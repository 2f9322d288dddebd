"""Finds the nodes that a catalogue title may stand for, and judges how their names and kinds fit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from kg.iri import iri_label, split_qualifier
from kg.languages.english import ENGLISH
from kg.linking.domain import INVERSE, Domain, Signs, is_iri
from kg.linking.nodes import Facts, describe, namings, objects, survey
from kg.linking.spellings import keys_of, title_spellings
from kg.sources.store import TripleStore

REDIRECT_FIT = 0.9
RELATED_FIT = 0.6
HINTED_FIT = 0.5
TITLE_BESIDE_ID = 0.7

_CHINESE_KIND = re.compile("(电影|片|剧|小说|书|专辑|歌曲|单曲|游戏|漫画)$")
_YEAR = re.compile(r"(\d{4})(?![\da-z])")
# Alone, or run together with the month and day. "1960s" is no year.
_YEAR_IN_DATE = re.compile(r"(?<!\d)(\d{4})(?:[01]\d[0-3]\d)?(?![\ds])")


@dataclass(frozen=True, eq=False)
class Candidate:
    iri: str
    fit: float  # of name and kind, from 0 to 1
    years: frozenset[int]  # as the graph gives them
    people: frozenset[str]
    size: int  # how many facts the graph has about it
    kind: str  # what its qualifier calls it, if anything
    traits: frozenset[str]  # its predicates and types


class Search(NamedTuple):
    """By item id."""

    named: dict[str, list[str]]  # every node of the item's name
    candidates: dict[str, list[Candidate]]  # without nodes of another kind, such as a film's soundtrack


def find_candidates(catalogue: pa.Table, store: TripleStore, domain: Domain) -> Search:
    items = catalogue.to_pylist()
    spellings = [_spellings(item, domain) for item in items]
    keys = keys_of(spelling for own in spellings for spelling in own)
    matches, _ = survey(store, set(keys.values()) - {""}, domain)
    named = namings(matches, domain)
    nodes = describe(store, {naming.iri for found in named.values() for naming in found}, domain)
    redirect = domain.redirect_predicate
    targets = {iri: min(facts[redirect]) for iri, facts in nodes.items() if redirect in facts}
    if unread := set(targets.values()) - nodes.keys():
        nodes |= describe(store, unread, domain)

    search = Search({}, {})
    for item, own in zip(items, spellings, strict=True):
        name_fits: dict[str, float] = {}
        for spelling, weight in own.items():
            for source, name, is_alias in sorted(named.get(keys[spelling], ())):
                fit = (
                    weight
                    * _name_fit(spelling, name)
                    * (REDIRECT_FIT if is_alias or source in targets else 1.0)
                )
                iri = targets.get(source, source)
                name_fits[iri] = max(fit, name_fits.get(iri, 0.0))
        found = (_candidate(item, iri, fit, nodes[iri], domain) for iri, fit in name_fits.items())
        search.named[item["item_id"]] = list(name_fits)
        search.candidates[item["item_id"]] = [candidate for candidate in found if candidate.fit]
    return search


def _spellings(item: dict[str, Any], domain: Domain) -> dict[str, float]:
    spellings = title_spellings(item["title"])
    if domain.named_by_id:
        spellings = {title: weight * TITLE_BESIDE_ID for title, weight in spellings.items()}
        spellings[id_as_name(item["item_id"])] = 1.0
    return spellings


def id_as_name(item_id: str) -> str:
    return iri_label(item_id) if is_iri(item_id) else item_id.replace("_", " ")


def _candidate(item: dict[str, Any], iri: str, name_fit: float, facts: Facts, domain: Domain) -> Candidate:
    qualifiers = _qualifiers({iri_label(iri), *objects(facts, domain.label_predicates)}, item["title"])
    return Candidate(
        iri,
        name_fit * _kind_fit(qualifiers, facts, domain, item["year"] is not None),
        years_in(qualifiers) or years_in(objects(facts, domain.year_predicates)),
        frozenset(objects(facts, domain.people_predicates)),
        sum(map(len, facts.values())),
        max(map(qualifier_kind, qualifiers), default=""),
        frozenset([*facts, *facts.get(domain.type_predicate, ())]),
    )


def qualifier_kind(qualifier: str) -> str:
    """`film` for `2009 American film`, and 电影 for 美国2009年电影."""
    chinese = _CHINESE_KIND.search(qualifier)
    return chinese[0] if chinese else qualifier.lower().rpartition(" ")[2]


def _qualifiers(labels: Iterable[str], title: str) -> set[str]:
    """What stands in the labels' closing brackets, unless the title itself has it."""
    return {split_qualifier(label)[1].lower() for label in labels if label.lower() != title.lower()} - {""}


def years_in(values: Iterable[str]) -> frozenset[int]:
    """The years of dates in any notation, and of pages that start with one, such as `Category:1994_films`."""
    found = (
        _YEAR.match(iri_label(value)) if is_iri(value) else _YEAR_IN_DATE.search(value) for value in values
    )
    return frozenset(int(year[1]) for year in found if year)


def only_pointed_at(predicates: Iterable[str]) -> bool:
    return all(name.startswith(INVERSE) for name in predicates)


def _name_fit(title: str, name: str) -> float:
    """The keys are equal, so the two differ at most in case, punctuation, an article or a bracket."""
    names = (name, split_qualifier(name)[0])
    if title in names:
        return 1.0
    folded = {ENGLISH.fold_name(spelling) for spelling in title_spellings(name)}
    return 0.9 if ENGLISH.fold_name(title) in folded else 0.6


def _kind_fit(qualifiers: set[str], facts: Facts, domain: Domain, dated: bool) -> float:
    """Types and qualifiers state the kind. Predicates only suggest it, and count when nothing states it."""
    types = facts.get(domain.type_predicate, set()) - set(domain.vague_types)

    def stated(signs: Signs) -> bool:
        endings = tuple(f" {ending.lower()}" for ending in signs.qualifiers)
        is_qualified = any(
            f" {q}".endswith(endings) or qualifier_kind(q) in signs.qualifiers for q in qualifiers
        )
        return is_qualified or not types.isdisjoint(signs.types)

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
    # A name that is only pointed at, as in a list of somebody's works, yields to a node with facts of its own.
    is_stub = own and only_pointed_at(facts) and not only_pointed_at(domain.items.predicates)
    if is_stub or suggested(domain.related):
        return RELATED_FIT
    if own:
        return 1.0
    return HINTED_FIT if facts.keys() & {*domain.hint_predicates, *domain.group_predicates} else 0.0
