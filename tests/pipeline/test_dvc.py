"""The workspace as DVC users drive it."""

import json
import shutil

import pytest

from tests.conftest import run
from tests.pipeline.workspaces import GIT_USER, copy_workspace, hashes, repro, set_params


@pytest.fixture
def folder(sample_workspace, tmp_path):
    return copy_workspace(sample_workspace, tmp_path / "workspace")


def test_each_change_reruns_only_what_it_touches(folder):
    set_params(folder, workers=1, release={"version": "1.1.0"}, freeze_profiles={"licences": {"*": "mit"}})
    (folder / "config/overrides.csv").write_text("item_id,iri\n\n")
    (folder / "config/guard.yaml").write_text("")
    assert repro(folder) == {"link-entities", "freeze-knowledge", "freeze-profiles", "report"}


def test_a_parameter_reruns_its_stage_and_those_below(folder):
    set_params(folder, label_positions={"method": "paper"})
    assert repro(folder, "freeze-knowledge", "freeze-profiles") == {"label-positions", "freeze-profiles"}
    assert "train-profile" in json.loads(run("dvc", "status", "--json", cwd=folder).stdout)


def test_metrics_and_plots_show(folder):
    shown = json.loads(run("dvc", "metrics", "show", "--json", cwd=folder).stdout)[""]["data"]
    assert shown["artifacts/pairs/metrics.json"]["data"]["rows_out"] > 1000
    assert "recommendation" in shown["reports/kbrd/metrics.json"]["data"]
    assert all("data" in file for file in shown.values())
    run("dvc", "plots", "show", cwd=folder)
    page = (folder / "dvc_plots/index.html").read_text()
    assert all(
        stage in page for stage in ("train-recommender", "train-responder", "train-profile", "train_loss")
    )


def test_push_and_pull_carry_the_workspace_to_a_clone(folder, tmp_path):
    run("dvc", "remote", "add", "-d", "store", tmp_path / "store", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "commit", "-m", "Build", cwd=folder, env=GIT_USER)
    run("dvc", "push", cwd=folder)
    expected = {name: hashes(folder / name) for name in ("release", "models")}
    run("git", "clone", folder, tmp_path / "clone")
    shutil.rmtree(folder)
    run("dvc", "pull", cwd=tmp_path / "clone")
    assert {name: hashes(tmp_path / "clone" / name) for name in expected} == expected
    assert repro(tmp_path / "clone") == set()
