import json
import shutil
from pathlib import Path

import pytest

from dialoom.core.errors import InputError
from dialoom.core.yaml_files import read_yaml
from pipeline.cli import repeat_open_ended_options
from pipeline.commands import init
from pipeline.execution.running import run_stage
from pipeline.workspace import layout
from pipeline.workspace.scaffold import create_workspace, gather_sources
from tests.conftest import run
from tests.pipeline.workspaces import BRIEF_TRAINING, hashes, repro, set_params

PAIRS = layout.SAMPLE / "pairs"
DIALOGS, GRAPH = str(layout.SAMPLE / "dialogs"), str(layout.SAMPLE / "graph")


def stage_names(folder):
    return set(read_yaml(folder / "dvc.yaml")["stages"]) - {"fingerprint-code", "report"}


def test_a_workspace_has_only_the_branch_it_was_given(tmp_path):
    create_workspace(tmp_path / "zh", gather_sources(pairs=[PAIRS]))
    create_workspace(tmp_path / "en", gather_sources([DIALOGS], [GRAPH]))
    assert not stage_names(tmp_path / "zh") & stage_names(tmp_path / "en")
    assert "train-profile" in stage_names(tmp_path / "zh")
    assert "train-responder" in stage_names(tmp_path / "en")
    for branch in ("zh", "en"):
        run_stage("check", tmp_path / branch)


def test_the_parent_folder_as_one_of_two_sources(tmp_path, monkeypatch):
    shutil.copytree(PAIRS, tmp_path / "chats")
    (tmp_path / "chats/below").mkdir()
    monkeypatch.chdir(tmp_path / "chats/below")
    create_workspace(tmp_path / "zh", gather_sources(pairs=[Path(".."), PAIRS]))
    assert (tmp_path / "zh/data/pairs/chats/chat.tsv").is_file()


def test_raw_data_stays_out_of_git(tmp_path):
    create_workspace(tmp_path, gather_sources(pairs=[PAIRS]))
    tracked = run("git", "ls-tree", "-r", "--name-only", "HEAD", cwd=tmp_path).stdout.split()
    assert "params.yaml" in tracked
    assert "data/pairs/chat.tsv" not in tracked
    assert run("git", "status", "--porcelain", cwd=tmp_path).stdout == ""


def test_an_option_takes_several_paths():
    words = ["init", "d", "--pairs", "a", "b", "--graph", "c", "--preset", "published"]
    assert (
        " ".join(repeat_open_ended_options(words))
        == "init d --pairs a --pairs b --graph c --preset published"
    )


def test_files_of_one_name_are_both_kept(tmp_path):
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "pairs.csv").write_text(name)
    create_workspace(
        tmp_path / "w", gather_sources(pairs=[tmp_path / "a/pairs.csv", tmp_path / "b/pairs.csv"])
    )
    assert sorted(path.read_text() for path in (tmp_path / "w/data").rglob("*.csv")) == ["a", "b"]


def test_urls_and_an_endpoint_become_parameters(tmp_path):
    graph = ["http://127.0.0.1/sparql", f"http://127.0.0.1/a.ttl.bz2#sha256={'ab' * 32}"]
    assert gather_sources([DIALOGS], graph).params["import_graph"] == {
        "endpoint": "http://127.0.0.1/sparql",
        "urls": {"http://127.0.0.1/a.ttl.bz2": "ab" * 32},
    }
    create_workspace(tmp_path, gather_sources(preset="published"))
    assert "redial_dataset.zip" in next(iter(read_yaml(tmp_path / "params.yaml")["import_dialogs"]["urls"]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"graph": [GRAPH]}, "Give --dialogs too"),
        ({"dialogs": [DIALOGS], "labels": [PAIRS]}, "Give --pairs too"),
        ({"pairs": ["absent.csv"]}, "absent.csv: no such file"),
        ({"pairs": [PAIRS], "releases": ["release"]}, "one or the other"),
        ({"releases": [GRAPH]}, "no data release"),
    ],
)
def test_a_refused_init_leaves_nothing(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        create_workspace(tmp_path / "new", gather_sources(**options))
    assert not list(tmp_path.iterdir())


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(InputError, match="overwrites nothing"):
        create_workspace(tmp_path, gather_sources())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_check_shows_every_fault_at_once(tmp_path):
    create_workspace(tmp_path, gather_sources())
    set_params(tmp_path, train_profile={"epoch": 1})
    shutil.rmtree(tmp_path / "data/dialogs")
    done = run("dialoom", "check", cwd=tmp_path, check=False)
    wrong = "\n".join(line for line in done.stdout.splitlines() if line.startswith("WRONG"))
    assert done.returncode == 1
    assert "train_profile.epoch: unknown key" in wrong
    assert "data/dialogs" in wrong
    assert "chat.tsv" in done.stdout


def test_the_order_of_input_files_leaves_no_trace(tmp_path):
    header, *rows = (PAIRS / "chat.tsv").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "a.tsv").write_text("".join([header, *rows[::2]]), "utf-8")
    (tmp_path / "b.tsv").write_text("".join([header, *rows[1::2]]), "utf-8")
    graph = sorted(map(str, (layout.SAMPLE / "graph").iterdir()))
    for name, step in (("forward", 1), ("backward", -1)):
        run_stage("import-pairs", tmp_path, pairs=["a.tsv", "b.tsv"][::step], out=f"{name}/pairs")
        run_stage("import-graph", tmp_path, graph=graph[::step], out=f"{name}/graph")
    assert hashes(tmp_path / "forward") == hashes(tmp_path / "backward")


def test_a_workspace_trains_from_a_published_release_alone(sample_workspace, tmp_path):
    run_stage("publish", sample_workspace, destination=str(tmp_path / "shelf"), archive=True)
    folder = tmp_path / "trained"
    init.run(folder, release=tmp_path / "shelf/1.0.0.zip")
    assert hashes(folder / "release") == hashes(sample_workspace / "release")
    trained = {"train-recommender", "train-responder", "train-profile", "evaluate-kbrd", "evaluate-profile"}
    assert stage_names(folder) == trained
    set_params(folder, **BRIEF_TRAINING)
    assert repro(folder, "train-recommender") == {"train-recommender"}
    assert not (folder / "data").exists()
    linked = run(
        "dialoom", "annotate", "entities", "--jsonl", cwd=folder, stdin='{"text": "I like Tom Hanks"}'
    )
    assert json.loads(linked.stdout)["mentions"][0]["iri"].endswith("/Tom_Hanks")


@pytest.mark.parametrize("option", ["dialogs", "graph"])
@pytest.mark.parametrize(
    "place", ["ann:s3cret@127.0.0.1/a.zip", "s3cret@127.0.0.1/sparql", "a:s3cret@b@127.0.0.1/a.zip"]
)
def test_a_urls_password_is_left_out(tmp_path, capsys, option, place):
    create_workspace(
        tmp_path, gather_sources(**{"dialogs": [DIALOGS], "graph": [GRAPH], option: [f"http://{place}"]})
    )
    written, said = (tmp_path / "params.yaml").read_text("utf-8"), capsys.readouterr().err
    assert f"http://{place.rpartition('@')[2]}" in written
    assert ".netrc" in said
    assert "s3cret" not in written + said


@pytest.mark.parametrize("query", ["token=s3cret", "dl=1&api_key=s3cret", "X-Amz-Signature=s3cret"])
def test_a_secret_in_a_urls_query_is_refused(query):
    with pytest.raises(InputError, match="looks like a secret") as refusal:
        gather_sources([f"http://127.0.0.1/a.zip?{query}"], [GRAPH])
    assert "s3cret" not in str(refusal.value)


def test_an_editors_backup_is_not_copied(tmp_path):
    (tmp_path / "chats").mkdir()
    for name in ("a.csv", "a.csv~", "a.csv.bak"):
        (tmp_path / "chats" / name).write_text(name)
    create_workspace(tmp_path / "w", gather_sources(pairs=[tmp_path / "chats"]))
    create_workspace(tmp_path / "v", gather_sources(pairs=list((tmp_path / "chats").iterdir())))
    assert [path.name for path in tmp_path.glob("[vw]/data/pairs/*")] == ["a.csv", "a.csv"]


def test_facts_and_labels_are_copied_and_tracked_and_no_graph_is_needed(tmp_path):
    (table := tmp_path / "table.csv").write_text("item_id,genre\n")
    init.run(tmp_path / "w", dialogs=DIALOGS, facts=table, pairs=PAIRS, labels=table)
    stages = read_yaml(tmp_path / "w/dvc.yaml")["stages"]
    for name, stage in (("facts", "import-graph"), ("labels", "mine-profiles")):
        assert (tmp_path / "w/data" / name / "table.csv").is_file()
        assert f"${{inputs.{name}}}" in stages[stage]["deps"]
    assert read_yaml(tmp_path / "w/config/domain.yaml") is None


@pytest.mark.parametrize(
    ("preset", "dbpedia"), [("published", "/2016-10/"), ("published-2022", "/2022.12.01/")]
)
def test_a_preset_pins_redial_and_takes_one_dbpedia_release(tmp_path, preset, dbpedia):
    init.run(tmp_path, preset=preset)
    params = read_yaml(tmp_path / "params.yaml")
    assert [len(digest) for digest in params["import_dialogs"]["urls"].values()] == [64]
    assert [dbpedia in url for url in params["import_graph"]["urls"]] == [True] * 6
