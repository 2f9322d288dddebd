"""Helpers for tests that change a workspace."""

import re
import shutil

from ruamel.yaml import YAML

from pipeline.execution.outputs import sha256
from tests.conftest import run

BRIEF_TRAINING = {
    "train_recommender": {"epochs": 1, "members": 1},
    "train_responder": {"epochs": 1, "width": 16, "feed_forward": 16},
    "train_profile": {"max_steps": 4, "profile_steps": 2},
}
GIT_USER = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


def copy_workspace(source, target):
    return shutil.copytree(source, target, symlinks=True)


def repro(folder, *targets, env=None):
    """The stages that `dvc repro` ran, less the one that always runs."""
    output = run("dvc", "repro", *targets, cwd=folder, env=env).stdout
    return set(re.findall(r"Running stage '([\w-]+)'", output)) - {"fingerprint-code"}


def set_params(folder, **sections):
    yaml = YAML()
    params = yaml.load(folder / "params.yaml")
    for name, value in sections.items():
        params[name] = {**params[name], **value} if isinstance(value, dict) else value
    yaml.dump(params, folder / "params.yaml")


def hashes(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".")]
    assert files, f"{folder} is empty"
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}
