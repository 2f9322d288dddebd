import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

IN_PARALLEL = "PYTEST_XDIST_WORKER" in os.environ
if IN_PARALLEL:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers already fill the cores


@pytest.fixture(scope="session", autouse=True)
def isolated_tools(tmp_path_factory):
    """Put this environment's commands first on PATH, and keep DVC out of the user's own folders."""
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    os.environ["DVC_SITE_CACHE_DIR"] = str(tmp_path_factory.mktemp("dvc-site"))
    os.environ["DVC_GLOBAL_CONFIG_DIR"] = str(tmp_path_factory.mktemp("dvc-config"))


def run(*command, cwd=None, stdin=None, check=True, env=None):
    """Run a command as a user would and return the finished process."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="session")
def sample_workspace(tmp_path_factory):
    """The bundled sample after a real `dvc repro`. Shared by all tests: read it, or copy it to change it."""
    if built := os.environ.get("DIALOOM_TEST_WORKSPACE"):
        return Path(built)
    shared = tmp_path_factory.getbasetemp().parent if IN_PARALLEL else tmp_path_factory.getbasetemp()
    folder, log = shared / "my 工作区", shared / "repro.log"
    with FileLock(shared / "sample.lock"):
        if not log.exists():
            run("dialoom", "init", folder)
            done = run("dvc", "repro", cwd=folder, env={"PYTHONWARNINGS": "default::DeprecationWarning"})
            log.write_text(done.stdout + done.stderr, "utf-8")
    return folder
