"""Reads the part of a graph that linking needs. The rest is only scanned, so its size costs no memory."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import dask
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kg.iri import iri_label
from kg.linking.domain import Domain
from kg.linking.spellings import title_keys
from kg.sources.store import TripleStore, in_language

Facts = dict[str, set[str]]  # a node's objects, by predicate


def find_named(store: TripleStore, keys: pa.Array, domain: Domain) -> dict[str, set[tuple[str, str]]]:
    """For each title key, the IRI and name of every subject whose IRI or label has that key."""
    scans = [dask.delayed(_named_in_part, pure=False)(part, keys, domain) for part in store.parts]
    found = defaultdict(set)
    for rows in dask.compute(*scans):
        for key, iri, name in rows:
            found[key].add((iri, name))
    return found


def describe(store: TripleStore, iris: Collection[str], domain: Domain) -> dict[str, Facts]:
    """The facts about each IRI that the domain has a use for."""
    triples = store.select(subjects=iris, predicates=domain.predicates, refine=in_language(domain.language))
    nodes: dict[str, Facts] = {iri: {} for iri in iris}
    for subject, predicate, value in _rows(triples, "subject", "predicate", "object"):
        nodes[subject].setdefault(predicate, set()).add(value)
    return nodes


def redirects_to(store: TripleStore, iris: Collection[str], domain: Domain) -> dict[str, set[str]]:
    """The other names of each IRI, from the pages that redirect to it."""
    triples = store.select(predicates=[domain.redirect_predicate], objects=iris)
    names = defaultdict(set)
    for alias, target in _rows(triples, "subject", "object"):
        names[target].add(iri_label(alias))
    return names


def objects(facts: Facts, predicates: Iterable[str]) -> set[str]:
    return {value for predicate in predicates for value in facts.get(predicate, ())}


def _named_in_part(part: Path, keys: pa.Array, domain: Domain) -> list[tuple[str, str, str]]:
    is_label = pc.field("predicate").isin(pa.array(domain.label_predicates, pa.string()))
    is_label &= in_language(domain.language)
    not_name = rf"^(?:{re.escape(domain.namespace)}|.*[/#])|%[0-9A-F]{{2}}"
    found = []
    for batch in pq.ParquetFile(part).iter_batches(use_threads=False):
        iris = pc.unique(batch["subject"])
        labels = batch.filter(is_label)
        by_iri = pa.table({"key": title_keys(pc.replace_substring_regex(iris, not_name, "")), "iri": iris})
        by_label = pa.table(
            {"key": title_keys(labels["object"]), "iri": labels["subject"], "name": labels["object"]}
        )
        wanted = pc.field("key").isin(keys)
        found += [(key, iri, iri_label(iri)) for key, iri in _rows(by_iri.filter(wanted), "key", "iri")]
        found += _rows(by_label.filter(wanted), "key", "iri", "name")
    return found


def _rows(table: pa.Table, *columns: str) -> Iterable[tuple[Any, ...]]:
    for batch in table.to_batches():
        yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)
