"""Finds out how a graph names, dates and types the catalogue's items, so that no domain file is needed.

The nodes that bear the catalogue's titles are mostly its items. What most of them share shows an item, and
what only their namesakes have shows another kind of thing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from kg.iri import DBR, iri_label, split_qualifier
from kg.linking.candidates import Search, id_as_name, only_pointed_at, qualifier_kind, years_in
from kg.linking.domain import INVERSE, Domain, Signs, films, relation_name
from kg.linking.frames import among
from kg.linking.nodes import Facts, describe, namings, objects, survey
from kg.linking.spellings import keys_of, title_spellings
from kg.sources.store import TripleStore

# A type, qualifier or predicate shows an item if this share of the matched items have it.
MIN_SUPPORT = 0.05
FILM_SHARE = 0.9
# Of a larger catalogue, an even sample shows the same.
MAX_ITEMS = 20_000

_LABEL = re.compile(r"(pref |full |display |item )?(label|name|title)|名称|名字|中文名|[片书歌菜]名|标题")
_OTHER_NAME = re.compile(
    r"alt label|alternat\w+ (name|title)s?|alias(es)?|aka|also known as|original title|.*[别译]名|外文名称?"
)
_TYPE = re.compile(r"(has |item |entity |media )?type|is ?a|instance of|kind|class|p31")
_DATE = re.compile(r".*(year|date|releas|publi[sc]|issued|created|premiere|上映|出版|发行|年).*|p577|p571")
_DATE_OF_RECORD = re.compile(r".*(modified|updated|birth|death).*")

# A node's types, qualifiers and predicates, each as its field of `Signs` and its value.
type Feature = tuple[str, str]
type Features = frozenset[Feature]
type Counts = Counter[Feature]


class Match(NamedTuple):
    """An item and the nodes of its name."""

    year: int | None
    iris: list[str]


def find_item_signs(
    catalogue: pl.DataFrame, store: TripleStore, given: Domain, language: str, word_counts: Mapping[str, int]
) -> Domain:
    """`given`, with the keys about items that it leaves out. `language` and `word_counts` are those of the dialogs."""
    items = sample_of(catalogue).to_dicts()
    spellings = [title_spellings(item["title"]) for item in items]
    ids = [id_as_name(item["item_id"]) for item in items]
    key_of = keys_of(chain(ids, *spellings))
    keys, id_keys = [[key_of[name] for name in own] for own in spellings], [key_of[name] for name in ids]
    matches = survey(store, pl.Series(list(key_of.values())))
    of_titles = matches.filter(among("key", chain.from_iterable(keys)))
    domain = given.completed(_naming(of_titles, set(store.predicates()), language))

    bearers = defaultdict(list, namings(matches, domain).group_by("key").agg("node").iter_rows())
    by_title = [sorted({node for key in own for node in bearers[key]}) for own in keys]
    by_id = [sorted(set(bearers[key])) for key in id_keys]
    if _names_by_id(by_title, by_id, store, domain):
        domain = domain.completed({"named_by_id": True})
    if domain.named_by_id:
        by_title = [own or titles for own, titles in zip(by_id, by_title, strict=True)]
    nodes = describe(store, {iri for iris in by_title for iri in iris}, domain)
    nodes = {iri: facts for iri, facts in nodes.items() if domain.redirect_predicate not in facts}
    found = [
        Match(item["year"], [iri for iri in iris if iri in nodes])
        for item, iris in zip(items, by_title, strict=True)
    ]
    found = [match for match in found if match.iris]

    types = Counter(p for facts in nodes.values() for p in sorted(facts) if _TYPE.fullmatch(relation_name(p)))
    type_predicate = max(
        (name for name in sorted(types) if not name.startswith(INVERSE)),
        key=types.__getitem__,
        default=domain.type_predicate,
    )
    domain = domain.completed(
        {"year_predicates": _year_predicates(found, nodes), "type_predicate": type_predicate}
    )
    features = {iri: _features(iri, facts, domain) for iri, facts in nodes.items()}
    rivals = [[features[iri] for iri in _rivals(match, nodes, domain)] for match in found]
    return domain.completed(_signs([own for own in rivals if own], word_counts, domain))


def is_film_graph(search: Search) -> bool:
    """Whether the built-in domain fits: nearly all titles that the graph has are DBpedia's films."""
    found = search.candidates.filter(pl.col("node").str.starts_with(DBR))["item"].n_unique()
    return found >= FILM_SHARE * search.named["item"].n_unique() > 0


def sample_of(items: pl.DataFrame) -> pl.DataFrame:
    return items.gather_every(-(-len(items) // MAX_ITEMS) or 1)


def _naming(matches: pl.DataFrame, predicates: set[str], spoken: str) -> dict[str, Any]:
    """The predicates that give names, by what they are called or because their values are the titles."""
    titles = matches["key"].n_unique()
    giving = Counter(matches.filter("literal").unique(["predicate", "key"])["predicate"])
    others = {predicate for predicate in predicates if _OTHER_NAME.fullmatch(relation_name(predicate))}
    labels = {predicate for predicate in predicates if _LABEL.fullmatch(relation_name(predicate))}
    labels |= {predicate for predicate, count in giving.items() if 3 * count >= titles} - others
    tags = Counter(
        tag.partition("-")[0]
        for tag in matches.unique(["language", "key"])["language"]
        if tag not in ("", "mul")
    )
    language = max(sorted(tags), key=lambda tag: tags[tag] * (2 if tag == spoken else 1), default=spoken)
    return {
        "label_predicates": tuple(sorted(labels)) or Domain().label_predicates,
        "alias_predicates": tuple(sorted(others)),
        "language": language,
    }


def _names_by_id(
    by_title: list[list[str]], by_id: list[list[str]], store: TripleStore, domain: Domain
) -> bool:
    """Numbers match by chance, so they count only on nodes that have no name of their own."""
    if sum(map(bool, by_id)) <= 2 * sum(map(bool, by_title)):
        return False
    iris = {iri for iris in by_id for iri in iris}
    named = store.select(iris, domain.label_predicates, columns=["subject"])["subject"].to_pylist()
    return 2 * sum(iri_label(iri).isdecimal() for iri in set(named)) < len(iris)


def _year_predicates(matches: list[Match], nodes: Mapping[str, Facts]) -> tuple[str, ...]:
    """Those whose years agree with the catalogue's; with few to compare, those that are called dates."""
    agreements: dict[str, list[bool]] = defaultdict(list)
    dating = set()
    for match in matches:
        years: dict[str, set[int]] = defaultdict(set)
        for iri in match.iris:
            for predicate, values in nodes[iri].items():
                years[predicate] |= set() if predicate.startswith(INVERSE) else years_in(values)
        for predicate in filter(years.get, years):
            dating.add(predicate)
            if match.year:
                agreements[predicate].append(any(abs(year - match.year) < 2 for year in years[predicate]))

    def gives_year(predicate: str) -> bool:
        agreed, name = agreements[predicate], relation_name(predicate)
        if _LABEL.fullmatch(name) or _DATE_OF_RECORD.fullmatch(name):
            return False
        if _DATE.fullmatch(name):
            return len(agreed) < 5 or fmean(agreed) >= 0.5
        return 10 * sum(agreed) >= len(matches) and fmean(agreed) >= 0.8

    return tuple(filter(gives_year, sorted(dating)))


def _rivals(match: Match, nodes: Mapping[str, Facts], domain: Domain) -> list[str]:
    """The nodes of the item's year, and of those, the ones with facts of their own if there are any."""

    def may_be(iri: str) -> bool:
        qualifier = split_qualifier(iri_label(iri))[1]
        years = years_in([qualifier, *objects(nodes[iri], domain.year_predicates)])
        return not (match.year and years) or any(abs(year - match.year) < 2 for year in years)

    timely = list(filter(may_be, match.iris))
    return [iri for iri in timely if not only_pointed_at(nodes[iri])] or timely


def _features(iri: str, facts: Facts, domain: Domain) -> Features:
    labels = {iri_label(iri), *objects(facts, domain.label_predicates)}
    qualifiers = {qualifier_kind(split_qualifier(label)[1]) for label in labels}
    types = facts.get(domain.type_predicate, set()) - set(films().vague_types)
    naming = {*domain.naming_predicates, domain.type_predicate, domain.redirect_predicate}
    predicates = (name for name in facts if name.removeprefix(INVERSE) not in naming)
    return frozenset(
        [("types", name) for name in types]
        + [("qualifiers", word) for word in qualifiers if word and not word.isdecimal()]
        + [("predicates", name) for name in predicates]
    )


def _signs(rivals: list[list[Features]], word_counts: Mapping[str, int], domain: Domain) -> dict[str, Any]:
    """Of each item's rivals, the most typical is taken to be the item."""
    coverage = Counter(feature for own in rivals for feature in frozenset().union(*own))

    def typicality(features: Features) -> tuple[float, int]:
        """If all titles are both books and films, the dialogs say which they are about."""
        kinds = {iri_label(value).lower() for field, value in features if field != "predicates"}
        talk = sum(word_counts.get(word, 0) for kind in kinds for word in (kind, f"{kind}s"))
        return fmean([coverage[feature] for feature in features] or [0]), talk

    def vote(wins: Callable[[Features, Features], bool]) -> tuple[list[Features], Counts, Counts]:
        winners, won, lost = [], Counter[Feature](), Counter[Feature]()
        for own in rivals:
            best = max(own, key=typicality)
            winner = frozenset().union(
                *(node for node in own if typicality(node) == typicality(best) or wins(node, best))
            )
            winners.append(winner)
            won.update(winner)
            lost.update(frozenset().union(*own) - winner)
        return winners, won, lost

    def is_of_another_listed_kind(node: Features, best: Features) -> bool:
        """In a catalogue of books and films, a film does not count against films by losing to its book."""
        telling = {feature for feature in node if feature[0] != "qualifiers"}
        return bool(telling - best) and all(alone[feature] >= needed for feature in telling)

    needed = max(MIN_SUPPORT * len(rivals), 2 if len(rivals) >= 10 else 1)
    _, alone, _ = vote(lambda node, best: False)
    winners, won, lost = vote(is_of_another_listed_kind)
    typical = {feature for feature in won if won[feature] >= needed and 2 * won[feature] >= lost[feature]}
    # A genre that has an item's title is the object of `genre`, where the items are its subjects.
    typical -= {
        (field, name) for field, name in typical if won[field, name.removeprefix(INVERSE)] > won[field, name]
    }
    foreign = {feature for feature in lost if lost[feature] > 2 * won[feature]}
    foreign -= {feature for feature in foreign if feature[0] == "predicates" and lost[feature] < needed}
    vague = {feature for feature in typical if _is_vague(feature, winners, rivals, typical)}
    item_like = (
        own
        for own in winners
        if 2 * len(own & typical) >= max(1, sum(field == "predicates" for field, _ in own))
    )
    rare = frozenset().union(*item_like) - typical - foreign
    hints = _as_signs(rare).predicates if typical else domain.label_predicates
    return {
        "items": _as_signs(typical - vague),
        "related": _as_signs(feature for feature in rare if feature[0] != "predicates"),
        "foreign": _as_signs(foreign),
        "hint_predicates": tuple(name for name in hints if not name.startswith(INVERSE)),
        "vague_types": (*films().vague_types, *_as_signs(vague).types),
    }


def _is_vague(
    feature: Feature,
    winners: list[Features],
    rivals: list[list[Features]],
    typical: set[Feature],
) -> bool:
    """Whether a type is like `Work`: narrower types tell nearly all of its items from its other nodes."""
    if feature[0] != "types":
        return False
    nodes = [features for own in rivals for features in own]
    counts = Counter(other for features in nodes if feature in features for other in features & typical)
    narrower = {other for other in counts if other[0] == "types" and counts[other] < counts[feature]}
    return fmean(not narrower.isdisjoint(own) for own in winners if feature in own) >= 0.9


def _as_signs(features: Iterable[Feature]) -> Signs:
    fields = defaultdict(list)
    for field, value in sorted(features):
        fields[field].append(value)
    return Signs.model_construct(None, **{field: tuple(values) for field, values in fields.items()})
