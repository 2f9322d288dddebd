import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

from dialoom.core.errors import InputError
from pipeline.execution.outputs import read_json, shareable, stage_output
from tests.conftest import run


class NoSettings(BaseModel):
    pass


def write(out, text, stage="demo", sources=()):
    with stage_output(out, stage, NoSettings(), sources) as folder:
        (folder / "rows.txt").write_text(text)


def test_a_failed_stage_leaves_the_earlier_output(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(RuntimeError), stage_output(tmp_path / "out", "demo", NoSettings()) as folder:
        (folder / "rows.txt").write_text("half")
        raise RuntimeError
    assert (tmp_path / "out/rows.txt").read_text() == "first"
    assert not (tmp_path / ".out.draft").exists()


def test_a_kill_between_the_two_renames_loses_nothing(tmp_path):
    write(tmp_path / "out", "first")
    script = """
import os, pathlib, sys
from tests.pipeline.test_outputs import write
rename = pathlib.Path.rename
pathlib.Path.rename = lambda path, target: os._exit(9) if path.name == "new" else rename(path, target)
write(pathlib.Path(sys.argv[1]), "second")
"""
    assert run(sys.executable, "-c", script, tmp_path / "out", check=False).returncode == 9
    with pytest.raises(RuntimeError), stage_output(tmp_path / "out", "demo", NoSettings()):
        raise RuntimeError
    assert (tmp_path / "out/rows.txt").read_text() == "first"


def test_a_second_writer_is_refused_and_the_first_finishes(tmp_path):
    with stage_output(tmp_path / "out", "demo", NoSettings()) as folder:
        (folder / "rows.txt").write_text("first")
        with pytest.raises(InputError, match="another dialoom run"):
            write(tmp_path / "out", "second")
    assert (tmp_path / "out/rows.txt").read_text() == "first"


def test_only_the_stages_own_output_is_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(InputError, match="did not write"):
        write(tmp_path, "rows")
    write(tmp_path / "out", "first")
    with pytest.raises(InputError, match="output of demo"):
        write(tmp_path / "out", "rows", stage="other")
    assert (tmp_path / "thesis.tex").read_text() == "years of work"


@pytest.mark.parametrize("name", ["notes.txt", ".git/HEAD"])
def test_what_the_user_put_into_an_output_is_not_lost(tmp_path, name):
    write(tmp_path / "out", "first")
    (tmp_path / "out/.DS_Store").touch()
    write(tmp_path / "out", "second")
    (tmp_path / "out" / name).parent.mkdir(exist_ok=True)
    (tmp_path / "out" / name).write_text("mine")
    with pytest.raises(InputError, match=f"did not write, such as {name}"):
        write(tmp_path / "out", "third")
    assert [(tmp_path / "out" / file).read_text() for file in (name, "rows.txt")] == ["mine", "second"]


def test_nor_is_what_they_put_there_during_the_run(tmp_path):
    write(tmp_path / "out", "first")
    with pytest.raises(InputError, match="notes"), stage_output(tmp_path / "out", "demo", NoSettings()):
        (tmp_path / "out/notes").write_text("mine")
    assert (tmp_path / "out/notes").read_text() == "mine"


def test_sources_are_recorded_by_name_and_hash(tmp_path):
    (tmp_path / "in.txt").write_text("abc")
    write(tmp_path / "out", "rows", sources=[tmp_path / "in.txt"])
    abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180-2, example B.1
    assert read_json(tmp_path / "out/provenance.json")["sources"] == [
        {"name": "in.txt", "sha256": abc, "bytes": 3}
    ]


def test_recorded_settings_hold_no_folder_or_password():
    settings = {
        "files": [Path("me/a.txt")],
        "encoder": "/home/me/enc",
        "urls": {"https://me:pw@h/x.bz2?token=1": None},
    }
    assert shareable(settings) == {"files": ["a.txt"], "encoder": "enc", "urls": {"https://h/x.bz2": None}}
