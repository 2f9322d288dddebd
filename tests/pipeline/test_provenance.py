"""A record never claims bytes that were not read, and the advice after damage works."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from dialoom.core.errors import InputError
from pipeline.commands import publish, verify
from pipeline.execution import outputs
from pipeline.stages import freeze, import_pairs, label_positions, mine_profiles, report
from tests.pipeline.workspaces import hashes, set_params


@pytest.fixture(autouse=True)
def profiles_workspace(sample_workspace, tmp_path, monkeypatch):
    for name in ("artifacts", "config", "release/profiles"):
        shutil.copytree(sample_workspace / name, tmp_path / name)
    for name in ("params.yaml", "dvc.yaml"):
        shutil.copy(sample_workspace / name, tmp_path)
    (tmp_path / "data/pairs").mkdir(parents=True)
    (tmp_path / "data/pairs/a.tsv").write_text("你是哪里人\t我是苏州人\n", "utf-8")
    monkeypatch.chdir(tmp_path)
    set_params(tmp_path, workers=1)


def append(name, text):
    with Path(name).open("a", encoding="utf-8") as file:
        file.write(text)


def meanwhile(monkeypatch, change):
    """Make the change when the stage has done its work."""
    write_json = outputs.write_json

    def write_and_change(path, value):
        write_json(path, value)
        if path.name == "metrics.json":
            change()

    monkeypatch.setattr(outputs, "write_json", write_and_change)


@pytest.mark.parametrize(
    ("stage", "change", "named"),
    [
        (import_pairs, lambda: append("data/pairs/a.tsv", "你多大\t十八岁\n"), "data/pairs"),
        (import_pairs, lambda: append("data/pairs/b.tsv", "你多大\t十八岁\n"), "data/pairs"),
        (import_pairs, lambda: Path("data/pairs/a.tsv").unlink(), "data/pairs"),
        (import_pairs, lambda: set_params(Path(), import_pairs={"seed": 9}), "params.yaml, import_pairs"),
        (mine_profiles, lambda: append("config/profile_spec.yaml", "# mine\n"), "config/profile_spec.yaml"),
        (label_positions, lambda: append("artifacts/mined/triples.parquet", "x"), "artifacts/mined"),
    ],
)
def test_an_input_that_changes_during_the_run_drops_the_result(monkeypatch, stage, change, named):
    meanwhile(monkeypatch, change)
    with pytest.raises(InputError, match=f"{named}: changed while this stage ran"):
        stage.run(out="new")
    assert not Path("new").exists()


def test_another_stages_parameters_may_change_meanwhile(monkeypatch):
    meanwhile(monkeypatch, lambda: set_params(Path(), train_profile={"seed": 9}))
    import_pairs.run(out="new")
    assert pq.read_table("new/pairs.parquet").num_rows == 1


def drop_a_row(path):
    pq.write_table(pq.read_table(path).slice(1), path)


@pytest.mark.parametrize("damage", [drop_a_row, Path.unlink])
@pytest.mark.parametrize("reader", [label_positions.run, lambda: freeze.run("profiles")])
def test_a_changed_artifact_is_refused_until_its_stage_runs_again(damage, reader):
    damage(Path("artifacts/mined/triples.parquet"))
    with pytest.raises(InputError, match=r"artifacts/mined: .* `dialoom mine-profiles` again"):
        reader()
    mine_profiles.run()
    label_positions.run()
    reader()


@pytest.mark.parametrize("text", ["", '{"stage": "mine-pro', "[]", '{"stage": "mine-profiles"}', "\udcff"])
def test_the_advice_after_a_damaged_record(text):
    Path("artifacts/mined/provenance.json").write_text(text, errors="surrogateescape")
    with pytest.raises(InputError, match="Delete artifacts/mined, then run"):
        freeze.run("profiles")
    with pytest.raises(InputError, match="wrote artifacts/mined, delete that folder and run again"):
        mine_profiles.run()


def test_a_deleted_folder_is_made_again():
    before = hashes(Path("artifacts/positions"))
    shutil.rmtree("artifacts/positions")
    label_positions.run()
    assert hashes(Path("artifacts/positions"))["positions.parquet"] == before["positions.parquet"]


@pytest.mark.parametrize("name", ["manifest.json", "triples.parquet", "my notes.txt"])
def test_the_advice_after_a_damaged_release(name):
    append(f"release/profiles/{name}", "x")
    with pytest.raises(InputError, match="out of the release and delete it"):
        verify.run()
    shutil.rmtree("release/profiles")
    freeze.run("profiles")
    verify.run()


@pytest.mark.parametrize(
    "write",
    [
        lambda: publish.run("release/profiles"),
        lambda: publish.run("release/profiles/old/copies", archive=True),
        lambda: publish.run("release"),
        lambda: publish.run(Path("release/profiles").absolute().as_uri()),
        lambda: label_positions.run(out="release/profiles/again"),
        lambda: report.run(out="release/profiles/report.html"),
    ],
)
def test_nothing_is_written_into_a_release(write):
    before = hashes(Path("release"))
    with pytest.raises(InputError, match="lies inside"):
        write()
    assert hashes(Path("release")) == before
