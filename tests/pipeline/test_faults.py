"""Each stage is stopped while it writes, by a kill and by a disk that takes no more."""

import re
import resource
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from dialoom.core.errors import InputError
from pipeline.execution.running import run_stage
from pipeline.stages import embed_words, freeze, import_pairs, label_positions, mine_profiles
from pipeline.stages.table import stages
from tests.pipeline.workspaces import BRIEF_TRAINING, copy_workspace, hashes, set_params
from train import loop

# Python ignores the signal for an over-long file and gets an error. With the default action it dies on the spot.
DIES_AT_THE_LIMIT = (
    "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); from pipeline.cli import main; main()"
)
RUNS_EACH_STAGE = """
import sys
from dialoom.core.errors import InputError
from pipeline.execution.running import run_stage
for name in sys.argv[1:]:
    try:
        run_stage(name)
    except InputError as error:
        print(error)
"""


@pytest.fixture(scope="module")
def folder(sample_workspace, tmp_path_factory):
    copy = copy_workspace(sample_workspace, tmp_path_factory.mktemp("faults") / "workspace")
    set_params(copy, workers=1, **BRIEF_TRAINING)
    return copy


def run_with_little_disk(script, *words, cwd):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = [sys.executable, "-B", "-c", script, *words]
    return subprocess.run(command, cwd=cwd, preexec_fn=limit, capture_output=True, text=True)


def output_hashes(folder):
    found = {name: hashes(folder / name) for name in ("artifacts", "release", "models", "reports")}
    return {f"{name}/{file}": digest for name, files in found.items() for file, digest in files.items()}


def test_on_a_full_disk_each_stage_says_so_and_keeps_its_earlier_output(folder):
    before = output_hashes(folder)
    done = run_with_little_disk(RUNS_EACH_STAGE, *(stage.name for stage in stages()), cwd=folder)
    assert done.returncode == 0, done.stderr
    for stage, error in zip(stages(), done.stdout.splitlines(), strict=True):
        assert re.fullmatch(f".*{stage.out}: no room to write it .*", error)
    assert output_hashes(folder) == before
    assert not list((folder / ".dialoom/checkpoints").rglob("*.*"))


@pytest.mark.parametrize("command", ["import-pairs", "freeze knowledge", "report"])
def test_a_killed_stage_loses_nothing_and_the_next_run_gives_the_same_bytes(folder, command):
    run_stage(command, folder)
    before = output_hashes(folder)
    assert run_with_little_disk(DIES_AT_THE_LIMIT, *command.split(), cwd=folder).returncode == -signal.SIGXFSZ
    assert {name: digest for name, digest in output_hashes(folder).items() if "/." not in name} == before
    run_stage(command, folder)
    assert output_hashes(folder) == before


@pytest.mark.parametrize("stage", ["train-recommender", "train-responder", "train-profile"])
def test_interrupted_training_resumes_to_the_same_weights(folder, stage, tmp_path, monkeypatch, capsys):
    save, saves = loop.TrainingState.save, count(1)

    def save_and_stop(state, path):
        save(state, path)
        if next(saves) == 2:
            raise KeyboardInterrupt

    run_stage(stage, folder, out=tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.TrainingState, "save", save_and_stop)
        patch.setattr(loop, "time", SimpleNamespace(monotonic=count(step=100).__next__))
        run_stage(stage, folder, out=tmp_path / "resumed")
    assert not (tmp_path / "resumed").exists()
    run_stage(stage, folder, out=tmp_path / "resumed")
    assert "resuming" in capsys.readouterr().err
    assert hashes(tmp_path / "resumed") == hashes(tmp_path / "whole")


@pytest.mark.parametrize("name", ["dialogs", "graph", "pairs"])
def test_empty_input_is_named(tmp_path, name):
    (tmp_path / "nothing").mkdir()
    with pytest.raises(InputError, match=r"nothing: (found )?no "):
        run_stage(f"import-{name}", tmp_path, **{name: "nothing"})


def test_outputs_of_different_runs_are_not_mixed(sample_workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_workspace(sample_workspace, tmp_path / "workspace"))
    before = hashes(Path("release"))
    set_params(Path(), workers=1, import_pairs={"seed": 1})
    import_pairs.run()
    with pytest.raises(InputError, match=r"artifacts/vectors: made from another output of import-pairs"):
        freeze.run("profiles")
    embed_words.run()
    with pytest.raises(InputError, match=r"Run `dialoom mine-profiles` again"):
        freeze.run("profiles")
    assert hashes(Path("release")) == before
    for stage in (mine_profiles, label_positions):
        stage.run()
    freeze.run("profiles")
    assert hashes(Path("release")) != before
