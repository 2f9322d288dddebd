"""Builds the adjacency: gathers the triples, prunes them, and numbers what is left."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.errors import InputError
from kg.adjacency.graph import EDGES, ENTITIES, ITEM_ENTITIES, RELATIONS, Adjacency, AdjacencySettings
from kg.iri import DIALOGS, MENTIONS, REDIRECT, RELATION_NAMESPACE, expand_iri, item_iri, patterns_regex
from kg.sources.store import TripleStore

EXAMPLES = 5
COLUMNS = ["subject", "predicate", "object"]


@dataclass
class Drops:
    """How many triples were left out for each reason, and the first few in alphabetical order."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def note(self, reason: str, count: int, triples: pa.Table) -> None:
        if count:
            self.counts[reason] += count
            lines = pc.binary_join_element_wise(
                triples["subject"], triples["predicate"], triples["object"], " "
            )
            first = lines.take(pc.bottom_k_unstable(lines, EXAMPLES)).to_pylist()
            self.examples[reason] = sorted(self.examples.get(reason, []) + first)[:EXAMPLES]

    def remove(self, reason: str, triples: pa.Table, unwanted: pa.ChunkedArray | np.ndarray) -> pa.Table:
        removed = triples.filter(unwanted)
        self.note(reason, len(removed), removed)
        return triples.filter(pc.invert(unwanted))


def build_adjacency(
    store: TripleStore,
    catalogue: pa.Table,
    item_links: pa.Table,
    mentioned: Iterable[str],
    settings: AdjacencySettings,
) -> tuple[Adjacency, Drops]:
    """`catalogue` needs the columns item_id and title, and `item_links` item_id and iri."""
    titles = dict(zip(catalogue["item_id"].to_pylist(), catalogue["title"].to_pylist(), strict=True))
    item_iris = item_entities(catalogue, item_links)
    stated = store.select([DIALOGS], [MENTIONS], columns=["object"])["object"].to_pylist()
    items, others = set(item_iris.values()), {*mentioned, *stated}

    drops, settings = Drops(), with_backward(store, items, settings)
    triples = _prune(gather_triples(store, items, others, settings, drops), items, others, settings, drops)
    if not len(triples):
        linked = sum(iri != item_iri(item) for item, iri in item_iris.items())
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
    numbers = pc.index_in(pa.array(item_iris.values()), entities["iri"])
    relations, edges = _number_edges(triples, entities["iri"], settings.inverse_edges)
    return Adjacency(
        entities, pa.table([list(item_iris), numbers], schema=ITEM_ENTITIES), relations, edges
    ), drops


def item_entities(catalogue: pa.Table, item_links: pa.Table) -> dict[str, str]:
    """Each item's IRI, in the order of the ids."""
    links = dict(zip(item_links["item_id"].to_pylist(), item_links["iri"].to_pylist(), strict=True))
    return {item: links.get(item) or item_iri(item) for item in sorted(catalogue["item_id"].to_pylist())}


def _prune(
    triples: pa.Table, items: set[str], mentioned: set[str], settings: AdjacencySettings, drops: Drops
) -> pa.Table:
    triples = drops.remove("self_loop", triples, pc.equal(triples["subject"], triples["object"]))

    hubs = set(_commoner_than(settings.max_hub_edges, triples["object"]).to_pylist()) - items - mentioned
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


def gather_triples(
    store: TripleStore, items: set[str], mentioned: set[str], settings: AdjacencySettings, drops: Drops
) -> pa.Table:
    """The triples within `settings.hops` of the items. A mentioned entity counts as one hop away."""
    seeds = items | mentioned
    found, frontier, visited = [], items, set(items)
    for _ in range(settings.hops):
        forward = _step(store, frontier, "subject", None, settings, drops)
        forward = resolve_redirects(store, forward, seeds)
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
    predicates = [expand_iri(name) for name in settings.label_predicates]
    return store.labels(iris, predicates, settings.label_language or "en")


def allowed(settings: AdjacencySettings) -> pc.Expression:
    """The triples whose predicate the settings let in."""
    listed = pc.match_substring_regex(
        pc.field("predicate"), patterns_regex(settings.include or settings.exclude)
    )
    return listed if settings.include else ~listed


def with_backward(store: TripleStore, items: set[str], settings: AdjacencySettings) -> AdjacencySettings:
    """Where no predicate is named to be followed backward, take those that must be.

    A table of plain names has no convention for direction, and some graphs only point at their items.
    """
    if settings.backward:
        return settings
    incoming = store.select(objects=items, literal=False, columns=COLUMNS, refine=allowed(settings))
    incoming = incoming.filter(pc.field("subject") != pc.field("object"))
    predicates = sorted(pc.unique(incoming["predicate"]).to_pylist())
    if predicates and len(store.select(items, literal=False, columns=["literal"], refine=allowed(settings))):
        predicates = [iri for iri in predicates if iri.startswith(RELATION_NAMESPACE)]
    return settings.model_copy(update={"backward": tuple(predicates)})


def _step(
    store: TripleStore,
    frontier: Collection[str],
    side: str,
    predicates: list[str] | None,
    settings: AdjacencySettings,
    drops: Drops,
) -> pa.Table:
    """The allowed triples whose `side` is in the frontier."""
    triples = store.select(
        subjects=frontier if side == "subject" else None,
        objects=frontier if side == "object" else None,
        predicates=predicates,
        literal=False,
        columns=COLUMNS,
        refine=allowed(settings),
    )
    triples = _distinct(triples, drops)
    key = pc.binary_join_element_wise(triples[side], triples["predicate"], " ")
    return drops.remove("fan_out", triples, pc.is_in(key, _commoner_than(settings.max_fan_out, key)))


def _commoner_than(times: int, column: pa.ChunkedArray) -> pa.Array:
    counts = pc.value_counts(column)
    return counts.field("values").filter(pc.greater(counts.field("counts"), times))


def resolve_redirects(store: TripleStore, triples: pa.Table, seeds: set[str]) -> pa.Table:
    """Point each edge at the page that its object redirects to. A seed stays as the linker gave it."""
    objects = set(pc.unique(triples["object"]).to_pylist()) - seeds
    redirects = store.select(objects, [REDIRECT], literal=False).sort_by("object")
    targets = redirects["object"].take(pc.index_in(triples["object"], redirects["subject"]))
    return triples.set_column(COLUMNS.index("object"), "object", pc.coalesce(targets, triples["object"]))


def _distinct(triples: pa.Table, drops: Drops) -> pa.Table:
    counted = triples.group_by(COLUMNS, use_threads=False).aggregate([([], "count_all")])
    drops.note("duplicate", len(triples) - len(counted), counted.filter(pc.field("count_all") > 1))
    return counted.select(COLUMNS)
