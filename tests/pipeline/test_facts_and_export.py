"""Books with a plain-name graph and facts, through the data stages, out to UniCRS's layout and back."""

import json
from contextlib import chdir
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from dialoom.core.errors import InputError
from kg.adjacency.graph import Adjacency, load_facets
from kg.iri import name_iri
from pipeline.commands import export_unicrs
from pipeline.stages import build_adjacency, freeze, import_dialogs, import_graph, link_entities
from pipeline.workspace import layout

TALKS = [
    ("I like Ida Brandt & mysteries", "Then @1, or @3 by Olaf Wendt"),
    ("Anything by Olaf Wendt?", "Try @3"),
    ("I loved @2", "You would like @1"),
]
FILES = {
    "books.csv": "item_id,title,year,genres\n"
    "1,The Salt Marsh,1987,Mystery|Sea Story\n2,Low Tide,,Mystery\n3,Adrift,,\n",
    "talks.csv": "dialog_id,split,role,text\n"
    + "".join(
        f'{n},{split},seeker,"{post}"\n{n},{split},recommender,"{reply}"\n'
        for n, (split, (post, reply)) in enumerate(zip(("train", "valid", "test"), TALKS, strict=True))
    ),
    "graph.tsv": "The Salt Marsh\tauthor\tIda Brandt\nLow Tide\tauthor\tIda Brandt\nIda Brandt\tborn in\tHull\n",
    "facts.csv": "id,author,agent\n1,ida brandt,kim@example.org\n3,Olaf Wendt,\n9,Nobody Known,\n",
}


def build(folder, dialogs, graph=None, facts=None):
    folder.mkdir()
    with chdir(folder):
        import_dialogs.run(dialogs)
        import_graph.run(graph, facts=facts)
        link_entities.run()
        build_adjacency.run()
    return folder


def edges(workspace):
    graph = Adjacency.load(workspace / layout.ADJACENCY)
    labels, relations = graph.entities["label"].to_pylist(), graph.relations.to_pylist()
    return {
        (labels[head], relations[relation]["iri"].rpartition(":")[2], labels[tail])
        for relation, head, tail in zip(*graph.edges.to_pydict().values(), strict=True)
        if not relations[relation]["inverse"]
    }


def rows(path, *columns):
    return [tuple(row.values()) for row in pq.read_table(path, columns=list(columns)).to_pylist()]


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("books")
    for name, text in FILES.items():
        (top / name).write_text(text)
    return top


@pytest.fixture(scope="module")
def books(top):
    return build(
        top / "books", [top / "books.csv", top / "talks.csv"], [top / "graph.tsv"], [top / "facts.csv"]
    )


@pytest.fixture(scope="module")
def exported(books):
    with chdir(books):
        freeze.run("knowledge")
        export_unicrs.run(Path("unicrs"))
    return books / "unicrs"


GENRES = {
    ("The Salt Marsh", "genres", "Mystery"),
    ("The Salt Marsh", "genres", "Sea Story"),
    ("Low Tide", "genres", "Mystery"),
}


def test_graph_catalogue_and_facts_become_one_graph(books):
    assert edges(books) == GENRES | {
        ("The Salt Marsh", "author", "Ida Brandt"),
        ("Low Tide", "author", "Ida Brandt"),
        ("Ida Brandt", "born_in", "Hull"),
        ("Adrift", "author", "Olaf Wendt"),
    }
    assert (name_iri("Olaf Wendt"),) in rows(books / layout.LINKS / "mentions.parquet", "iri")
    assert json.loads((books / layout.GRAPH / "metrics.json").read_text())["facts_of_unknown_items"] == 1
    assert "kim@" not in str(pq.read_table(books / layout.GRAPH / "item_facts.parquet").to_pylist())


def test_a_catalogue_with_columns_needs_no_graph(top):
    assert edges(build(top / "alone", [top / "books.csv", top / "talks.csv"])) == GENRES


def test_facts_under_other_ids_are_refused(books, tmp_path):
    (tmp_path / "facts.csv").write_text("item_id,author\ntt1,Ida Brandt\n")
    with pytest.raises(InputError, match=r"such as 'tt1'.*like '1'"):
        import_graph.run(dialogs=books / layout.DIALOGS, out=tmp_path / "out", facts=[tmp_path / "facts.csv"])


def test_the_release_keeps_the_facets(books, exported):
    facets, details = load_facets(books / layout.KNOWLEDGE_RELEASE)
    assert facets.filter(facets["item_id"].to_numpy() == "3")["value"].to_pylist() == ["Olaf Wendt"]
    assert details["year"].to_pylist() == [1987, None, None]


def test_the_export_has_what_unicrs_looks_up(exported):
    entities, relations, graph, items = (
        json.loads((exported / f"{name}.json").read_text())
        for name in ("entity2id", "relation2id", "dbpedia_subkg", "item_ids")
    )
    _, reply = json.loads((exported / "train_data_dbpedia.jsonl").read_text())
    assert reply["role"] == "RECOMMENDER"
    assert reply["text"] == "Then The Salt Marsh (1987), or Adrift by Olaf Wendt"
    assert reply["movie_name"] == ["The Salt Marsh (1987)", "Adrift"]
    marsh, adrift = (entities[link] for link in reply["movie_link"])
    assert {marsh, adrift} < set(items)
    author = [relations["<urn:dialoom:relation:author>"], entities[reply["entity_link"][0]]]
    assert graph[str(adrift)] == [[relations["self_loop"], adrift], author]


def test_the_export_reads_back_as_the_same_dialogs_and_edges(top, books, exported):
    again = build(top / "again", [exported], [exported])
    assert edges(again) == edges(books)
    for table, columns in {
        layout.DIALOGS / "messages.parquet": ("dialog_id", "split", "position", "role", "text"),
        layout.DIALOGS / "catalogue.parquet": ("item_id", "title", "year"),
        layout.LINKS / "mentions.parquet": ("dialog_id", "position", "item_id"),
    }.items():
        assert rows(again / table, *columns) == rows(books / table, *columns)
