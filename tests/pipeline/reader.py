"""Follows a Markdown page as a reader would, block by block.

    ```csv title="a.csv"   is written to that file, and one with append="a.csv" is added to it.
    ```yaml                without a file name must be valid in params.yaml.
    ```sh                  is run, unless `untested` follows.
    ```console             is run, and must print the lines that it shows. A trained model's words may differ.
    ```python              is run, and must print what a comment after `print(...)` shows.

To be quick, commands run in this process, and `dvc repro` runs the stages one by one with brief training.
"""

import os
import re
import shlex
import sys
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

import pytest

import dialoom
from pipeline import cli
from pipeline.workspace.params import Params, section_model, workspace_stages
from tests.pipeline.workspaces import BRIEF_TRAINING, copy_workspace, set_params

BLOCK = re.compile(r"^```(\w*) ?([^\n]*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
BRIEF = BRIEF_TRAINING | {"evaluate_profile": {"pairs": 50, "replies": 4}}
BY_A_MODEL = ("dialoom chat", "dialoom recommend", "dialoom evaluate")


def run_command(words, given=b""):
    assert words[0] == "dialoom", f"the tests cannot run {words[0]}; mark its block `untested`"
    with (
        patch.multiple(sys, argv=words, stdin=TextIOWrapper(BytesIO(given))),
        pytest.raises(SystemExit) as stop,
    ):
        cli.main()
    assert not stop.value.code, words


class Reader:
    def __init__(self, sample_workspace, capsys):
        self.sample, self.capsys, self.names = sample_workspace, capsys, {}

    def follow(self, page):
        """Everything that the page's examples printed."""
        return "".join(self.block(*block) or "" for block in BLOCK.findall(page) if block[1] != "untested")

    def block(self, language, note, code):
        if named := re.fullmatch(r'(title|append)="(.+)"', note):
            with Path(named[2]).open("w" if named[1] == "title" else "a", encoding="utf-8") as file:
                file.write(code)
        elif language == "yaml":
            Path("shown.yaml").write_text(code, "utf-8")
            params = Params(Path("shown.yaml"))
            assert [params.section(name, section_model(name)) for name in params.values]
        elif language == "sh":
            return "".join(map(self.command, code.splitlines()))
        elif language == "console":
            return "".join(self.command(*part.splitlines()) for part in re.split(r"(?m)^\$ ", code)[1:])
        elif language == "python":
            exec(code, self.names)
            return self.printed(re.findall(r"print\(.*\)  # (.*)", code))
        return None

    def command(self, line, *shown):
        match shlex.split(line, comments=True):
            case ["cd", folder]:
                os.chdir(folder)
            case ["dialoom", "init", folder]:
                copy_workspace(self.sample, folder)
            case ["dvc", "repro", *target]:
                if not Path("dvc.lock").exists():  # a copy of the sample is built already
                    self.build(*target)
            case ["echo", text, "|", *words]:
                run_command(words, f"{text}\n".encode())
            case [*words, "<", source, ">", target]:
                run_command(words, Path(source).read_bytes())
                Path(target).write_text(self.capsys.readouterr().out, "utf-8")
            case [*words, ">", target]:
                run_command(words)
                Path(target).write_text(self.capsys.readouterr().out, "utf-8")
            case words:
                run_command(words)
        return self.printed(() if line.startswith(BY_A_MODEL) else shown)

    def build(self, target=None):
        set_params(Path(), **{name: brief for name, brief in BRIEF.items() if name in Params().values})
        for stage in workspace_stages():
            dialoom.run(stage.name)
            if stage.name == target:
                break

    def printed(self, shown):
        text = "".join(self.capsys.readouterr())
        assert not [line for line in shown if line != "..." and line not in text.splitlines()], text
        return text
