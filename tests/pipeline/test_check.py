"""What `dialoom check` must not call ready."""

from pathlib import Path

import pytest

from pipeline.workspace import layout
from pipeline.workspace.checking import check_workspace
from pipeline.workspace.params import Params
from pipeline.workspace.scaffold import create_workspace, gather_sources


@pytest.fixture(autouse=True)
def profiles_workspace(tmp_path, monkeypatch):
    create_workspace(tmp_path / "w", gather_sources(pairs=[layout.SAMPLE / "pairs"]))
    monkeypatch.chdir(tmp_path / "w")


def faults():
    return [finding.text for finding in check_workspace(Params()) if not finding.ok]


@pytest.mark.parametrize(("encoding", "count"), [("utf-8-sig", 0), ("utf-16", 1)])
def test_parameters_that_dvc_cannot_read(encoding, count):
    text = layout.PARAMS.read_text("utf-8").replace("unspecified", "泉州大学对话实验室")
    layout.PARAMS.write_text(text, encoding)
    assert ["Save it as UTF-8" in fault for fault in faults()] == [True] * count


def test_a_few_words_of_gbk_in_the_parameters():
    text = layout.PARAMS.read_text("utf-8").replace("unspecified", "泉州大学对话实验室")
    layout.PARAMS.write_text(text, "gb18030")
    assert any("Save it as UTF-8" in fault for fault in faults())


def test_a_linked_folder_that_dvc_would_not_watch(tmp_path):
    Path("data/pairs").rename(tmp_path / "moved")
    Path("data/pairs").symlink_to(tmp_path / "moved")
    assert not faults()
    (tmp_path / "more").mkdir()
    Path("data/pairs/more").symlink_to(tmp_path / "more")
    [fault] = faults()
    assert fault.startswith("data/pairs/more: DVC does not look into")


def test_a_profile_that_the_chatbot_would_refuse():
    Path("config/profile.yaml").write_text("name: 小明\ntown: 泉州\n", "utf-8")
    [fault] = faults()
    assert "profile.yaml: unknown key 'town'" in fault
