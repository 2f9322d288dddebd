"""dialoom installed outside its checkout. The dependencies are this environment's, so no index is needed."""

import os
import shutil
import sys

import pytest

from dialoom.core.packages import PACKAGES, ROOT
from tests import like_windows
from tests.conftest import run
from tests.pipeline.workspaces import GIT_USER, hashes, repro

PIP = (sys.executable, "-m", "pip")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--quiet")
RELEASES = ("freeze-knowledge", "freeze-profiles")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for command in (["init"], ["add", "-A"], ["commit", "-m", "Copy"]):
        run("git", *command, cwd=folder, env=GIT_USER)
    return folder


def install(requirement, site):
    run(*PIP, "install", *OFFLINE, "--target", site, requirement)
    return {"PYTHONPATH": str(site), "PATH": str(site / "bin") + os.pathsep + os.environ["PATH"]}


def test_a_wheel_and_a_git_url_install_every_file(clone, tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone)
    install(next(tmp_path.glob("*.whl")), tmp_path / "wheel")
    install(f"git+{clone.as_uri()}", tmp_path / "git")
    for package in PACKAGES:
        expected = {name for name in hashes(clone / package) if "__pycache__" not in name}
        for site in ("wheel", "git"):
            assert {
                name for name in hashes(tmp_path / site / package) if "__pycache__" not in name
            } == expected


def test_an_installed_copy_makes_the_same_bytes_and_an_upgrade_reruns_what_changed(
    clone, sample_workspace, tmp_path
):
    """Also another folder, a later time, another hash seed and time zone, one worker, and the limits of Windows."""
    env = install(f"git+{clone.as_uri()}", tmp_path / "site") | {
        "PYTHONHASHSEED": "77",
        "TZ": "Asia/Shanghai",
        "PYTHONWARNDEFAULTENCODING": "1",
    }
    if sys.platform == "linux":
        shutil.copy(like_windows.__file__, tmp_path / "site/sitecustomize.py")
    folder = tmp_path / "elsewhere"
    run("dialoom", "init", folder, cwd=tmp_path, env=env)
    (folder / "params.yaml").write_text(
        (folder / "params.yaml").read_text().replace("workers: null", "workers: 1")
    )
    repro(folder, *RELEASES, env=env | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    assert hashes(folder / "release") == hashes(sample_workspace / "release")

    with (tmp_path / "site/kg/adjacency/build.py").open("a") as module:
        module.write("# upgraded\n")
    assert repro(folder, *RELEASES, env=env) == {"build-adjacency"}
