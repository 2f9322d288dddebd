import inspect
import os
import shutil
import sys
from importlib import import_module

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from dialoom.core.errors import DialoomError
from pipeline.cli import COMMANDS, build_app, main
from pipeline.execution.running import build_workspace, run_stage
from pipeline.stages import import_pairs
from tests.conftest import run
from tests.pipeline.workspaces import set_params


@pytest.mark.parametrize("command", [*{name.rpartition(" ")[0]: None for name in COMMANDS}, *COMMANDS])
def test_help_has_an_example(command):
    shown = CliRunner().invoke(build_app(), [*command.split(), "--help"])
    assert shown.exit_code == 0
    assert f"Example: dialoom {command}".strip() in " ".join(shown.output.split())


def test_help_loads_no_heavy_library():
    script = "import sys, pipeline.cli; pipeline.cli.build_app(); print(*sys.modules)"
    assert not {"numpy", "pyarrow", "pydantic", "torch", "dask"} & set(
        run(sys.executable, "-c", script).stdout.split()
    )


@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in ("init", "fingerprint-code")])
def test_outside_a_workspace_a_command_says_one_line_and_writes_nothing(command, tmp_path, monkeypatch):
    options = inspect.signature(import_module(COMMANDS[command]).run).parameters.values()
    required = ["x.nt" for option in options if option.default is option.empty]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["dialoom", *command.split(), *required])
    with pytest.raises(SystemExit, match=r"\AError: .*\Z"):
        main()
    assert not [path for path in tmp_path.rglob("[!.]*") if path.is_file()]


def test_python_callers_may_give_paths_as_text(tmp_path):
    (tmp_path / "chats.csv").write_text("post,response\n你是哪里人,我是苏州人\n", "utf-8")
    import_pairs.run(str(tmp_path / "chats.csv"), out=str(tmp_path / "pairs"))
    assert pq.read_table(tmp_path / "pairs/pairs.parquet")["response"].to_pylist() == ["我是苏州人"]


def test_a_data_stage_imports_no_cluster_client(tmp_path):
    (tmp_path / "chats.csv").write_text("post,response\n你是哪里人,我是苏州人\n", "utf-8")
    command = [
        sys.executable,
        "-X",
        "importtime",
        shutil.which("dialoom"),
        "import-pairs",
        "--pairs",
        "chats.csv",
    ]
    imported = {line.split("|")[-1].strip() for line in run(*command, cwd=tmp_path).stderr.splitlines()}
    assert {"pyarrow", "distributed"} & imported == {"pyarrow"}


def test_a_stage_runs_by_name_in_a_workspace(tmp_path):
    (tmp_path / "chats.csv").write_text("post,response\n你是哪里人,我是苏州人\n", "utf-8")
    run_stage("import_pairs", tmp_path, pairs="chats.csv")
    assert pq.read_table(tmp_path / "artifacts/pairs/pairs.parquet").num_rows == 1


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("import-pears", {}, "no such stage. Choose one of import-dialogs"),
        ("import-pairs", {"pair": "x"}, "Its options are pairs, out"),
        ("import-pairs", {"params": "absent.yaml"}, "absent.yaml"),
        ("freeze-profiles", {}, "artifacts/pairs: no finished stage output"),
    ],
)
def test_a_stage_run_by_name_raises_our_error(tmp_path, name, options, message):
    with pytest.raises(DialoomError, match=message):
        run_stage(name, tmp_path, **options)


def test_a_workspace_builds_from_python_and_raises_the_stages_own_error(tmp_path, monkeypatch):
    (tmp_path / "chats.csv").write_text("post,response\n你是哪里人,我是苏州人\n", "utf-8")
    run_stage("init", tmp_path, folder="w", pairs="chats.csv")
    monkeypatch.setenv("PATH", os.defpath)
    build_workspace(tmp_path / "w", "import-pairs")
    assert pq.read_table(tmp_path / "w/artifacts/pairs/pairs.parquet").num_rows == 1
    set_params(tmp_path / "w", import_pairs={"sead": 1})
    with pytest.raises(DialoomError, match=r"^params.yaml, import_pairs.sead: unknown key"):
        build_workspace(tmp_path / "w", "import-pairs")
