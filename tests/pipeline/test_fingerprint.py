import grimp
import pytest

from pipeline.stages.table import BRANCHES, stages
from pipeline.workspace.fingerprint import PACKAGES, ROOT, stage_code, stage_fingerprint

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
        path for package in ("kg", "corpus", "pipeline/report") for path in (ROOT / package).rglob("*.*")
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
