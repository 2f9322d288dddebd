"""Builds the adjacency: gathers the triples, prunes them, and numbers what is left.

Triples are an array of three rows, subject, predicate and object, which hold indices into a list of IRIs.
Literals, self loops and repeated triples give no edge. Sizes are counted within the subgraph, before inverse edges
are added, and what a limit cuts off from the catalogue is dropped too.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.errors import InputError
from kg.adjacency.graph import EDGES, ENTITIES, ITEM_ENTITIES, RELATIONS, Adjacency, AdjacencySettings
from kg.iri import (
    DIALOGS,
    ITEM_NAMESPACE,
    MENTIONS,
    REDIRECT,
    RELATION_NAMESPACE,
    expand_iri,
    item_iri,
    patterns_regex,
)
from kg.numbering import Texts, numbered, ranked, row_keys
from kg.sources.store import TripleStore

EXAMPLES = 5
COLUMNS = ["subject", "predicate", "object"]


@dataclass
class Drops:
    """How many triples were left out for each reason, and the first few in alphabetical order."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)


def build_adjacency(
    store: TripleStore,
    catalogue: pa.Table,
    item_links: pa.Table,
    mentioned: Iterable[str],
    settings: AdjacencySettings,
) -> tuple[Adjacency, Drops]:
    """`catalogue` needs the columns item_id and title, and `item_links` item_id and iri."""
    item_ids, item_iris = item_entities(catalogue, item_links)
    stated = store.select([DIALOGS], [MENTIONS], columns=["object"])["object"].to_pylist()
    walk = _Walk(store, item_iris, [*mentioned, *stated], with_backward(store, item_iris, settings))
    subjects, predicates, objects = walk.prune(walk.gather())
    if not len(subjects):
        linked = len(item_ids) - pc.starts_with(item_iris, ITEM_NAMESPACE).true_count
        raise InputError(
            f"The adjacency has no edges: {linked:,} of {len(item_ids):,} items are linked, and none has an "
            "allowed relation. Check that the graph covers the catalogue, and the build_adjacency parameters."
        )

    iris, entity_ids = walk.sorted_among(walk.items, walk.mentioned, subjects, objects)
    relation_iris, relation_ids = walk.sorted_among(predicates)
    entities = pa.table(
        [np.arange(len(iris)), iris, _labels(store, iris, catalogue, settings)], schema=ENTITIES
    )
    items = pa.table([item_ids, entity_ids[walk.items]], schema=ITEM_ENTITIES)
    edges = relation_ids[predicates], entity_ids[subjects], entity_ids[objects]
    return Adjacency(
        entities, items, *_edge_tables(relation_iris, *edges, settings.inverse_edges)
    ), walk.drops


def item_entities(catalogue: pa.Table, item_links: pa.Table) -> tuple[pa.Array, pa.Array]:
    """The items' ids, sorted, and each one's IRI."""
    ids = catalogue["item_id"].combine_chunks().sort()
    links = item_links["iri"].cast(pa.string()).take(pc.index_in(ids, item_links["item_id"])).combine_chunks()
    unlinked = pa.array(map(item_iri, ids.filter(links.is_null()).to_pylist()), pa.string())
    return ids, pc.replace_with_mask(links, links.is_null(), unlinked)


class _Walk:
    """The triples around the items. A mentioned entity counts as one hop away."""

    def __init__(
        self, store: TripleStore, items: pa.Array, mentioned: list[str], settings: AdjacencySettings
    ) -> None:
        self.store, self.settings, self.drops = store, settings, Drops()
        backward = pa.array(map(expand_iri, settings.backward), pa.string())
        self.iris, numbers = numbered(items, pa.array(mentioned, pa.string()), backward)
        self.items, self.mentioned, self.backward = numbers

    def gather(self) -> np.ndarray:
        seeds = self.iris.filter(self._marked(self.items, self.mentioned))
        predicates = allowed(self.store, self.settings)
        backward = sorted(set(self.iris.take(self.backward).to_pylist()).intersection(predicates))
        found: list[np.ndarray] = []
        visited = [np.flatnonzero(self._marked(self.items))]
        for _ in range(self.settings.hops):
            frontier = self.iris.take(visited[-1])
            forward = self._step(self.store.select(frontier, predicates, None, False, COLUMNS), side=0)
            objects, places = np.unique(forward[2], return_inverse=True)
            forward[2] = self._number(redirected(self.store, self.iris.take(objects), seeds))[0][places]
            reverse = self._step(self.store.select(None, backward, frontier, False, COLUMNS), side=2)
            found += forward, reverse
            reached = self._marked(self.mentioned, forward[2], reverse[0])
            visited.append(np.flatnonzero(reached & ~self._marked(*visited)))
        return self._distinct(np.hstack(found))

    def prune(self, triples: np.ndarray) -> np.ndarray:
        settings = self.settings
        triples = self._without("self_loop", triples, triples[0] == triples[2])

        is_hub = np.bincount(triples[2], minlength=len(self.iris)) > settings.max_hub_edges
        is_hub &= ~self._marked(self.items, self.mentioned)
        triples = self._without("hub", triples, is_hub[triples[0]] | is_hub[triples[2]])

        predicates, sizes = np.unique(triples[1], return_counts=True)
        by_size = sorted(zip(-sizes, self.iris.take(predicates).to_pylist(), predicates, strict=True))
        common = [
            at for size, _, at in by_size[: settings.max_relations] if -size >= settings.min_relation_edges
        ]
        triples = self._without("rare_relation", triples, ~np.isin(triples[1], common))

        return self._without("unreachable", triples, ~self._reachable(triples))

    def sorted_among(self, *numbers: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        """The IRIs that these numbers stand for, sorted, and for each number its place among them."""
        marked, places = self._marked(*numbers), np.zeros(len(self.iris), np.int32)
        iris, (places[marked],) = ranked(self.iris.filter(marked))
        return iris, places

    def _number(self, *columns: Texts) -> list[np.ndarray]:
        self.iris, (_, *numbers) = numbered(self.iris, *columns)
        return numbers

    def _marked(self, *numbers: np.ndarray) -> np.ndarray:
        marked = np.zeros(len(self.iris), bool)
        for some in numbers:
            marked[some] = True
        return marked

    def _step(self, found: pa.Table, side: int) -> np.ndarray:
        """The triples of one hop. `side` is the row of the end that the hop starts from."""
        if not len(found):
            return np.empty((3, 0), np.int32)
        triples = self._distinct(np.stack(self._number(*found.columns)))
        _, fans, sizes = np.unique(
            row_keys(triples[side], triples[1]), return_inverse=True, return_counts=True
        )
        return self._without("fan_out", triples, sizes[fans] > self.settings.max_fan_out)

    def _reachable(self, triples: np.ndarray) -> np.ndarray:
        """Which triples are still within the hops, now that some paths to them are gone."""
        subjects, predicates, objects = triples
        two_way, reached = self._marked(self.backward)[predicates], self._marked(self.items)
        for _ in range(self.settings.hops):
            within = reached[subjects] | two_way & reached[objects]
            reached |= self._marked(self.mentioned, subjects[within], objects[within])
        return within

    def _distinct(self, triples: np.ndarray) -> np.ndarray:
        _, firsts, counts = np.unique(row_keys(*triples), return_index=True, return_counts=True)
        self._note("duplicate", triples.shape[1] - len(firsts), triples[:, firsts[counts > 1]])
        return triples.take(firsts, axis=1)

    def _without(self, reason: str, triples: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
        self._note(reason, int(unwanted.sum()), triples.compress(unwanted, axis=1))
        return triples.compress(~unwanted, axis=1)

    def _note(self, reason: str, count: int, triples: np.ndarray) -> None:
        if not count:
            return
        self.drops.counts[reason] += count
        subjects = np.flatnonzero(self._marked(triples[0]))
        first_subjects = subjects[pc.bottom_k_unstable(self.iris.take(subjects), EXAMPLES).to_numpy()]
        terms = map(self.iris.take, triples[:, np.isin(triples[0], first_subjects)])
        lines = pc.binary_join_element_wise(*terms, " ").to_pylist()
        self.drops.examples[reason] = sorted(self.drops.examples.get(reason, []) + lines)[:EXAMPLES]


def _edge_tables(
    iris: pa.Array, relation: np.ndarray, head: np.ndarray, tail: np.ndarray, inverse_edges: bool
) -> tuple[pa.Table, pa.Table]:
    """The RELATIONS and the EDGES."""
    directions = [False, True] if inverse_edges else [False]
    if inverse_edges:
        relation = np.concatenate([2 * relation, 2 * relation + 1])
        head, tail = np.concatenate([head, tail]), np.concatenate([tail, head])
    order = row_keys(relation, head, tail).argsort()
    sizes = np.bincount(relation)
    relations = {
        "relation_id": np.arange(len(sizes)),
        "iri": [iri for iri in iris.to_pylist() for _ in directions],
        "inverse": directions * len(iris),
        "offset": np.cumsum(sizes) - sizes,
        "edges": sizes,
    }
    edges = [relation[order], head[order], tail[order]]
    return pa.table(relations, schema=RELATIONS), pa.table(edges, schema=EDGES)


def _labels(store: TripleStore, iris: pa.Array, catalogue: pa.Table, settings: AdjacencySettings) -> pa.Array:
    """An item with no link has its title."""
    is_item = pc.starts_with(iris, ITEM_NAMESPACE)
    ids = [unquote(iri.removeprefix(ITEM_NAMESPACE)) for iri in iris.filter(is_item).to_pylist()]
    titles = catalogue["title"].take(pc.index_in(pa.array(ids, pa.string()), catalogue["item_id"]))
    labels = pa.array(find_labels(store, iris, settings), pa.string())
    return pc.replace_with_mask(labels, is_item, pc.coalesce(titles.combine_chunks(), labels.filter(is_item)))


def find_labels(store: TripleStore, iris: pa.Array, settings: AdjacencySettings) -> list[str]:
    predicates = [expand_iri(name) for name in settings.label_predicates]
    return store.labels(iris.to_pylist(), predicates, settings.label_language or "en")


def allowed(store: TripleStore, settings: AdjacencySettings) -> list[str]:
    """Those of the graph's predicates that the settings let in."""
    is_listed = re.compile(patterns_regex(settings.include or settings.exclude)).match
    return [iri for iri in store.predicates() if bool(is_listed(iri)) == bool(settings.include)]


def with_backward(store: TripleStore, items: pa.Array, settings: AdjacencySettings) -> AdjacencySettings:
    """Where no predicate is named to be followed backward, take those that must be.

    A table of plain names has no convention for direction, and some graphs only point at their items.
    """
    if settings.backward:
        return settings
    usable = allowed(store, settings)
    is_no_loop = pc.field("subject") != pc.field("object")
    incoming = store.select(None, usable, items, False, ["predicate"], is_no_loop)
    predicates = sorted(pc.unique(incoming["predicate"]).to_pylist())
    if predicates and len(store.select(items, usable, literal=False, columns=["literal"])):
        predicates = [iri for iri in predicates if iri.startswith(RELATION_NAMESPACE)]
    return settings.model_copy(update={"backward": tuple(predicates)})


def redirected(store: TripleStore, iris: pa.Array, seeds: pa.Array) -> pa.Array:
    """For each IRI, the page that it redirects to, or else itself. A seed stays as the linker gave it."""
    redirects = store.select(iris, [REDIRECT], literal=False).sort_by("object")
    if not len(redirects):
        return iris
    redirects = redirects.filter(pc.invert(pc.is_in(redirects["subject"], seeds)))
    return pc.coalesce(
        redirects["object"].take(pc.index_in(iris, redirects["subject"])).combine_chunks(), iris
    )
