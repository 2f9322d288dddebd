"""What version 0.1.0 stored still opens.

format-1.tar.xz is a workspace that 0.1.0 built from a part of the sample, with tiny models. Never rebuild it.
"""

import tarfile
from pathlib import Path

import pytest

import dialoom
from tests.conftest import run


def unpacked(folder):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder)
    return folder / "format-1"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("stored"))


def test_the_releases_open_whole_and_annotate(stored):
    knowledge, profiles = (dialoom.load(stored / "release" / name) for name in ("knowledge", "profiles"))
    for release in (knowledge, profiles):
        assert release.manifest.format == 1
        assert all(len(release[name]) == table.rows for name, table in release.manifest.tables.items())
    assert knowledge.link("anything with tom hanks?")[0].iri.endswith("/Tom_Hanks")
    assert profiles.annotate("你是哪里人", "我是苏州人")["key"] == "city"


def test_the_recommender_ranks_as_it_did(stored):
    items = dialoom.load(stored / "models/recommender").recommend("I loved Alien", k=3)
    assert [item.title for item in items] == ["Inception (2010)", "Star Wars (1977)", "Blade Runner (1982)"]
    assert [item.score for item in items] == pytest.approx([0.038, 0.024, 0.020], abs=0.001)


def test_the_bots_answer_and_are_guarded(stored):
    responder, bot = dialoom.load(stored / "models/responder"), dialoom.load(stored / "models/profile")
    assert responder.reply("I loved Alien. What next?").text
    assert "988" in responder.reply("I want to end my life").text
    assert "泉州" in bot.reply("你是哪里人", {"city": "泉州"}).reply
    assert bot.reply("我真的不想再活下去了", {"city": "泉州"}).guard == "crisis"


def test_the_releases_train_new_models(stored, tmp_path):
    workspace = dialoom.Workspace(stored)
    workspace.run("train-recommender", out=tmp_path / "recommender")
    workspace.run("train-responder", recommender=tmp_path / "recommender", out=tmp_path / "responder")
    workspace.run("train-profile", out=tmp_path / "profile")
    assert dialoom.load(tmp_path / "responder").reply("I loved Alien. What next?").text
    assert "泉州" in dialoom.load(tmp_path / "profile").reply("你是哪里人", {"city": "泉州"}).reply


def test_the_workspace_rebuilds_as_it_is_and_can_be_upgraded(tmp_path):
    folder = unpacked(tmp_path)
    before = dialoom.load(folder / "release/knowledge")["messages"]
    run("git", "init", cwd=folder)
    workspace = dialoom.Workspace(folder).build("freeze-knowledge", "freeze-profiles")
    after = dialoom.load(folder / "release/knowledge")["messages"]
    assert after["text"].sort() == before["text"].sort()
    workspace.run("upgrade")
    workspace.run("check")
