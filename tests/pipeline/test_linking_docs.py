"""Runs the examples of the pages on dialogs and linking. The second links books with no film knowledge."""

import re
import shlex
from pathlib import Path

import pytest

from pipeline import cli

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["dialogs.md", "linking.md"])
def test_the_examples_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    promised = []
    for language, name, code in re.findall(
        r'```(\w+)(?: title="(.*?)")?\n(.*?)```', (DOCS / page).read_text("utf-8"), re.S
    ):
        if name:
            Path(name).write_text(code, "utf-8")
        elif language == "sh":
            for command in code.splitlines():
                monkeypatch.setattr("sys.argv", shlex.split(command))
                with pytest.raises(SystemExit) as stop:
                    cli.main()
                assert not stop.value.code
        elif language == "python":
            exec(code, {})
            promised += re.findall(r"print\(.*\)  # (.*)", code)
        else:
            promised += code.splitlines()
    assert promised
    assert capsys.readouterr().out.splitlines() == promised
