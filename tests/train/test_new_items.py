"""Items that join a trained model."""

import shutil
from pathlib import Path

import pytest

from dialoom.core.errors import InputError
from kg.adjacency.graph import load_facets
from pipeline.commands import add_items as command
from train.recommender.new_items import add_items
from train.recommender.recommender import Recommender
from train.recommender.settings import RecommenderSettings
from train.recommender.training import train_recommender
from train.responder.responder import Responder

CATALOGUE = """item_id,title,year,genre,director,description
n1,Moth Orchard,2031,horror,Ilse Brandvold,A beekeeper hears whispers in the hives.
n2,Paddle Club,2030,comedy,,Retirees enter a canoe race.
"""
SEQUEL = {"id": 9001, "title": "Moth Orchard Returns", "genre": ["horror"], "director": "Ilse Brandvold"}


@pytest.fixture(scope="module")
def models(sample_workspace, tmp_path_factory):
    workspace = tmp_path_factory.mktemp("added")
    for name in ("recommender", "responder"):
        shutil.copytree(sample_workspace / "models" / name, workspace / "models" / name)
    (workspace / "new.csv").write_text(CATALOGUE)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(workspace)
        command.run(workspace / "new.csv")
    return workspace / "models"


def place(recommender, item, text):
    return [found.id for found in recommender.recommend(text, k=1000)].index(item)


def test_a_new_item_is_recommended_for_its_facts_and_can_be_named(models):
    recommender = Recommender.load(models / "recommender")
    for wish, fitting, other in ("I love horror", "n1", "n2"), ("I love comedies", "n2", "n1"):
        assert place(recommender, fitting, wish) < min(25, place(recommender, other, wish))
    assert place(recommender, "n1", "Anything by Ilse Brandvold?") < 10
    for text in ("I loved Moth Orchard", "I loved @n1"):
        assert [mention.item_id for mention in recommender.link(text)[0].mentions] == ["n1"]
        assert "n1" not in [item.id for item in recommender.recommend(text, k=1000)]


def test_the_responder_gets_the_items_too_with_the_graphs_own_entities(models):
    assert Responder.load(models / "responder").recommender.catalogue.titles[-2] == "Moth Orchard (2031)"
    facets, details = load_facets(models / "responder/recommender")
    iris = [row["iri"] for row in facets.to_pylist() if row["item_id"] == "n1"]
    assert "http://dbpedia.org/resource/Horror_film" in iris
    assert details["description"][-1].as_py() == "Retirees enter a canoe race."


def test_the_known_items_keep_their_scores(models, sample_workspace):
    before, after = (
        Recommender.load(folder / "recommender").recommend("I loved Toy Story", k=1000)
        for folder in (sample_workspace / "models", models)
    )
    # New items share genres with known ones, which moves the graph's signals a little.
    scores = {item.id: item.score for item in after}
    assert [scores[item.id] for item in before[:10]] == pytest.approx(
        [item.score for item in before[:10]], 0.1
    )


def test_items_are_added_again_from_python_into_a_copy(models, tmp_path):
    known = {"item_id": "n1", "title": "Moth Orchard"}
    assert add_items(str(models / "recommender"), [known, SEQUEL], tmp_path / "copy") == ["9001"]
    assert place(Recommender.load(tmp_path / "copy"), "9001", "I loved @n1") < 5
    assert "9001" not in Recommender.load(models / "recommender").catalogue.ids
    assert add_items(tmp_path / "copy", [SEQUEL]) == []


@pytest.mark.parametrize(
    ("items", "out", "cause"),
    [
        ([{"id": "n1", "title": "Other"}], None, "item 1: the id n1 is taken by 'Moth Orchard'"),
        ([SEQUEL, {"title": "No id"}], None, "item 2: give a list of dicts"),
        ([SEQUEL], "responder", "exists already"),
    ],
)
def test_what_would_lose_something_is_refused(models, items, out, cause):
    with pytest.raises(InputError, match=cause):
        add_items(models / "recommender", items, out and models / out)


def test_the_papers_model_takes_an_item_without_facts(sample_workspace, tmp_path):
    settings = RecommenderSettings(variant="paper", width=4, epochs=1, refit=False)
    train_recommender(sample_workspace / "release/knowledge", tmp_path, settings)
    add_items(tmp_path, [{"id": "x", "title": "Zzyzx"}])
    assert "x" in [item.id for item in Recommender.load(tmp_path).recommend("Hello", k=1000)]


def test_the_advice_for_an_unknown_table_works(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("odd.csv").write_text("code,film\nn3,Salt Harbour\n")
    with pytest.raises(InputError, match=r"in params\.yaml, under import_dialogs"):
        command.run(Path("odd.csv"), models / "recommender", Path("copy"))
    Path("params.yaml").write_text(
        'import_dialogs: {files: {"odd.csv": {columns: {item_id: code, title: film}}}}'
    )
    command.run(Path("odd.csv"), models / "recommender", Path("copy"))
    assert Recommender.load("copy").catalogue.names[-1] == "Salt Harbour"


def test_a_damaged_row_stops_the_addition(models, tmp_path):
    (tmp_path / "new.jsonl").write_text('{"id": "n4", "title": "Whole"}\n{"id": "n5", "title": "Cut\n')
    with pytest.raises(InputError, match="line 2"):
        add_items(models / "recommender", tmp_path / "new.jsonl")
