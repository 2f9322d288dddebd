"""The workspace as DVC users drive it."""

import json
import shutil

import pytest

from tests.conftest import run
from tests.pipeline.workspaces import GIT_USER, copy_workspace, hashes, repro, set_params


@pytest.fixture
def folder(sample_workspace, tmp_path):
    return copy_workspace(sample_workspace, tmp_path / "workspace")


def test_a_second_repro_runs_nothing_wherever_the_work_would_run(folder):
    set_params(folder, workers=1)
    assert repro(folder) == set()


def test_a_parameter_reruns_its_stage_and_those_below(folder):
    set_params(folder, label_positions={"method": "paper"}, train_profile={"epochs": 1})
    assert repro(folder) == {
        "label-positions",
        "freeze-profiles",
        "train-profile",
        "evaluate-profile",
        "report",
    }


def test_a_config_file_reruns_the_stages_that_read_it(folder):
    (folder / "config/overrides.csv").write_text("item_id,iri\n\n")
    assert repro(folder, "freeze-knowledge", "freeze-profiles") == {"import-graph", "link-entities"}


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


def test_an_experiment_sets_a_parameter(folder):
    edges = json.loads((folder / "artifacts/adjacency/metrics.json").read_text())["rows_out"]
    run(
        "dvc",
        "exp",
        "run",
        "-n",
        "near",
        "-S",
        "build_adjacency.hops=1",
        "build-adjacency",
        cwd=folder,
        env=GIT_USER,
    )
    assert json.loads((folder / "artifacts/adjacency/metrics.json").read_text())["rows_out"] < edges
    assert "near" in run("dvc", "exp", "list", cwd=folder).stdout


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
