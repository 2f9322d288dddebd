"""The items that can be recommended, and the graph that they are nodes of."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from dialoom.core.tables import rows_table
from kg.adjacency.graph import FACET_FILES, FACETS, ITEM_DETAILS, load_facets
from kg.iri import full_title, iri_label, readable, split_qualifier
from train.recommender.matrices import Ragged
from train.turns import Mention, Turn, read_rows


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
    fact_years: dict[str, int | None] = field(default_factory=dict)
    """By item id, from the facts or the graph."""

    @classmethod
    def load(cls, folder: Path, graph: bool = True) -> Catalogue:
        """Without `graph`, the entities have no edges."""
        items = pq.read_table(folder / "catalogue.parquet").to_pydict()
        entity_of = dict(read_rows(folder / "item_entities.parquet", "item_id", "entity_id"))
        entities = pq.read_table(folder / "entities.parquet", columns=["iri", "label"]).to_pydict()
        edges = pq.read_table(folder / "edges.parquet", columns=["head", "relation_id", "tail"])
        edges = edges if graph else edges.slice(0, 0)
        details = folder / "item_details.parquet"
        return cls(
            ids=items["item_id"],
            names=items["title"],
            years=items["year"],
            item_entities=np.array([entity_of[item] for item in items["item_id"]], dtype=np.int64),
            iris=entities["iri"],
            labels=entities["label"],
            relations=list(read_rows(folder / "relations.parquet", "iri", "inverse")),
            edges=np.array([column.to_numpy() for column in edges.columns], dtype=np.int64),
            fact_years=dict(read_rows(details, "item_id", "year")) if details.exists() else {},
        )

    @classmethod
    def files_in(cls, release: Path) -> list[str]:
        """The files that a model takes along. A release of format 1 has no facets."""
        return [*cls.FILES, *(name for name in FACET_FILES if (release / name).exists())]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> dict[str, int]:
        return {item: column for column, item in enumerate(self.ids)}

    @cached_property
    def titles(self) -> list[str]:
        return [full_title(name, year) for name, year in zip(self.names, self.years, strict=True)]

    @cached_property
    def known_years(self) -> np.ndarray:
        """The catalogue's year, else that of the facts, else 0."""
        years = zip(self.ids, self.years, strict=True)
        return np.array([year or self.fact_years.get(item) or 0 for item, year in years], np.int64)

    @cached_property
    def entity_index(self) -> dict[str, int]:
        return {iri: entity for entity, iri in enumerate(self.iris)}

    @cached_property
    def entity_items(self) -> sparse.csr_array:
        """1 where the item is that entity, [entities, items]."""
        entries = np.ones(len(self), np.float32), (self.item_entities, np.arange(len(self)))
        return sparse.csr_array(entries, shape=(len(self.iris), len(self)))

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        """1 where an edge of any relation or direction joins two entities, [entities, entities]."""
        heads, _, tails = self.edges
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

    def named(self, contexts: Sequence[Sequence[Turn]]) -> np.ndarray:
        """True for the items that a context names, under any of their ids, [contexts, items]."""
        mentions = ([mention for turn in context for mention in turn.mentions] for context in contexts)
        entities = Ragged.of([list(set(map(self.entity_of, named)) - {None}) for named in mentions])
        return (entities.counts(len(self.iris)) @ self.entity_items).astype(bool).toarray()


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
