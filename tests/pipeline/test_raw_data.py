"""DVC's everyday commands on a workspace of the user's own data, which git and remotes must not get."""

import json
import shutil
from pathlib import Path

import dvc.api
import pytest

from pipeline.workspace.scaffold import create_workspace, gather_sources
from tests.conftest import run
from tests.pipeline.workspaces import GIT_USER, copy_workspace, hashes, repro, set_params

# A column that no stage reads, so it can get into git or a remote only with the raw file.
PRIVATE = "only-in-the-raw-file"
CHATS = f"post,response,note\n你是哪里人,我是苏州人,{PRIVATE}\n今天的天气真是好极了呀,是啊我们出去玩吧,{PRIVATE}\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Imported pairs and a word2vec file, committed and pushed."""
    root = tmp_path_factory.mktemp("own")
    (root / "chats.csv").write_text(CHATS, "utf-8")
    folder = root / "workspace"
    create_workspace(folder, gather_sources(pairs=[root / "chats.csv"]))
    (folder / "data/vectors/words.txt").write_text("2 2\n苏州 1 0\n天气 0 1\n", "utf-8")
    set_params(folder, workers=1)
    repro(folder, "embed-words")
    run("dvc", "remote", "add", "-d", "shelf", root / "shelf", cwd=folder)
    run("dvc", "push", "embed-words", "--with-deps", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "commit", "-m", "Build", cwd=folder, env=GIT_USER)
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return copy_workspace(built, tmp_path / "workspace")


def holds_raw_text(place):
    return any(PRIVATE.encode() in path.read_bytes() for path in place.rglob("*") if path.is_file())


def git_objects(folder):
    return run("git", "log", "--all", "--patch", cwd=folder).stdout


def test_raw_text_is_shared_only_by_dvc_add(folder, built, tmp_path):
    assert not holds_raw_text(built.parent / "shelf")
    run("dvc", "add", "data/pairs", cwd=folder)
    run("dvc", "remote", "add", "other", tmp_path / "other", cwd=folder)
    run("dvc", "push", "-r", "other", "data/pairs", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "commit", "-m", "Share", cwd=folder, env=GIT_USER)
    assert holds_raw_text(tmp_path / "other")
    assert "data/pairs.dvc" in git_objects(folder)
    assert PRIVATE not in git_objects(folder)


@pytest.mark.parametrize("place", ["--temp", "--queue"])
def test_an_experiment_elsewhere_sees_the_data(folder, place):
    change = ("-n", "short", "-S", "import_pairs.max_chars=8", "import-pairs")
    run("dvc", "exp", "run", place, *change, cwd=folder, env=GIT_USER)
    if place == "--queue":
        run("dvc", "exp", "run", "--run-all", cwd=folder, env=GIT_USER)
    metrics = json.loads(dvc.api.read("artifacts/pairs/metrics.json", str(folder), rev="short"))
    assert (metrics["rows_in"], metrics["rows_out"]) == (2, 1)
    assert PRIVATE not in git_objects(folder)
    assert (folder / "data/pairs/chats.csv").read_text("utf-8") == CHATS


def test_a_clone_goes_on_with_what_it_pulled_until_it_gets_the_raw_data(built, tmp_path):
    clone = tmp_path / "clone"
    run("git", "clone", built, clone)
    run("dvc", "pull", "embed-words", "--with-deps", cwd=clone)
    pulled = {name: hashes(built / "artifacts" / name) for name in ("pairs", "vectors")}

    repro(clone, "embed-words")
    assert {name: hashes(clone / "artifacts" / name) for name in pulled} == pulled

    set_params(clone, import_pairs={"max_chars": 8})
    refused = run("dvc", "repro", "import-pairs", cwd=clone, check=False)
    assert "data/pairs: the raw data is not in this copy of the workspace. Put the files" in refused.stderr
    assert hashes(clone / "artifacts/pairs") == pulled["pairs"]

    shutil.copy(built / "data/pairs/chats.csv", clone / "data/pairs")
    assert repro(clone, "import-pairs") == {"import-pairs"}
    assert json.loads((clone / "artifacts/pairs/metrics.json").read_text())["rows_out"] == 1


def test_withdrawn_data_does_not_pass_for_a_clones(folder):
    Path(folder, "data/pairs/chats.csv").unlink()
    assert run("dvc", "repro", "import-pairs", cwd=folder, check=False).returncode
