from pydantic import BaseModel, Field

from kg.iri import WIKIDATA_DETAIL, Predicate, PredicatePattern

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
    min_relation_edges: int = Field(1, ge=1, description="Drop relations with fewer edges.")
    max_relations: int = Field(48, ge=1, description="Keep at most this many relations, the commonest.")
    max_fan_out: int = Field(500, ge=1, description="Skip a relation of which one entity has more edges.")
    max_hub_edges: int = Field(
        5000, ge=1, description="Drop an entity that more edges point at, unless the dialogs name it."
    )
    label_predicates: tuple[Predicate, ...] = Field(("rdfs:label",), description="Where labels come from.")
    label_language: str | None = Field(None, description="The labels' language; by default, the linker's.")
