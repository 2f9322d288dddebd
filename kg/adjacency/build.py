"""Builds the adjacency: gathers the triples, prunes them, and numbers what is left."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.errors import InputError
from kg.adjacency.drops import Drops
from kg.adjacency.graph import EDGES, ENTITIES, ITEM_ENTITIES, RELATIONS, Adjacency, item_iri
from kg.adjacency.settings import AdjacencySettings
from kg.adjacency.walk import find_labels, gather_triples
from kg.iri import expand_iri
from kg.sources.store import TripleStore


def build_adjacency(
    store: TripleStore,
    catalogue: pa.Table,
    item_links: pa.Table,
    mentioned: Iterable[str],
    settings: AdjacencySettings,
) -> tuple[Adjacency, Drops]:
    """`catalogue` needs the columns item_id and title, and `item_links` item_id and iri."""
    titles = dict(zip(catalogue["item_id"].to_pylist(), catalogue["title"].to_pylist(), strict=True))
    links = dict(zip(item_links["item_id"].to_pylist(), item_links["iri"].to_pylist(), strict=True))
    item_iris = {item: links.get(item) or item_iri(item) for item in sorted(titles)}
    items, others = set(item_iris.values()), set(mentioned)

    drops = Drops()
    triples = _prune(gather_triples(store, items, others, settings, drops), items, others, settings, drops)
    if not len(triples):
        linked = sum(bool(links.get(item)) for item in titles)
        raise InputError(
            f"The adjacency has no edges: {linked:,} of {len(titles):,} items are linked, and none has an "
            "allowed relation. Check that the graph covers the catalogue, and the build_adjacency parameters."
        )

    ends = pa.chunked_array(triples["subject"].chunks + triples["object"].chunks)
    iris = sorted(items | others | set(pc.unique(ends).to_pylist()))
    unlinked = {item_iri(item): title for item, title in titles.items()}
    labels = [
        unlinked.get(iri, label) for iri, label in zip(iris, find_labels(store, iris, settings), strict=True)
    ]
    entities = pa.table([np.arange(len(iris)), iris, labels], schema=ENTITIES)
    item_entities = pc.index_in(pa.array(item_iris.values()), entities["iri"])
    relations, edges = _number_edges(triples, entities["iri"], settings.inverse_edges)
    return Adjacency(
        entities, pa.table([list(item_iris), item_entities], schema=ITEM_ENTITIES), relations, edges
    ), drops


def _prune(
    triples: pa.Table, items: set[str], mentioned: set[str], settings: AdjacencySettings, drops: Drops
) -> pa.Table:
    triples = drops.remove("self_loop", triples, pc.equal(triples["subject"], triples["object"]))

    pointed_at = pc.value_counts(triples["object"])
    crowded = pointed_at.field("values").filter(
        pc.greater(pointed_at.field("counts"), settings.max_hub_edges)
    )
    hubs = set(crowded.to_pylist()) - items - mentioned
    triples = drops.remove(
        "hub", triples, pc.or_(_among(triples["subject"], hubs), _among(triples["object"], hubs))
    )

    sizes = sorted(
        (-row["counts"], row["values"]) for row in pc.value_counts(triples["predicate"]).to_pylist()
    )
    common = [name for size, name in sizes[: settings.max_relations] if -size >= settings.min_relation_edges]
    triples = drops.remove("rare_relation", triples, pc.invert(_among(triples["predicate"], common)))

    return drops.remove("unreachable", triples, ~_reachable(triples, items, mentioned, settings))


def _among(column: pa.ChunkedArray, values: Iterable[str]) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(values, pa.string()))


def _reachable(
    triples: pa.Table, items: set[str], mentioned: set[str], settings: AdjacencySettings
) -> np.ndarray:
    """Which triples are still within the hops, now that some paths to them are gone."""
    two_way = _among(triples["predicate"], map(expand_iri, settings.backward)).to_numpy()
    reached, within = set(items), np.zeros(len(triples), bool)
    for hop in range(settings.hops):
        if hop:
            near = triples.filter(within)
            reached.update(mentioned, *(pc.unique(near[side]).to_pylist() for side in ("subject", "object")))
        within = _among(triples["subject"], reached).to_numpy()
        within = within | two_way & _among(triples["object"], reached).to_numpy()
    return within


def _number_edges(triples: pa.Table, iris: pa.ChunkedArray, inverse_edges: bool) -> tuple[pa.Table, pa.Table]:
    predicates = pc.unique(triples["predicate"]).sort()
    relation = pc.index_in(triples["predicate"], predicates).to_numpy()
    head, tail = (pc.index_in(triples[side], iris).to_numpy() for side in ("subject", "object"))
    directions = [False, True] if inverse_edges else [False]
    if inverse_edges:
        relation = np.concatenate([2 * relation, 2 * relation + 1])
        head, tail = np.concatenate([head, tail]), np.concatenate([tail, head])
    order = np.lexsort((tail, head, relation))
    sizes = np.bincount(relation)
    relations = {
        "relation_id": np.arange(len(sizes)),
        "iri": [iri for iri in predicates.to_pylist() for _ in directions],
        "inverse": directions * len(predicates),
        "offset": np.cumsum(sizes) - sizes,
        "edges": sizes,
    }
    edges = [relation[order], head[order], tail[order]]
    return pa.table(relations, schema=RELATIONS), pa.table(edges, schema=EDGES)
