"""Finds the nodes that a catalogue title may stand for, and judges how their names and kinds fit."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from kg.iri import iri_label, split_qualifier
from kg.languages.english import ENGLISH
from kg.linking.domain import INVERSE, Domain, Signs, is_iri
from kg.linking.frames import among, as_arrow, expanded, mapped, with_any
from kg.linking.nodes import edges_of, namings, survey, values_of
from kg.linking.spellings import title_keys, title_spellings
from kg.sources.store import TripleStore

REDIRECT_FIT = 0.9
RELATED_FIT = 0.6
HINTED_FIT = 0.5
TITLE_BESIDE_ID = 0.7

_CHINESE_KIND = re.compile("(电影|片|剧|小说|书|专辑|歌曲|单曲|游戏|漫画)$")
_YEAR = re.compile(r"(\d{4})(?![\da-z])")
# Alone, or run together with the month and day. "1960s" is no year.
_YEAR_IN_DATE = re.compile(r"(?<!\d)(\d{4})(?:[01]\d[0-3]\d)?(?![\ds])")

# Control characters, which part the members of a set and the sets of a node when they are held as one text.
_MEMBER, _FIELD = "\x1f", "\x1e"


class Search(NamedTuple):
    """An item is known by its row in the catalogue.

    `candidates` has a row for each item and node that may be it, with the item's `year`, and:
    `fit`, of name and kind, from 0 to 1; `node_year`, the node's first, and `gap`, from the item's year to the
    node's nearest; `size`, how many facts the node has; `kind`, what its qualifier calls it, if anything.
    """

    named: pl.DataFrame  # each item and node of its name, even of another kind, such as a film's soundtrack
    candidates: pl.DataFrame
    edges: pl.DataFrame  # of the nodes
    people: pl.DataFrame  # each node, and as `value` each person whom it credits


def find_candidates(items: pl.DataFrame, store: TripleStore, domain: Domain) -> Search:
    spelt = _spellings(items, domain)
    named = namings(survey(store, spelt["key"], domain), domain)
    edges = edges_of(store, named["node"], domain)
    targets = values_of(edges, [domain.redirect_predicate]).group_by("node").agg(target=pl.min("value"))
    if len(unread := targets.filter(~among("target", named["node"]))):
        edges = pl.concat([edges, edges_of(store, unread["target"], domain)])

    pairs = with_any(spelt.join(named, "key"), targets, "node")
    name_fits = pl.Series(map(_name_fit, pairs["spelling"], pairs["name"], strict=True), dtype=pl.Float64)
    is_other_name = pl.col("is_alias") | pl.col("target").is_not_null()
    fit = pl.col("weight") * name_fits * pl.when(is_other_name).then(REDIRECT_FIT).otherwise(1.0)
    pairs = pairs.select("item", node=pl.coalesce("target", "node"), fit=fit)
    pairs = pairs.group_by("item", "node").agg(pl.max("fit")).sort("item", "node")
    pairs = with_any(pairs, items.select("item", "title", "year"), "item")
    return Search(
        pairs.select("item", "node"),
        _judged(pairs, edges, domain),
        edges,
        values_of(edges, domain.people_predicates),
    )


def _spellings(items: pl.DataFrame, domain: Domain) -> pl.DataFrame:
    spelt = with_spellings(items.select("item", "title")).drop("title")
    if domain.named_by_id:
        ids = items.select("item", spelling=mapped(items["item_id"], id_as_name), weight=1.0)
        spelt = pl.concat([spelt.with_columns(pl.col("weight") * TITLE_BESIDE_ID), ids])
    return spelt.with_columns(key=pl.Series(title_keys(as_arrow(spelt["spelling"]))))


def with_spellings(items: pl.DataFrame) -> pl.DataFrame:
    """Each row once for each `spelling` of its title, with that one's `weight`."""
    return expanded(
        items, "title", lambda title: title_spellings(title).items(), spelling=pl.String, weight=pl.Float64
    )


def id_as_name(item_id: str) -> str:
    return iri_label(item_id) if is_iri(item_id) else item_id.replace("_", " ")


def _judged(pairs: pl.DataFrame, edges: pl.DataFrame, domain: Domain) -> pl.DataFrame:
    """The candidates among the pairs of an item and a node of its name."""

    def as_text(values: pl.Expr) -> pl.Expr:
        return values.unique().sort().str.join(_MEMBER)

    qualifiers = _qualifiers(pairs, edges, domain)
    stated = qualifiers.group_by("item", "node").agg(
        qualifiers=as_text(pl.col("qualifier")), kind=pl.max("kind")
    )
    nodes = edges.group_by("node").agg(
        size=pl.len(),
        predicates=as_text(pl.col("predicate")),
        types=as_text(pl.col("value").filter(pl.col("predicate") == domain.type_predicate)),
    )
    pairs = with_any(with_any(pairs, stated, "item", "node"), nodes, "node").fill_null("")
    # Few nodes differ in these, so the kind is judged once for many.
    dated = pl.when(pl.col("year").is_null()).then(pl.lit("")).otherwise(pl.lit("dated"))
    signs = pairs.select(
        pl.concat_str(dated, "predicates", "types", "qualifiers", separator=_FIELD)
    ).to_series()

    def kind_fit(text: str) -> float:
        dated, predicates, types, qualifiers = (
            set(field.split(_MEMBER)) - {""} for field in text.split(_FIELD, 3)
        )
        return _kind_fit(bool(dated), predicates, types, qualifiers, domain)

    pairs = pairs.with_columns(
        pl.col("fit") * mapped(signs, kind_fit, pl.Float64), pl.col("size").fill_null(0)
    )
    pairs = pairs.filter(pl.col("fit") > 0).select("item", "node", "year", "fit", "size", "kind")
    return with_any(pairs, _years(pairs, qualifiers, edges, domain), "item", "node")


def _years(
    pairs: pl.DataFrame, qualifiers: pl.DataFrame, edges: pl.DataFrame, domain: Domain
) -> pl.DataFrame:
    """A year in the node's name wins over those of its facts."""
    stated = qualifiers.select("item", "node", node_year=mapped(qualifiers["qualifier"], year_in, pl.Int32))
    dates = values_of(edges, domain.year_predicates)
    dates = dates.select("node", node_year=mapped(dates["value"], year_in, pl.Int32)).drop_nulls()
    stated, on = stated.drop_nulls(), ["item", "node"]
    years = pl.concat([pairs.join(stated, on), pairs.join(stated, on, "anti").join(dates, "node")])
    return years.group_by(on).agg(pl.min("node_year"), gap=(pl.col("node_year") - pl.col("year")).abs().min())


def qualifier_kind(qualifier: str) -> str:
    """`film` for `2009 American film`, and 电影 for 美国2009年电影."""
    chinese = _CHINESE_KIND.search(qualifier)
    return chinese[0] if chinese else qualifier.lower().rpartition(" ")[2]


def _qualifiers(pairs: pl.DataFrame, edges: pl.DataFrame, domain: Domain) -> pl.DataFrame:
    """What stands in the closing brackets of each pair's labels, unless the title itself has it."""
    pairs = pairs.select("item", "node", "title")
    spelt = pairs.with_columns(value=mapped(pairs["node"], iri_label))
    labels = pl.concat([spelt, pairs.join(values_of(edges, domain.label_predicates), "node")])
    labels = labels.filter(pl.col("value").str.to_lowercase() != pl.col("title").str.to_lowercase())
    found = labels.with_columns(
        qualifier=mapped(labels["value"], lambda label: split_qualifier(label)[1].lower())
    )
    found = found.filter(pl.col("qualifier") != "")
    return found.select("item", "node", "qualifier", kind=mapped(found["qualifier"], qualifier_kind))


def year_in(value: str) -> int | None:
    """The year of a date in any notation, or of a page that starts with one, such as `Category:1994_films`."""
    year = _YEAR.match(iri_label(value)) if is_iri(value) else _YEAR_IN_DATE.search(value)
    return int(year[1]) if year else None


def years_in(values: Iterable[str]) -> frozenset[int]:
    return frozenset(year for year in map(year_in, values) if year is not None)


def only_pointed_at(predicates: Iterable[str]) -> bool:
    return all(name.startswith(INVERSE) for name in predicates)


def _name_fit(title: str, name: str) -> float:
    """The keys are equal, so the two differ at most in case, punctuation, an article or a bracket."""
    if title == name or title == split_qualifier(name)[0]:
        return 1.0
    folded = {ENGLISH.fold_name(spelling) for spelling in title_spellings(name)}
    return 0.9 if ENGLISH.fold_name(title) in folded else 0.6


def _kind_fit(
    dated: bool, predicates: set[str], types: set[str], qualifiers: set[str], domain: Domain
) -> float:
    """Types and qualifiers state the kind. Predicates only suggest it, and count when nothing states it."""
    types = types - set(domain.vague_types)

    def stated(signs: Signs) -> bool:
        endings = tuple(f" {ending.lower()}" for ending in signs.qualifiers)
        is_qualified = any(
            f" {q}".endswith(endings) or qualifier_kind(q) in signs.qualifiers for q in qualifiers
        )
        return is_qualified or not types.isdisjoint(signs.types)

    def suggested(signs: Signs) -> int:
        return len(predicates & set(signs.predicates))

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
    is_stub = own and only_pointed_at(predicates) and not only_pointed_at(domain.items.predicates)
    if is_stub or suggested(domain.related):
        return RELATED_FIT
    if own:
        return 1.0
    return HINTED_FIT if predicates & {*domain.hint_predicates, *domain.group_predicates} else 0.0
