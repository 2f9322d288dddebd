"""What differs on Windows and macOS, as far as Linux can show it."""

import platform
import sys

import pytest

import check_platform
import dialoom
from pipeline.release.publish import publish
from pipeline.workspace.scaffold import create_workspace, gather_sources
from tests.conftest import run
from tests.like_windows import held_files
from tests.pipeline.workspaces import hashes


@pytest.mark.parametrize(
    ("system", "processor", "version", "refusal"),
    [
        ("Linux", "x86_64", "2.28", None),
        ("Linux", "aarch64", "2.41", None),
        ("Linux", "x86_64", "2.9", "Linux with glibc 2.9"),
        ("Linux", "x86_64", "", "Linux without glibc"),
        ("Linux", "riscv64", "2.41", "Linux on riscv64"),
        ("Darwin", "arm64", "14.0", None),
        ("Darwin", "arm64", "13.7.1", "macOS 13.7.1"),
        ("Darwin", "x86_64", "15.1", "an Intel Mac, or a Python built for one"),
        ("Windows", "AMD64", "", None),
        ("Windows", "ARM64", "", "Windows on ARM64"),
    ],
)
def test_platforms_without_wheels_are_named(monkeypatch, system, processor, version, refusal):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: processor)
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc" if version else "", version))
    monkeypatch.setattr(platform, "mac_ver", lambda: (version,))
    assert check_platform.unsupported() == refusal


def test_a_clone_with_gits_windows_default_has_the_same_inputs(tmp_path):
    create_workspace(tmp_path / "first", gather_sources())
    run("git", "clone", "-c", "core.autocrlf=true", "first", "clone", cwd=tmp_path)
    assert b"\r\n" in (tmp_path / "clone/params.yaml").read_bytes()
    for folder in ("config", "data"):
        assert hashes(tmp_path / "clone" / folder) == hashes(tmp_path / "first" / folder)


def test_names_that_differ_only_in_case_are_copied_apart(tmp_path):
    files = [tmp_path / "a/Chat.csv", tmp_path / "b/chat.csv"]
    for file in files:
        file.parent.mkdir()
        file.touch()
    create_workspace(tmp_path / "w", gather_sources(pairs=files))
    assert len({name.lower() for name in hashes(tmp_path / "w/data/pairs")}) == 2


def test_an_archive_from_windows_is_the_same_archive(sample_workspace, tmp_path, monkeypatch):
    releases = [sample_workspace / "release/knowledge"]
    publish(releases, str(tmp_path / "here"), archive=True)
    monkeypatch.setattr(sys, "platform", "win32")
    publish(releases, str(tmp_path / "there"), archive=True)
    assert hashes(tmp_path / "here") == hashes(tmp_path / "there")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("name", ["recommender", "responder", "profile"])
def test_a_loaded_model_lets_go_of_its_files(sample_workspace, name):
    """Or Windows could not replace it while `serve` runs."""
    model = dialoom.load(sample_workspace / "models" / name)
    assert model and not held_files(sample_workspace / "models" / name)
