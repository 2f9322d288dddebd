from pathlib import Path

import pytest

from dialoom.core.packages import ROOT
from dialoom.core.yaml_files import read_yaml, yaml_text
from pipeline.commands import check, upgrade
from pipeline.stages import table
from pipeline.workspace import layout
from pipeline.workspace.params import Params
from pipeline.workspace.scaffold import create_workspace, gather_sources
from pipeline.workspace.upgrade import FIRST_RAW_DATA_IGNORE
from tests.api.test_format_1 import unpacked
from tests.conftest import run
from tests.pipeline.workspaces import GIT_USER, hashes

FIRST_PARAMS = """\
workers: 1
inputs:
  pairs: "data/pairs"
  vectors: "data/vectors"
  profile_spec: "config/profile_spec.yaml"
  profile: "config/profile.yaml"
import_pairs:
  max_chars: 33  # we tried 50
release:
  version: "2.10"
  url: null
"""
MY_STAGE = {"cmd": "python plot.py", "deps": ["reports/profile"]}


@pytest.fixture(autouse=True)
def first_workspace(tmp_path, monkeypatch):
    """The files of version 0.1, after a user's edits."""
    create_workspace(tmp_path, gather_sources(pairs=[layout.SAMPLE / "pairs"]))
    monkeypatch.chdir(tmp_path)
    pipeline = read_yaml(layout.DVC_YAML)
    pipeline["stages"]["import-pairs"] |= {"outs": ["artifacts/pairs"], "frozen": True}
    pipeline["stages"]["my-plot"] = MY_STAGE
    layout.DVC_YAML.write_text(yaml_text(pipeline))
    layout.PARAMS.write_text(FIRST_PARAMS)
    Path("config/guard.yaml").unlink()
    Path("config/profile.yaml").write_text("name: 小明\n", "utf-8")
    Path(".gitignore").write_text("/.dialoom/\n/notes/\n/data/*/*\n!.gitkeep\n")
    for name in ("pairs", "vectors"):
        Path("data", name, ".gitkeep").touch()
    run("git", "add", "-A")
    run("git", "commit", "-m", "First", env=GIT_USER)


def test_without_a_guard_file_the_built_in_one_serves():
    assert Params().config_file("guard", None) is None


def test_an_upgrade_keeps_what_is_the_users(capsys):
    upgrade.run()
    stages = read_yaml(layout.DVC_YAML)["stages"]
    today = table.dvc_yaml(table.stages(["profiles"]))["stages"]
    assert stages == today | {"import-pairs": today["import-pairs"] | {"frozen": True}, "my-plot": MY_STAGE}
    assert set(FIRST_PARAMS.splitlines()) < set(layout.PARAMS.read_text("utf-8").splitlines())
    assert Path("config/profile.yaml").read_text("utf-8") == "name: 小明\n"
    assert "/notes/" in Path(".gitignore").read_text()
    assert (layout.BEFORE_UPGRADE / "params.yaml").read_text() == FIRST_PARAMS
    assert Params().config_file("guard", None).is_file()
    check.run()
    run("dvc", "add", "data/pairs")

    before = hashes(Path())
    capsys.readouterr()
    upgrade.run()
    assert hashes(Path()) == before
    assert "Updated" not in capsys.readouterr().err


def test_a_released_workspace_gets_todays_config_files_unless_they_were_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(unpacked(tmp_path / "released"))
    values = read_yaml(layout.PARAMS)
    edited = Path("config/domain.yaml").read_text("utf-8") + "# ours\n"
    Path("config/domain.yaml").write_text(edited, "utf-8")
    upgrade.run()
    check.run()
    assert Path("config/domain.yaml").read_text("utf-8") == edited
    today = ROOT / table.INPUTS["profile_spec"].built_in
    assert Path("config/profile_spec.yaml").read_bytes() == today.read_bytes()
    assert read_yaml(layout.PARAMS) | {"inputs": None} == values | {"inputs": None}
    assert read_yaml(layout.DVC_YAML)["stages"] == table.dvc_yaml(table.stages())["stages"]
    run("dvc", "repro", "import-graph")


def test_a_clone_of_a_released_workspace_keeps_its_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(unpacked(tmp_path / "released"))
    Path(".gitignore").write_text(FIRST_RAW_DATA_IGNORE)
    for file in Path("data/pairs").iterdir():
        file.unlink()
    Path("data/pairs/.gitkeep").touch()
    pulled = hashes(layout.PAIRS)

    refused = run("dvc", "repro", "import-pairs", check=False)
    assert "would delete artifacts/pairs. Run `dialoom upgrade`" in refused.stderr
    assert hashes(layout.PAIRS) == pulled

    upgrade.run()
    run("dvc", "repro", "import-pairs")
    assert hashes(layout.PAIRS) == pulled
