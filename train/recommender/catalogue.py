"""The items that can be recommended, and the graph that they are nodes of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from dialoom.core.tables import rows_table
from kg.adjacency.graph import FACET_FILES, FACETS, ITEM_DETAILS, load_facets
from kg.iri import full_title, iri_label, readable, split_qualifier
from train.recommender.matrices import CELLS_AT_ONCE, Ragged, one_hot
from train.turns import Mention, Turn, further_turns, read_rows, read_table


@dataclass(frozen=True)
class Catalogue:
    """Items in the order of the model's score columns. Two items may share an entity."""

    FILES = (
        "catalogue.parquet",
        "item_entities.parquet",
        "entities.parquet",
        "relations.parquet",
        "edges.parquet",
    )

    ids: list[str]
    names: list[str]
    years: list[int | None]
    item_entities: np.ndarray
    iris: list[str]
    labels: list[str]
    relations: list[tuple[str, bool]]
    """Each relation's IRI, and whether it is that predicate's inverse."""
    edges: np.ndarray
    """Heads, relations and tails, [3, edges]."""
    fact_years: np.ndarray | int = 0
    """Each item's year from the facts or the graph, or 0."""

    @classmethod
    def load(cls, folder: Path, graph: bool = True) -> Catalogue:
        """Without `graph`, the entities have no edges."""
        items = read_table(folder / "catalogue.parquet", "item_id", "title", "year")
        linked = read_table(folder / "item_entities.parquet", "item_id", "entity_id")
        entities = read_table(folder / "entities.parquet", "iri", "label")
        edges = read_table(folder / "edges.parquet", "head", "relation_id", "tail")
        edges, fact_years = edges if graph else edges.slice(0, 0), 0
        if (folder / "item_details.parquet").exists():
            details = read_table(folder / "item_details.parquet", "item_id", "year")
            years = details["year"].take(pc.index_in(items["item_id"], details["item_id"]))
            fact_years = years.fill_null(0).to_numpy()
        return cls(
            ids=items["item_id"].to_pylist(),
            names=items["title"].to_pylist(),
            years=items["year"].to_pylist(),
            item_entities=linked["entity_id"].to_numpy()[places_in(items["item_id"], linked["item_id"])],
            iris=entities["iri"].to_pylist(),
            labels=entities["label"].to_pylist(),
            relations=list(read_rows(folder / "relations.parquet", "iri", "inverse")),
            edges=np.array([column.to_numpy() for column in edges.columns], np.int32),
            fact_years=fact_years,
        )

    @classmethod
    def files_in(cls, release: Path) -> list[str]:
        """The files that a model takes along. A release of format 1 has no facets."""
        return [*cls.FILES, *(name for name in FACET_FILES if (release / name).exists())]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def batch(self) -> int:
        """How many contexts to score at a time."""
        return max(1, min(512, CELLS_AT_ONCE // len(self)))

    @cached_property
    def index(self) -> dict[str, int]:
        return {item: column for column, item in enumerate(self.ids)}

    @cached_property
    def titles(self) -> list[str]:
        return [full_title(name, year) for name, year in zip(self.names, self.years, strict=True)]

    @cached_property
    def known_years(self) -> np.ndarray:
        """The catalogue's year, else that of the facts, else 0."""
        years = np.array([year or 0 for year in self.years], np.int64)
        return np.where(years, years, self.fact_years)

    @cached_property
    def entity_index(self) -> dict[str, int]:
        return {iri: entity for entity, iri in enumerate(self.iris)}

    @cached_property
    def entity_items(self) -> sparse.csr_array:
        """1 where the item is that entity, [entities, items]."""
        return one_hot(self.item_entities, len(self.iris)).T.tocsr()

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        """1 where an edge of any relation or direction joins two entities, [entities, entities]."""
        heads, _, tails = self.edges.astype(np.int32, copy=False)
        joined = sparse.csr_array((np.ones(len(heads), bool), (heads, tails)), shape=(len(self.iris),) * 2)
        return (joined + joined.T).astype(np.float32)

    def around(self, entity: int) -> np.ndarray:
        graph = self.neighbours
        return graph.indices[graph.indptr[entity] : graph.indptr[entity + 1]]

    def entity_of(self, mention: Mention) -> int | None:
        """None if the mention names something outside the graph."""
        if mention.item_id in self.index:
            return int(self.item_entities[self.index[mention.item_id]])
        return self.entity_index.get(mention.iri or "")

    def entities_of(self, mentions: Iterable[Mention]) -> set[int]:
        return {entity for entity in map(self.entity_of, mentions) if entity is not None}

    def named(self, contexts: Sequence[Sequence[Turn]]) -> np.ndarray:
        """True for the items that a context names, under any of their ids, [contexts, items]."""
        further = list(further_turns(contexts))
        mentions = ((mention for turn in turns for mention in turn.mentions) for _, turns in further)
        entities = Ragged.of(map(self.entities_of, mentions))
        named = (entities.counts(len(self.iris)) @ self.entity_items).astype(bool).toarray()
        for row, (shared, _) in enumerate(further):
            if shared:
                named[row] |= named[row - 1]
        return named

    def edge_between(self, first: int, second: int) -> int:
        """The first edge that joins two neighbours, in either direction."""
        pairs, edges = self._edges_by_pair
        return int(edges[pairs.searchsorted(min(first, second) * len(self.iris) + max(first, second))])

    @cached_property
    def _edges_by_pair(self) -> tuple[np.ndarray, np.ndarray]:
        heads, _, tails = self.edges.astype(np.int64)
        return np.unique(
            np.minimum(heads, tails) * len(self.iris) + np.maximum(heads, tails), return_index=True
        )


def places_in(values: pa.ChunkedArray, among: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return pc.index_in(values, among).to_numpy()


def read_facets(folder: Path, catalogue: Catalogue) -> tuple[pa.Table, pa.Table]:
    """The FACETS and ITEM_DETAILS of a model or a release. Format 1 has none, so its items' edges stand in."""
    facets, details = load_facets(folder)
    if len(details):
        return facets, details
    items = defaultdict(list)
    for item, entity in zip(catalogue.ids, catalogue.item_entities.tolist(), strict=True):
        items[entity].append(item)
    names = [readable(iri_label(predicate)) for predicate, _ in catalogue.relations]
    rows = []
    for head, relation, tail in catalogue.edges.T.tolist():
        predicate, inverse = catalogue.relations[relation]
        if head in items and not inverse:
            value = split_qualifier(catalogue.labels[tail])[0]
            rows += [(item, names[relation], value, catalogue.iris[tail], predicate) for item in items[head]]
    years = [(item, year, None) for item, year in zip(catalogue.ids, catalogue.years, strict=True)]
    return rows_table(sorted(rows), FACETS), rows_table(years, ITEM_DETAILS)
