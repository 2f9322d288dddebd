import tempfile
from pathlib import Path

import networkx
import pyarrow as pa
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from dialoom.core.errors import InputError
from kg.adjacency.build import build_adjacency
from kg.adjacency.graph import AdjacencySettings
from kg.iri import DBO, DBR, RDF_TYPE, RDFS_LABEL, REDIRECT
from kg.sources.store import TripleStore, triples_table, write_triples
from pipeline.commands import export_rdf

FACTS = """
Heat starring Pacino, Heat starring De_Niro, Heat starring De_Niro, Heat country USA, Heat basedOn Heat,
Ronin starring Bobby_De_Niro, Ronin country USA, Ronin wikiPageWikiLink Paris,
Pacino occupation Actor, USA capital Washington, Actor field Theatre,
Hanks occupation Director, Director field Cinema, Mann directed Heat, Mann birthPlace Chicago
"""
OTHERS = [
    (DBR + "Bobby_De_Niro", REDIRECT, DBR + "De_Niro", False, None),
    (DBR + "Heat", RDF_TYPE, DBO + "Film", False, None),
    (DBR + "Heat", DBO + "runtime", "170", True, None),
    (DBR + "Pacino", RDFS_LABEL, "阿尔·帕西诺", True, "zh"),
    (DBR + "Pacino", RDFS_LABEL, 'Alfredo "Al" Pacino', True, "en"),
]
LINKS = {"1": "Heat", "2": "Ronin", "3": "Ronin", "4 b": None}
ONE_HOP = {"Heat starring Pacino", "Heat starring De_Niro", "Ronin starring De_Niro"}
COUNTRY = {"Heat country USA", "Ronin country USA"}
PEOPLE = {"Pacino occupation Actor", "Hanks occupation Director"}
DEFAULT = ONE_HOP | COUNTRY | PEOPLE | {"USA capital Washington"}


def build(folder, facts=None, links=LINKS, mentioned=("Hanks",), **settings):
    facts = [fact.split() for fact in FACTS.split(",")] if facts is None else facts
    rows = [(DBR + s, DBO + p, DBR + o, False, None) for s, p, o in facts] + OTHERS
    for part in range(2):
        write_triples(triples_table(rows[part::2]), folder / "triples" / f"{part}.parquet")
    items = pa.table(
        {
            "item_id": list(links),
            "title": [f"Title {item}" for item in links],
            "iri": [name and DBR + name for name in links.values()],
        }
    )
    mentions = [DBR + name for name in mentioned]
    return build_adjacency(TripleStore(folder), items, items, mentions, AdjacencySettings(**settings))


def named_edges(adjacency, inverse=False):
    entities = [iri.removeprefix(DBR) for iri in adjacency.entities["iri"].to_pylist()]
    return {
        f"{entities[edge['head']]} {relation['iri'].removeprefix(DBO)} {entities[edge['tail']]}"
        for relation in adjacency.relations.to_pylist()
        for edge in adjacency.edges.slice(relation["offset"], relation["edges"]).to_pylist()
        if relation["inverse"] == inverse and edge["relation_id"] == relation["relation_id"]
    }


@pytest.mark.parametrize(
    ("settings", "edges"),
    [
        ({}, DEFAULT),
        ({"hops": 1}, ONE_HOP | COUNTRY),
        ({"hops": 3}, DEFAULT | {"Actor field Theatre", "Director field Cinema"}),
        ({"include": ["dbo:star*"]}, ONE_HOP),
        ({"exclude": ["dbo:country", "dbo:wikiPage*", "rdf:type"]}, ONE_HOP | PEOPLE),
        ({"backward": ["dbo:directed"]}, DEFAULT | {"Mann directed Heat", "Mann birthPlace Chicago"}),
        ({"min_relation_edges": 2}, ONE_HOP | COUNTRY | PEOPLE),
        ({"max_relations": 1}, ONE_HOP),
        ({"max_hub_edges": 1, "mentioned": ["Hanks", "De_Niro"]}, ONE_HOP | PEOPLE),
        ({"max_fan_out": 1, "hops": 1}, COUNTRY | {"Ronin starring De_Niro"}),
    ],
)
def test_each_parameter_on_a_worked_example(tmp_path, settings, edges):
    assert named_edges(build(tmp_path, **settings)[0]) == edges


def test_tables_of_the_worked_example(tmp_path):
    adjacency, drops = build(tmp_path)
    assert named_edges(adjacency, inverse=True) == {" ".join(reversed(edge.split())) for edge in DEFAULT}
    edges = [tuple(edge.values()) for edge in adjacency.edges.to_pylist()]
    assert edges == sorted(set(edges))
    labels = adjacency.entities["label"].to_pylist()
    items = {row["item_id"]: labels[row["entity_id"]] for row in adjacency.items.to_pylist()}
    assert items == {"1": "Heat", "2": "Ronin", "3": "Ronin", "4 b": "Title 4 b"}
    assert {'Alfredo "Al" Pacino', "De Niro"} < set(labels)
    assert drops.counts == {"duplicate": 1, "self_loop": 1}
    assert drops.examples["self_loop"] == [f"{DBR}Heat {DBO}basedOn {DBR}Heat"]
    assert not named_edges(build(tmp_path, inverse_edges=False)[0], inverse=True)


def test_no_edges_and_mistyped_predicates_are_explained(tmp_path):
    with pytest.raises(InputError, match="no edges: 0 of 1 items are linked"):
        build(tmp_path, links={"1": None}, mentioned=[])
    with pytest.raises(ValueError, match="'starring' is no predicate"):
        AdjacencySettings(include=["starring"])


nodes = st.sampled_from("ABCDEFGH")


@settings(max_examples=25)
@given(st.lists(st.tuples(nodes, st.sampled_from("pq"), nodes), max_size=16), st.integers(1, 3))
def test_hops_agree_with_networkx(facts, hops):
    facts = [("A", "p", "B"), *facts]
    graph = networkx.DiGraph((subject, value) for subject, _, value in facts)
    expanded = networkx.single_source_shortest_path_length(graph, "A", cutoff=hops - 1)
    with tempfile.TemporaryDirectory() as folder:
        adjacency, _ = build(Path(folder), facts, {"1": "A"}, [], hops=hops)
    assert named_edges(adjacency) == {f"{s} {p} {o}" for s, p, o in facts if s in expanded and s != o}


@pytest.mark.parametrize("name", ["graph.nt", "graph.ttl"])
def test_rdf_export(tmp_path, name):
    build(tmp_path)[0].save(tmp_path)
    export_rdf.run(tmp_path / name, tmp_path)
    graph = rdflib.Graph().parse(tmp_path / name)
    facts = {f"{s} {p} {o}".replace(DBR, "").replace(DBO, "") for s, p, o in graph if str(p).startswith(DBO)}
    assert facts == DEFAULT
    query = "SELECT ?id ?film { ?item <http://purl.org/dc/terms/identifier> ?id OPTIONAL { ?item owl:sameAs ?film } }"
    item_map = {str(item): film and str(film).removeprefix(DBR) for item, film in graph.query(query)}
    assert item_map == LINKS
