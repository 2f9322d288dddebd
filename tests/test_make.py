"""The Makefile's choice of Python. Nothing is installed."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.conftest import run

ROOT = Path(__file__).parents[1]
VERSION = (ROOT / ".python-version").read_text().strip()


def script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    """A checkout on a machine whose `python3` and whose `.venv` are of another version."""
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    script(tmp_path / "tools/python3", "exit 1")
    script(tmp_path / ".venv/bin/python", "exit 1")
    (tmp_path / ".venv/pyvenv.cfg").touch()
    for tool in ("make", "cat", "uname"):
        (tmp_path / "tools" / tool).symlink_to(shutil.which(tool))
    return tmp_path


def make_environment(checkout):
    return run("make", ".venv/pyvenv.cfg", cwd=checkout, env={"PATH": str(checkout / "tools")}, check=False)


def test_an_environment_of_another_python_is_remade_once(checkout):
    script(checkout / f"tools/python{VERSION}", f'exec "{sys.executable}" "$@" --without-pip')
    assert make_environment(checkout).returncode == 0
    assert run(checkout / ".venv/bin/python", "--version").stdout.startswith(f"Python {VERSION}.")
    (checkout / ".venv/kept").touch()
    make_environment(checkout)
    assert (checkout / ".venv/kept").exists()


def test_uv_is_asked_for_a_missing_python(checkout):
    script(checkout / "tools/uv", 'echo "$@" > asked')
    make_environment(checkout)
    assert f"--python {VERSION} .venv" in (checkout / "asked").read_text()


def test_without_python_or_uv_one_line_says_what_to_install(checkout):
    done = make_environment(checkout)
    assert done.returncode and f"needs Python {VERSION}" in done.stderr.splitlines()[0]
    assert (checkout / ".venv/bin/python").exists()


def test_another_platform_is_refused_before_anything_is_installed(checkout):
    for name in ("check_platform.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, checkout)
    (checkout / "sitecustomize.py").write_text("import platform\nplatform.machine = lambda: 'riscv64'\n")
    script(checkout / ".venv/bin/python", f'PYTHONPATH=. exec "{sys.executable}" "$@"')
    script(checkout / "tools/uv", "echo > installed")
    done = run("make", "run", cwd=checkout, env={"PATH": str(checkout / "tools")}, check=False)
    assert done.returncode and "can't be installed here" in done.stderr.splitlines()[0]
    assert not (checkout / "installed").exists()
