from pathlib import Path

import grimp
import pytest

from dialoom.core.packages import PACKAGES, ROOT
from pipeline.commands import fingerprint_code, init
from pipeline.stages.table import BRANCHES, stages
from pipeline.workspace.fingerprint import stage_code, stage_fingerprint
from tests.pipeline.workspaces import hashes, set_params

CODES = sorted({stage.code for stage in stages()})


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph(*PACKAGES, cache_dir=None)


@pytest.mark.parametrize("code", CODES)
def test_covers_every_module_that_grimp_finds(imports, code):
    upstream = imports.find_upstream_modules("pipeline.stages." + code.replace("-", "_"))
    files = {file.relative_to(ROOT).with_suffix("").as_posix() for file in stage_code(code)[0]}
    assert upstream <= {name.removesuffix("/__init__").replace("/", ".") for name in files}


def test_covers_every_data_file_of_the_libraries():
    covered = set().union(*(stage_code(code)[0] for code in CODES))
    shipped = {
        path
        for package in ("kg", "corpus", "pipeline/report", "train/guard/weights")
        for path in (ROOT / package).rglob("*.*")
    }
    assert {path for path in shipped if path.suffix not in (".py", ".pyc", ".typed")} <= covered


def test_covers_library_versions():
    import pyarrow

    assert f"pyarrow=={pyarrow.__version__}\n" in stage_fingerprint("import-graph")


@pytest.mark.parametrize(
    ("branch", "foreign"),
    [
        ("knowledge", ("corpus/profiles/", "corpus/pairs/", "train/profile/")),
        ("profiles", ("kg/linking/", "train/re")),
    ],
)
def test_one_branch_does_not_depend_on_the_others_code(branch, foreign):
    data, freeze, models, _ = BRANCHES[branch]
    lines = [
        line for stage in (*data, freeze, *models) for line in stage_fingerprint(stage.code).splitlines()
    ]
    assert not [line for line in lines if line.startswith(foreign)]


@pytest.mark.parametrize(("endpoint", "reruns"), [(None, False), ("http://127.0.0.1/sparql", True)])
def test_an_override_reruns_the_graphs_import_only_for_an_endpoint(tmp_path, monkeypatch, endpoint, reruns):
    init.run(tmp_path)
    monkeypatch.chdir(tmp_path)
    set_params(tmp_path, import_graph={"endpoint": endpoint})
    fingerprint_code.run(out="before")
    Path("config/overrides.csv").write_text("item_id,iri\n1,\n")
    fingerprint_code.run(out="after")
    assert (hashes(Path("before")) != hashes(Path("after"))) == reruns


def test_an_input_that_is_newer_than_the_workspace_is_not_missed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text("inputs: {pairs: data/pairs}")
    fingerprint_code.run(out="before")
    Path("data/labels").mkdir(parents=True)
    Path("data/labels/mine.csv").write_text("post,response,key,value\n")
    fingerprint_code.run(out="after")
    changed = hashes(Path("after")).items() - hashes(Path("before")).items()
    assert [name for name, _ in changed] == ["mine-profiles.txt"]
