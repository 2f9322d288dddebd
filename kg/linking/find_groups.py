"""Finds the kinds of entity that speakers may name, from what the linked items point to."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from itertools import islice
from statistics import fmean

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import DBR, RELATION_NAMESPACE, iri_label, split_qualifier
from kg.languages.language import Language
from kg.linking.domain import GENRE, INVERSE, PERSON, Alias, Domain, Group, films, is_iri, relation_name
from kg.linking.frames import among, as_arrow, as_table, mapped
from kg.linking.nodes import edges_of, names_of
from kg.sources.store import FACTS, USUAL_LABELS, TripleStore, in_language

# A predicate with more objects an item than this says little, as a wiki's page links do.
MAX_PER_ITEM = 30
# With fewer links, values that all differ may still be shared by a larger catalogue.
FEW_LINKS = 30
MAX_LITERAL_NAME = 60
# So many of a relation's commonest values show what kind of thing they are.
SAMPLE = 200
# The share of the items that must have a predicate. All sorts of things point to an item now and then.
MIN_SHARE, MIN_INVERSE_SHARE = 0.005, 0.03

_PEOPLE = re.compile(
    r"\b(actors?|actress|acted|artists?|authors?|cast|chef|composers?|creators?|direct(ors?|ed)|editors?|hosts?|illustrators?"
    r"|narrators?|performers?|producers?|singers?|star(s|ring|red)|translators?|writers?|written|wrote)\b"
    r"|[导主]演|演员|编剧|[作译]者|作家|原著|歌手|作[曲词]|制片人|监制|^p(50|57|58|86|161|162|170|175|725)$"
)
_GENRES = re.compile(r"\b(genres?|categor(y|ies)|styles?|types?|tags?)\b|类[型别]|题材|风格|流派|^p136$")
_COMPANIES = re.compile(
    r"\b(brands?|compan(y|ies)|developers?|distributors?|label|manufacturers?|networks?|publish(ers?|ed)|studios?"
    r"|retailers?|suppliers?|vendors?)\b"
    r"|公司|出版社|品牌|^p(123|176|178|264|272|750)$"
)
_RECORDS = re.compile(
    r"\b(same as|see also|wiki|url|homepage|image|thumbnail|depiction|derived|topic of|loop)\b"
)
_COMPANY_SUFFIXES = (
    *("Pictures", "Studios", "Studio", "Films", "Entertainment", "Productions", "Records"),
    *("Books", "Press", "Publishing", "Games", "Company", "Co", "Inc", "Ltd", "LLC", "GmbH"),
)
_GENRE_SUFFIX = re.compile(
    r" (films?|movies?|fiction|novels?|literature|music|cuisine)$|(?<=..)(片|电影|小说)$"
)
_TRUTH_VALUES = frozenset(["yes", "no", "true", "false", "y", "n", "none", "unknown", "是", "否"])


def with_literal_names(store: TripleStore, items: pl.DataFrame, domain: Domain) -> TripleStore:
    """The store, with a fact for each person, company or genre that an item has as text: `schema:author "X"`."""
    if domain.is_films:
        return store  # DBpedia's literals are the remains of links that it failed to parse
    is_name = in_language(domain.language) & (pc.utf8_length(pc.field("object")) <= MAX_LITERAL_NAME)
    literals = store.select(as_arrow(items["iri"].drop_nulls()), literal=True, refine=is_name)
    relations = {
        predicate: relation_name(predicate) for predicate in literals["predicate"].unique().to_pylist()
    }
    titles = {*USUAL_LABELS, *domain.label_predicates}  # rdfs:label is no record label
    naming = [
        predicate
        for predicate, relation in relations.items()
        if RELATION_NAMESPACE not in predicate
        and predicate not in titles
        and any(kind.search(relation) for kind in (_PEOPLE, _COMPANIES, _GENRES))
    ]
    rows = pl.DataFrame(literals).filter(among("predicate", naming), pl.col("object").str.contains(r"\pL"))
    rows = rows.join(items, left_on="subject", right_on="iri").select(
        "item_id",
        relation=pl.col("predicate").replace(relations),
        value=pl.col("object").str.strip_chars(),
        literal=False,
    )
    larger = copy(store)
    larger.facts = pa.concat_tables([store.facts.cast(FACTS), as_table(rows.unique().sort(pl.all()), FACTS)])
    return larger


def complete_groups(items: pl.Series, store: TripleStore, domain: Domain, language: Language) -> Domain:
    """`domain` with its groups, aliases and cue words. `items` are the items' nodes.

    Groups that were given for an RDF graph stay, and are joined by those of tables, such as the items' facts.
    """
    is_given = "groups" in domain.model_fields_set
    domain = domain.completed({key: getattr(language.cues, key) for key in language.cues._fields})
    if is_given and _has_tables(domain.group_predicates):
        return domain
    relations = [name for name in store.predicates() if RELATION_NAMESPACE in name or not is_given]
    edges = edges_of(store, items, domain, relations)
    if is_given and edges["predicate"].str.starts_with(INVERSE).all():
        return domain
    values = _values(edges, items, domain)
    names = _names({iri for counts in values.values() for iri in islice(counts, SAMPLE)}, store, domain)

    predicates = defaultdict(list)
    for predicate, counts in sorted(values.items()):
        if group := _group(relation_name(predicate), counts, names, language):
            predicates[group].append(predicate)
    found = [group.model_copy(update={"predicates": tuple(own)}) for group, own in predicates.items()]
    genres = {
        iri
        for group in found
        if group.kind == GENRE
        for predicate in group.predicates
        for iri in values[predicate]
    }
    aliases = _genre_aliases(_names(genres, store, domain), language)
    if items.str.starts_with(DBR).any() and not domain.group_predicates.union(values).isdisjoint(
        films().items.predicates
    ):
        known = {iri for alias in aliases for iri in alias.iris}
        aliases += [alias for alias in films().aliases[GENRE] if known.isdisjoint(alias.iris)]
    domain = domain.model_copy(update={"groups": (*domain.groups, *found)})
    if not is_given:
        people = {iri for predicate in domain.people_predicates & values.keys() for iri in values[predicate]}
        domain = domain.completed({"person_signs": _person_signs(people, as_arrow(items), store)})
    return domain.completed({"aliases": {GENRE: tuple(aliases)} if aliases else {}})


def _names(iris: Collection[str], store: TripleStore, domain: Domain) -> dict[str, str]:
    """In the order of the IRIs."""
    nodes = pl.Series(list(iris), dtype=pl.String)
    names = names_of(nodes, edges_of(store, nodes, domain), domain).filter(pl.col("node").is_first_distinct())
    return {iri: split_qualifier(name)[0] for iri, name in sorted(names.iter_rows())}


def _person_signs(people: Collection[str], items: pa.Array, store: TripleStore) -> tuple[str, ...]:
    """The predicates that many of the described people have, and hardly any item."""
    of_people, of_items = (
        store.select(iris, columns=["subject", "predicate"]).group_by(["subject", "predicate"]).aggregate([])
        for iris in (people, items)
    )
    counts, rivals = (Counter(pairs["predicate"].to_pylist()) for pairs in (of_people, of_items))
    needed = max(2, len(of_people["subject"].unique()) / 20)
    return tuple(sorted(name for name, count in counts.items() if count >= max(needed, 10 * rivals[name])))


def _has_tables(predicates: Iterable[str]) -> bool:
    return any(RELATION_NAMESPACE in predicate for predicate in predicates)


def _values(edges: pl.DataFrame, items: pl.Series, domain: Domain) -> dict[str, dict[str, int]]:
    """For each predicate that may lead to such entities, how many items have each of them, commonest first."""
    naming = {*domain.naming_predicates, *domain.year_predicates, domain.redirect_predicate}
    values = {}
    for (predicate,), own in edges.group_by("predicate"):
        is_table, holders = RELATION_NAMESPACE in predicate, own["node"].n_unique()
        needed = (MIN_INVERSE_SHARE if predicate.startswith(INVERSE) else MIN_SHARE) * len(items)
        if predicate.removeprefix(INVERSE) in naming or holders < needed:
            continue
        counts = own["value"].value_counts()
        counts = counts.filter(mapped(counts["value"], is_iri, pl.Boolean))
        if predicate == domain.type_predicate and (not is_table or len(counts) < 4):
            continue  # `book` or `film`, which every request says
        among_items = counts.filter(among("value", items))["count"].sum()
        if 2 * among_items < counts["count"].sum() <= MAX_PER_ITEM * holders:
            values[predicate] = dict(counts.sort("count", "value", descending=[True, False]).iter_rows())
    return values


def _group(
    relation: str, counts: Mapping[str, int], names: Mapping[str, str], language: Language
) -> Group | None:
    """The group, still without predicates, that a relation's name and values show."""
    sample, total = [names[iri] for iri in islice(counts, SAMPLE)], sum(counts.values())
    if _RECORDS.search(relation) or _TRUTH_VALUES.issuperset(name.lower() for name in sample):
        return None
    if _COMPANIES.search(relation):
        return Group(kind=relation, predicates=(), suffixes=_COMPANY_SUFFIXES)
    if _PEOPLE.search(relation):
        return Group(kind=PERSON, predicates=(), people=True)
    if _GENRES.search(relation):
        return Group(kind=GENRE, predicates=(), common=True)
    if fmean(any(map(str.isdecimal, name)) for name in sample) > 0.5:
        return None  # amounts and codes
    if total >= 3 and _are_people(sample, language):
        return Group(kind=PERSON, predicates=(), people=True)
    is_shared = len(counts) <= 0.8 * total or total < FEW_LINKS
    return Group(kind=relation, predicates=(), common=True) if is_shared else None


def _are_people(names: list[str], language: Language) -> bool:
    """Prizes and places look like people's names, but share their last words. Some companies say what they are."""
    endings = Counter(name.rstrip(".").rpartition(" ")[2] for name in names)
    companies = sum(endings[suffix] for suffix in _COMPANY_SUFFIXES)
    if max(endings.values()) > max(1, len(names) / 5) or companies > len(names) / 5:
        return False
    return fmean(map(language.looks_like_person, names)) >= 0.7


def _genre_aliases(genres: Mapping[str, str], language: Language) -> list[Alias]:
    """Each genre under its short name, and under the built-in words for a genre of that name."""
    built_in: dict[str, Alias] = {}
    for alias in films().aliases[GENRE]:
        for name in _short_names([iri_label(alias.iris[0]), *alias.names, *alias.adjectives[:1]], language):
            built_in.setdefault(name, alias)
    aliases = []
    for iri, name in genres.items():
        whole, short = language.fold_name(name), _short_names([name], language)[0]
        if known := built_in.get(whole) or built_in.get(short):
            aliases.append(known.model_copy(update={"iris": (iri,)}))
        elif short != whole:
            aliases.append(Alias(iris=(iri,), adjectives=(short,)))
    return aliases


def _short_names(names: Iterable[str], language: Language) -> list[str]:
    """`Horror film` is `horror`, but `science fiction` is no `science`."""
    bare = (split_qualifier(name)[0].lower() for name in names)
    return [
        language.fold_name(name if name == "science fiction" else _GENRE_SUFFIX.sub("", name))
        for name in bare
    ]
