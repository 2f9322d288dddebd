"""Reads the part of a graph that linking needs. The rest is only scanned, so its size costs no memory."""

import re
from collections.abc import Collection, Iterable
from functools import partial

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from kg.iri import DBR, NAME_NAMESPACE, iri_label
from kg.linking.domain import INVERSE, Domain
from kg.linking.frames import among, as_arrow, distinct, mapped
from kg.linking.spellings import title_keys
from kg.sources.store import TRIPLES, TripleStore, in_language

# A longer value is a description, and no name or date.
MAX_NAME = 300

# A node's objects, by predicate; under `^predicate`, the nodes that have it as their object.
type Facts = dict[str, set[str]]

_MATCHES = pa.schema([("key", pa.string()), *TRIPLES])


def survey(store: TripleStore, keys: pl.Series, domain: Domain | None = None) -> pl.DataFrame:
    """Each triple whose object has one of the keys, and with an empty predicate, each subject that has one.

    A domain narrows the objects to those that may name an item.
    """
    objects = pc.utf8_length(pc.field("object")) <= MAX_NAME
    if domain:
        predicates = [*domain.naming_predicates, *domain.inverse_predicates]
        objects = pc.field("predicate").isin(pa.array(predicates, pa.string()))
    wanted, namespace = as_arrow(keys.filter(keys != "")), domain.namespace if domain else DBR
    scan = partial(_with_keys, keys=wanted, objects=objects, namespace=namespace)
    found = store.scan(scan, len(wanted))
    matches = pl.DataFrame(pa.concat_tables([_MATCHES.empty_table(), *found]))
    return matches.fill_null("").fill_null(False).unique()


def namings(matches: pl.DataFrame, domain: Domain) -> pl.DataFrame:
    """The key, node, name and is_alias of each IRI, label and alias that has a key."""
    is_label = among("predicate", domain.naming_predicates)
    languages = ("", "mul", domain.language.lower().partition("-")[0])
    labels = matches.with_columns(pl.col("language").str.replace("-.*", "")).filter(
        is_label, among("language", languages)
    )
    spelt = matches.filter(~is_label, ~pl.col("literal")).select(
        "key", node=pl.when(pl.col("object") != "").then("object").otherwise("subject")
    )
    is_alias = among("predicate", domain.alias_predicates)
    return pl.concat(
        [
            labels.select("key", node="subject", name=_as_names(labels["object"]), is_alias=is_alias),
            spelt.with_columns(name=mapped(spelt["node"], iri_label), is_alias=False),
        ]
    )


def edges_of(
    store: TripleStore, iris: pl.Series, domain: Domain, predicates: Collection[str] | None = None
) -> pl.DataFrame:
    """The node, predicate and value of each fact that the domain has a use for, but for long texts.

    Given `predicates`, those in both directions instead.
    """
    forward, backward = (
        (domain.predicates, domain.inverse_predicates) if predicates is None else (predicates,) * 2
    )
    wanted, columns = as_arrow(iris), ["subject", "predicate", "object"]
    usable = in_language(domain.language) & (pc.utf8_length(pc.field("object")) <= MAX_NAME)
    edges = pl.DataFrame(store.select(wanted, forward, columns=columns, refine=usable))
    edges = edges.rename({"subject": "node", "object": "value"})
    is_naming = among("predicate", domain.naming_predicates)
    if len(names := edges.filter(is_naming)):
        edges = pl.concat([edges.filter(~is_naming), names.with_columns(value=_as_names(names["value"]))])
    inverse = pl.DataFrame(store.select(None, backward, wanted, literal=False, columns=columns))
    inverse = inverse.select(node="object", predicate=INVERSE + pl.col("predicate"), value="subject")
    return distinct(pl.concat([edges, inverse]))


def values_of(edges: pl.DataFrame, predicates: Iterable[str]) -> pl.DataFrame:
    """The distinct node and value of the edges with these predicates."""
    return distinct(edges.filter(among("predicate", predicates)).select("node", "value"))


def describe(store: TripleStore, iris: Collection[str], domain: Domain) -> dict[str, Facts]:
    """All the edges of a sample of nodes, as dictionaries."""
    nodes: dict[str, Facts] = {iri: {} for iri in iris}
    edges = edges_of(store, pl.Series(list(iris), dtype=pl.String), domain, store.predicates())
    for node, predicate, value in edges.sort(pl.all()).iter_rows():
        nodes[node].setdefault(predicate, set()).add(value)
    return nodes


def other_names(store: TripleStore, iris: pl.Series, edges: pl.DataFrame, domain: Domain) -> pl.DataFrame:
    """As node and value, each node's aliases and the names of the pages that redirect to it."""
    redirects = pl.DataFrame(store.select(predicates=[domain.redirect_predicate], objects=as_arrow(iris)))
    pages = redirects.select(node="object", value=mapped(redirects["subject"], iri_label))
    return pl.concat([values_of(edges, domain.alias_predicates), pages]).sort(pl.all())


def names_of(iris: pl.Series, edges: pl.DataFrame, domain: Domain) -> pl.DataFrame:
    """As node and value, each node's labels, else the name that its IRI spells.

    A table's own name counts too, after the labels, unless it is a code.
    """
    labels = values_of(edges, domain.label_predicates).filter(among("node", iris)).sort(pl.all())
    spelt = pl.DataFrame({"node": iris, "value": mapped(iris, iri_label)})
    is_name = pl.col("node").str.starts_with(NAME_NAMESPACE) & ~pl.col("value").str.contains(r"\d")
    return pl.concat([labels, spelt.filter(is_name | ~among("node", labels["node"]))])


def objects(facts: Facts, predicates: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for predicate in facts.keys() & predicates:
        found |= facts[predicate]
    return found


def _as_names(values: pl.Series) -> pl.Series:
    """In a table of triples, a title is an entity like any other tail."""
    return mapped(values, lambda value: iri_label(value) if value.startswith(NAME_NAMESPACE) else value)


def _iri_keys(iris: pa.Array, namespace: str) -> pa.Array:
    not_name = rf"^(?:{re.escape(namespace)}|{NAME_NAMESPACE}|.*[/#])|%[0-9A-F]{{2}}"
    return title_keys(pc.replace_substring_regex(iris, not_name, ""))


def _with_keys(triples: pa.Table, keys: pa.Array, objects: pc.Expression, namespace: str) -> pa.Table:
    iris = pc.unique(triples["subject"])
    keyed = [_MATCHES.empty_table(), pa.table({"key": _iri_keys(iris, namespace), "subject": iris})]
    named = triples.filter(objects)
    for is_literal in (True, False):
        rows = named.filter(pc.equal(named["literal"], is_literal))
        values = rows["object"].combine_chunks().dictionary_encode()
        own = title_keys(values.dictionary) if is_literal else _iri_keys(values.dictionary, namespace)
        keyed.append(rows.append_column("key", own.take(values.indices)))
    table = pa.concat_tables(keyed, promote_options="default")
    return table.filter(pc.is_in(table["key"], keys))
