"""Each stage is stopped while it writes, by a kill and by a disk that takes no more."""

import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dialoom.core.errors import InputError
from pipeline.stages import embed_words, freeze, import_pairs, label_positions, mine_profiles
from pipeline.stages.table import stages
from tests.conftest import run
from tests.pipeline.workspaces import copy_workspace, hashes, set_params

# Python ignores the signal for an over-long file and gets an error. With the default action it dies on the spot.
DIES_AT_THE_LIMIT = (
    "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); from pipeline.cli import main; main()"
)
TRAINING = [stage for stage in stages() if stage.name.startswith("train")]
BRIEF = """
train_recommender: {epochs: 1, members: 1}
train_responder: {epochs: 1, width: 16, feed_forward: 16}
train_profile: {max_steps: 2, profile_steps: 2}
"""


@pytest.fixture(scope="module")
def folder(sample_workspace, tmp_path_factory):
    return copy_workspace(sample_workspace, tmp_path_factory.mktemp("faults") / "workspace")


def run_with_little_disk(command, folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return subprocess.run(command, cwd=folder, preexec_fn=limit, capture_output=True, text=True)


def assert_no_room(done, stage):
    assert done.returncode == 1
    assert re.fullmatch(f"Error: .*{stage.out}: no room to write it .*", done.stderr.splitlines()[-1])
    assert "Traceback" not in done.stderr


def output_hashes(folder, stage):
    return hashes(folder / stage.out.parent)


@pytest.mark.parametrize(
    "stage", [stage for stage in stages() if stage not in TRAINING], ids=lambda stage: stage.name
)
def test_a_stopped_stage_loses_nothing_and_the_next_run_gives_the_same_bytes(folder, stage):
    before, words = output_hashes(folder, stage), stage.command.split()

    killed = run_with_little_disk([sys.executable, "-B", "-c", DIES_AT_THE_LIMIT, *words], folder)
    assert killed.returncode == -signal.SIGXFSZ
    visible = {
        name: digest for name, digest in output_hashes(folder, stage).items() if not name.startswith(".")
    }
    assert visible == before

    assert_no_room(run_with_little_disk(["dialoom", *words], folder), stage)
    assert output_hashes(folder, stage) == before

    run("dialoom", *words, cwd=folder)
    assert output_hashes(folder, stage) == before


@pytest.mark.parametrize("stage", TRAINING, ids=lambda stage: stage.name)
def test_training_on_a_full_disk_keeps_the_model_and_leaves_no_half_checkpoint(folder, stage):
    before = output_hashes(folder, stage)
    (folder / "brief.yaml").write_text(BRIEF)
    assert_no_room(run_with_little_disk(["dialoom", stage.command, "--params", "brief.yaml"], folder), stage)
    assert output_hashes(folder, stage) == before
    assert not list((folder / ".dialoom/checkpoints").rglob("*.*"))


@pytest.mark.parametrize("stage", TRAINING, ids=lambda stage: stage.name)
def test_killed_training_keeps_the_model_and_resumes_to_the_same_weights(folder, stage):
    before = hashes(folder / stage.out)
    script = """
import os, types, train.loop, pipeline.cli
save = train.loop.TrainingState.save
def save_and_die(state, path):
    if state.step >= 7:
        save(state, path)
        os.kill(os.getpid(), 9)
train.loop.TrainingState.save = save_and_die
train.loop.time = types.SimpleNamespace(monotonic=iter(range(0, 10**12, 100)).__next__)
pipeline.cli.main()
"""
    assert run(sys.executable, "-c", script, stage.command, cwd=folder, check=False).returncode == -9
    assert hashes(folder / stage.out) == before
    assert "resuming" in run("dialoom", stage.command, cwd=folder).stderr
    assert hashes(folder / stage.out) == before


@pytest.mark.parametrize(
    ("command", "option"), [(f"import-{name}", f"--{name}") for name in ("dialogs", "graph", "pairs")]
)
def test_empty_input_is_named(tmp_path, command, option):
    (tmp_path / "nothing").mkdir()
    done = run("dialoom", command, option, "nothing", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert re.search("nothing: (found )?no ", done.stderr)


def test_outputs_of_different_runs_are_not_mixed(sample_workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_workspace(sample_workspace, tmp_path / "workspace"))
    before = hashes(Path("release"))
    set_params(Path(), import_pairs={"seed": 1})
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
