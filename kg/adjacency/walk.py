"""Gathers the triples around the seeds, with one pass over the stored graph for each question."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from kg.adjacency.drops import Drops
from kg.adjacency.settings import AdjacencySettings
from kg.iri import REDIRECT, expand_iri, iri_label
from kg.predicates import patterns_regex
from kg.sources.store import TripleStore, in_language

COLUMNS = ["subject", "predicate", "object"]


def gather_triples(
    store: TripleStore, items: set[str], mentioned: set[str], settings: AdjacencySettings, drops: Drops
) -> pa.Table:
    """The triples within `settings.hops` of the items. A mentioned entity counts as one hop away."""
    seeds = items | mentioned
    found, frontier, visited = [], items, set(items)
    for _ in range(settings.hops):
        forward = _step(store, frontier, "subject", None, settings, drops)
        forward = _resolve_redirects(store, forward, seeds)
        reached = mentioned | set(pc.unique(forward["object"]).to_pylist())
        found.append(forward)
        if settings.backward:
            predicates = [expand_iri(name) for name in settings.backward]
            found.append(_step(store, frontier, "object", predicates, settings, drops))
            reached.update(pc.unique(found[-1]["subject"]).to_pylist())
        frontier = reached - visited
        visited |= frontier
    return _distinct(pa.concat_tables(found), drops)


def find_labels(store: TripleStore, iris: list[str], settings: AdjacencySettings) -> list[str]:
    """Each IRI's label. Of several, a tagged one wins, then the first in alphabetical order."""
    rows = store.select(
        subjects=iris,
        predicates=[expand_iri(name) for name in settings.label_predicates],
        literal=True,
        refine=in_language(settings.label_language),
    )
    rows = rows.sort_by([("language", "ascending"), ("object", "ascending")])
    labels = rows["object"].take(pc.index_in(pa.array(iris), rows["subject"])).to_pylist()
    return [label or iri_label(iri) for iri, label in zip(iris, labels, strict=True)]


def _step(
    store: TripleStore,
    frontier: Collection[str],
    side: str,
    predicates: list[str] | None,
    settings: AdjacencySettings,
    drops: Drops,
) -> pa.Table:
    """The allowed triples whose `side` is in the frontier."""
    listed = pc.match_substring_regex(
        pc.field("predicate"), patterns_regex(settings.include or settings.exclude)
    )
    triples = store.select(
        subjects=frontier if side == "subject" else None,
        objects=frontier if side == "object" else None,
        predicates=predicates,
        literal=False,
        columns=COLUMNS,
        refine=listed if settings.include else ~listed,
    )
    triples = _distinct(triples, drops)
    key = pc.binary_join_element_wise(triples[side], triples["predicate"], " ")
    counts = pc.value_counts(key)
    crowded = counts.field("values").filter(pc.greater(counts.field("counts"), settings.max_fan_out))
    return drops.remove("fan_out", triples, pc.is_in(key, crowded))


def _resolve_redirects(store: TripleStore, triples: pa.Table, seeds: set[str]) -> pa.Table:
    """Point each edge at the page that its object redirects to. A seed stays as the linker gave it."""
    objects = set(pc.unique(triples["object"]).to_pylist()) - seeds
    redirects = store.select(objects, [REDIRECT], literal=False).sort_by("object")
    targets = redirects["object"].take(pc.index_in(triples["object"], redirects["subject"]))
    return triples.set_column(COLUMNS.index("object"), "object", pc.coalesce(targets, triples["object"]))


def _distinct(triples: pa.Table, drops: Drops) -> pa.Table:
    counted = triples.group_by(COLUMNS, use_threads=False).aggregate([([], "count_all")])
    drops.note("duplicate", len(triples) - len(counted), counted.filter(pc.field("count_all") > 1))
    return counted.select(COLUMNS)
