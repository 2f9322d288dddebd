"""A user's own small graph, through the stages and the commands that read their output."""

import io
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from dialoom.core.errors import InputError
from dialoom.core.yaml_files import validate
from kg.linking.spotter import Spotter
from kg.sources.settings import GraphSettings
from pipeline.commands import annotate_entities, export_rdf
from pipeline.stages import build_adjacency, freeze, import_dialogs, import_graph, link_entities
from pipeline.workspace import layout

FILES = {
    "books.csv": "item_id,title\n1,Rebecca\n2,Emma\n",
    "talks.csv": "dialog_id,role,text\n1,seeker,A novel?\n1,recommender,Try @1\n",
    "books.ttl": """
        @prefix : <http://example.org/> .
        @prefix s: <http://schema.org/> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :w1 a s:Book ; rdfs:label "Rebecca"@en-GB ; s:author :p1 .
        :w2 a s:Book ; rdfs:label "Emma"@enm ; s:author :p2 .
        :p1 rdfs:label "Daphne du Maurier"@en-GB .
    """,
    "books.yaml": "items: {types: [schema:Book]}\n",
}


@pytest.fixture(autouse=True)
def imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    import_dialogs.run([Path("books.csv"), Path("talks.csv")])
    import_graph.run([Path("books.ttl")])


def build(**options):
    link_entities.run(domain=Path("books.yaml"), **options)
    build_adjacency.run()


@pytest.mark.parametrize("setting", ["", "language: en-GB"])
def test_regional_labels_are_in_their_language(setting):
    Path("books.yaml").write_text(FILES["books.yaml"] + setting)
    build()
    links = pq.read_table(layout.LINKS / "item_links.parquet")["iri"].to_pylist()
    assert links == ["http://example.org/w1", None]
    assert "Daphne du Maurier" in pq.read_table(layout.ADJACENCY / "entities.parquet")["label"].to_pylist()


def test_misspelt_predicates_are_named(capsys):
    domain = FILES["books.yaml"] + "groups: [{kind: author, predicates: [schema:author]}]"
    Path("books.yaml").write_text(domain)
    build()
    assert "Check" not in capsys.readouterr().err
    Path("books.yaml").write_text(domain.replace("schema:author", "schema:Author"))
    Path("params.yaml").write_text("build_adjacency: {include: [schema:author, 'schema:gnre*']}")
    build()
    said = capsys.readouterr().err
    assert "gives the items no author" in said and "No edge has the predicate schema:gnre*." in said


def test_an_override_that_the_graph_lacks_is_named(capsys):
    Path("fixes.csv").write_text("item_id,iri\n1,http://example.org/w1\n2,http://example.org/W2\n")
    build(overrides=Path("fixes.csv"))
    said = capsys.readouterr().err
    assert "no facts about 1 of the overrides' IRIs, such as http://example.org/W2" in said


def test_a_release_stands_in_for_the_artifacts():
    build()
    freeze.run("knowledge")
    Path("artifacts").rename("gone")
    export_rdf.run(Path("out.nt"))
    assert "<http://schema.org/author>" in Path("out.nt").read_text()


def test_freeze_refuses_folders_that_are_not_the_branchs():
    build()
    with pytest.raises(InputError, match=r"needs one folder each of .*import-graph"):
        freeze.run("knowledge", [layout.DIALOGS, layout.LINKS, layout.ADJACENCY])
    assert not layout.KNOWLEDGE_RELEASE.exists()


def test_each_piped_line_is_read_once(monkeypatch, capsys):
    build()
    read, seen = Spotter.read, []
    monkeypatch.setattr(Spotter, "read", lambda self, words: seen.extend(words.lasts) or read(self, words))
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"line {n} @1\n" for n in range(300))))
    annotate_entities.run()
    assert len(seen) == capsys.readouterr().out.count("example.org/w1") == 300


def test_an_endpoint_with_a_password_is_refused_without_repeating_it():
    with pytest.raises(InputError, match="out of the URL") as refusal:
        validate(GraphSettings, {"endpoint": "http://me:secret@127.0.0.1/sparql"}, Path("params.yaml"))
    assert "secret" not in str(refusal.value)
