"""The subgraph and the item map as RDF."""

from pathlib import Path

import rdflib
from rdflib.namespace import DCTERMS, OWL, RDFS

from dialoom.core.errors import InputError
from kg.adjacency.graph import Adjacency, item_iri
from kg.iri import PREFIXES

FORMATS = {".nt": "nt", ".ttl": "turtle"}


def to_rdf(adjacency: Adjacency) -> rdflib.Graph:
    """Forward edges and labels. Each item has its id, and is `owl:sameAs` its entity if it is linked."""
    # This store keeps the order of insertion, so the same adjacency is written as the same bytes.
    graph = rdflib.Graph(store="SimpleMemory", bind_namespaces="none")
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    nodes = [rdflib.URIRef(iri) for iri in adjacency.entities["iri"].to_pylist()]
    for node, label in zip(nodes, adjacency.entities["label"].to_pylist(), strict=True):
        graph.add((node, RDFS.label, rdflib.Literal(label)))
    for relation in adjacency.relations.to_pylist():
        if not relation["inverse"]:
            predicate = rdflib.URIRef(relation["iri"])
            for edge in adjacency.edges.slice(relation["offset"], relation["edges"]).to_pylist():
                graph.add((nodes[edge["head"]], predicate, nodes[edge["tail"]]))
    for row in adjacency.items.to_pylist():
        item, entity = rdflib.URIRef(item_iri(row["item_id"])), nodes[row["entity_id"]]
        graph.add((item, DCTERMS.identifier, rdflib.Literal(row["item_id"])))
        if item != entity:
            graph.add((item, OWL.sameAs, entity))
    return graph


def rdf_format(path: Path) -> str:
    """rdflib's name for the syntax that the file's suffix asks for."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: unknown RDF suffix. Use one of {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]
