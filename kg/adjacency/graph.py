"""The adjacency's settings and four tables, and the two tables that describe the items."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from dialoom.core.tables import described_schema, written_by
from kg.iri import ITEM_NAMESPACE, WIKIDATA_DETAIL, Predicate, PredicatePattern

# These describe a wiki page or the vocabulary, not the thing. On DBpedia they outnumber the facts.
BOOKKEEPING = (
    "dbo:thumbnail",
    "dbo:wikiPage*",
    "dbp:*",
    "foaf:depiction",
    "foaf:homepage",
    "foaf:isPrimaryTopicOf",
    "owl:*",
    "prov:*",
    "rdf:type",
    "rdfs:*",
    "schema:about",
    "wdt:P18",
    "wdt:P31",
    *WIKIDATA_DETAIL,
)


class AdjacencySettings(BaseModel, extra="forbid", frozen=True):
    hops: int = Field(2, ge=1, le=5, description="How far to go from the catalogue's items.")
    inverse_edges: bool = Field(True, description="Add each edge reversed, under a relation of its own.")
    include: tuple[PredicatePattern, ...] = Field(
        (), description="If any are given, use only these predicates. A final * matches any ending."
    )
    exclude: tuple[PredicatePattern, ...] = Field(
        BOOKKEEPING, description="Predicates to leave out, when `include` is empty."
    )
    backward: tuple[Predicate, ...] = Field(
        (), description="Predicates that are also followed from object to subject."
    )
    min_relation_edges: int = Field(
        1, ge=1, description="Drop relations with fewer edges. KBRD keeps those with over 1,000."
    )
    max_relations: int = Field(48, ge=1, description="Keep at most this many relations, the commonest.")
    max_fan_out: int = Field(500, ge=1, description="Skip a relation of which one entity has more edges.")
    max_hub_edges: int = Field(
        5000, ge=1, description="Drop an entity that more edges point at, unless the dialogs name it."
    )
    label_predicates: tuple[Predicate, ...] = Field(("rdfs:label",), description="Where labels come from.")
    label_language: str | None = Field(None, description="The labels' language; by default, the linker's.")


ENTITIES = described_schema(
    ("entity_id", pa.int32(), "The row's number. Rows are sorted by IRI."),
    ("iri", pa.string(), f"Normalised IRI; {ITEM_NAMESPACE}<item_id> for an item with no link."),
    ("label", pa.string(), "The graph's label, else the item's title or the name in the IRI."),
)
ITEM_ENTITIES = described_schema(
    ("item_id", pa.string(), "Catalogue id. Every item has a row."),
    ("entity_id", pa.int32(), "The item's entity. Two items may share one."),
)
RELATIONS = described_schema(
    ("relation_id", pa.int32(), "The row's number. Rows are sorted by IRI, then by `inverse`."),
    ("iri", pa.string(), "The predicate."),
    ("inverse", pa.bool_(), "Whether the edges run from object to subject."),
    ("offset", pa.int64(), "The relation's first row in edges.parquet."),
    ("edges", pa.int64(), "Its number of rows there."),
)
EDGES = described_schema(
    ("relation_id", pa.int32(), "The relation. Rows are sorted by relation, head and tail."),
    ("head", pa.int32(), "The entity that the edge leaves."),
    ("tail", pa.int32(), "The entity that it reaches, never the head itself."),
)
FACETS = described_schema(
    ("item_id", pa.string(), "The catalogue item. Rows are sorted by item, relation and value."),
    ("relation", pa.string(), "The relation's readable name, such as director."),
    ("value", pa.string(), "The entity's name without a qualifier in brackets, or the literal's text."),
    ("iri", pa.string(), "The entity; null for a literal."),
    ("predicate", pa.string(), "The relation's IRI."),
)
ITEM_DETAILS = described_schema(
    ("item_id", pa.string(), "Catalogue id. Every item has a row."),
    ("year", pa.int32(), "From the catalogue, else the facts, else the graph."),
    ("description", pa.string(), "From the facts, else the graph."),
)
FACET_FILES = {"facets.parquet": FACETS, "item_details.parquet": ITEM_DETAILS}


def load_facets(folder: Path | str) -> tuple[pa.Table, pa.Table]:
    """The FACETS and ITEM_DETAILS of a stage's output or a release. Both are empty for format 1."""
    facets, details = (
        pq.ParquetFile(Path(folder) / name).read() if (Path(folder) / name).exists() else schema.empty_table()
        for name, schema in FACET_FILES.items()
    )
    return facets, details


@dataclass(frozen=True)
class Adjacency:
    entities: pa.Table
    items: pa.Table
    relations: pa.Table
    edges: pa.Table

    FILES = ("entities.parquet", "item_entities.parquet", "relations.parquet", "edges.parquet")

    @classmethod
    def load(cls, folder: Path | str) -> Adjacency:
        """Read the tables from a stage's output or from a release."""
        paths = [written_by("build-adjacency", Path(folder) / name) for name in cls.FILES]
        return cls(*(pq.ParquetFile(path).read() for path in paths))

    def save(self, folder: Path) -> None:
        tables = self.entities, self.items, self.relations, self.edges
        for name, table in zip(self.FILES, tables, strict=True):
            pq.write_table(table.combine_chunks(), folder / name, compression="zstd")
