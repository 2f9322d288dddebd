"""Reads the part of a graph that linking needs. The rest is only scanned, so its size costs no memory."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import dask
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kg.iri import DBR, NAME_NAMESPACE, iri_label
from kg.linking.domain import INVERSE, Domain
from kg.linking.spellings import title_keys
from kg.sources.store import TripleStore, in_language

# A longer value is a description, and no name or date.
MAX_NAME = 300

# A node's objects, by predicate; under `^predicate`, the nodes that have it as their object.
type Facts = dict[str, set[str]]


class Naming(NamedTuple):
    iri: str
    name: str
    is_alias: bool


class NameMatch(NamedTuple):
    """A triple whose object has a wanted key, or with only `subject`, a subject that has it."""

    key: str
    subject: str
    predicate: str = ""
    object: str = ""
    literal: bool = False
    language: str = ""


def survey(
    store: TripleStore, keys: Collection[str], domain: Domain | None = None
) -> tuple[list[NameMatch], set[str]]:
    """Every place in which the graph has one of the keys, and all of its predicates.

    A domain narrows the objects to those that may name an item.
    """
    wanted = pa.array(keys, pa.string())
    objects = pc.utf8_length(pc.field("object")) <= MAX_NAME
    if domain:
        predicates = [*domain.naming_predicates, *domain.inverse_predicates]
        objects = pc.field("predicate").isin(pa.array(predicates, pa.string()))
    scan = partial(_survey_part, keys=wanted, objects=objects, namespace=domain.namespace if domain else DBR)
    scans = dask.compute(*map(dask.delayed(scan, pure=False), store.parts))
    matches = sorted(set().union(*(found for found, _ in scans)))
    return matches, set().union(*(names for _, names in scans))


def namings(matches: Iterable[NameMatch], domain: Domain) -> dict[str, set[Naming]]:
    """For each key, the nodes whose IRI, label or alias has it."""
    found = defaultdict(set)
    languages = ("", "mul", domain.language.lower().partition("-")[0])
    for key, subject, predicate, value, is_literal, language in matches:
        if predicate in domain.naming_predicates:
            if language.partition("-")[0] in languages:
                found[key].add(Naming(subject, _as_name(value), predicate in domain.alias_predicates))
        elif not is_literal:
            found[key].add(Naming(value or subject, iri_label(value or subject), False))
    return found


def describe(
    store: TripleStore, iris: Collection[str], domain: Domain, everything: bool = False
) -> dict[str, Facts]:
    """The facts about each IRI that the domain has a use for, or else all but long texts."""
    usable = in_language(domain.language) & (pc.utf8_length(pc.field("object")) <= MAX_NAME)
    triples = store.select(iris, None if everything else domain.predicates, refine=usable)
    naming = domain.naming_predicates
    nodes: dict[str, Facts] = {iri: {} for iri in iris}
    for subject, predicate, value in _rows(triples, "subject", "predicate", "object"):
        nodes[subject].setdefault(predicate, set()).add(_as_name(value) if predicate in naming else value)
    if everything or domain.inverse_predicates:
        triples = store.select(None, None if everything else domain.inverse_predicates, iris, literal=False)
        for subject, predicate, value in _rows(triples, "subject", "predicate", "object"):
            nodes[value].setdefault(INVERSE + predicate, set()).add(subject)
    return nodes


def other_names(store: TripleStore, nodes: dict[str, Facts], domain: Domain) -> dict[str, set[str]]:
    """Each node's aliases, and the names of the pages that redirect to it."""
    names = {iri: objects(facts, domain.alias_predicates) for iri, facts in nodes.items()}
    for alias, target in _rows(
        store.select(predicates=[domain.redirect_predicate], objects=nodes), "subject", "object"
    ):
        names[target].add(iri_label(alias))
    return names


def names_of(iri: str, facts: Facts, domain: Domain) -> list[str]:
    """A node's labels, else the name that its IRI spells. A table's own name counts too, unless it is a code."""
    labels, spelt = sorted(objects(facts, domain.label_predicates)), iri_label(iri)
    is_name = iri.startswith(NAME_NAMESPACE) and not any(map(str.isdecimal, spelt))
    return [*labels, spelt] if is_name or not labels else labels


def objects(facts: Facts, predicates: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for predicate in facts.keys() & predicates:
        found |= facts[predicate]
    return found


def _as_name(value: str) -> str:
    """In a table of triples, a title is an entity like any other tail."""
    return iri_label(value) if value.startswith(NAME_NAMESPACE) else value


def _iri_keys(iris: pa.Array, namespace: str) -> pa.Array:
    not_name = rf"^(?:{re.escape(namespace)}|{NAME_NAMESPACE}|.*[/#])|%[0-9A-F]{{2}}"
    return title_keys(pc.replace_substring_regex(iris, not_name, ""))


def _survey_part(
    part: Path, keys: pa.Array, objects: pc.Expression, namespace: str
) -> tuple[set[NameMatch], set[str]]:
    wanted = pc.field("key").isin(keys)
    found: set[NameMatch] = set()
    predicates: set[str] = set()
    for batch in pq.ParquetFile(part).iter_batches(use_threads=False):
        predicates.update(pc.unique(batch["predicate"]).to_pylist())
        iris = pc.unique(batch["subject"])
        by_iri = pa.table({"key": _iri_keys(iris, namespace), "iri": iris}).filter(wanted)
        found.update(NameMatch(*row) for row in _rows(by_iri, "key", "iri"))
        named = batch.filter(objects)
        object_keys = pc.if_else(
            named["literal"], title_keys(named["object"]), _iri_keys(named["object"], namespace)
        )
        by_object = pa.table(named).append_column("key", object_keys).filter(wanted)
        for key, subject, predicate, value, literal, language in _rows(by_object, *NameMatch._fields):
            found.add(NameMatch(key, subject, predicate, value, literal, language or ""))
    return found, predicates


def _rows(table: pa.Table, *columns: str) -> Iterable[tuple[Any, ...]]:
    for batch in table.to_batches():
        yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)
