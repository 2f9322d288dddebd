"""Runs the manual's commands. The pages about one library are run by that library's tests."""

import re
import shutil
import sys

import pytest

from pipeline.release.manifest import find_releases, read_manifest
from pipeline.release.metadata import column_table
from pipeline.workspace import layout
from pipeline.workspace.fingerprint import ROOT
from pipeline.workspace.params import Params, section_model
from tests.conftest import run
from tests.pipeline.test_dvc import GIT_USER
from tests.pipeline.workspaces import copy_workspace

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)
    assert found, f"{page} has no {language} block"
    return found


def run_shell(script, folder):
    return run("bash", "-euo", "pipefail", "-c", script, cwd=folder, env=GIT_USER).stdout


@pytest.fixture
def folder(sample_workspace, tmp_path):
    return copy_workspace(sample_workspace, tmp_path / "workspace")


def test_the_readmes_chat_commands(sample_workspace):
    commands = [line for block in blocks("README.md", "sh") for line in block.split("\n") if " chat " in line]
    assert "泉州" in run_shell("\n".join(commands), sample_workspace)


def test_the_stages_page(folder):
    output = run_shell("".join(blocks("docs/stages.md", "sh")), folder)
    assert "Tom_Hanks" in output
    assert (folder / "scratch/mined/triples.parquet").exists()


def test_the_api_page(folder):
    output = run(sys.executable, "-c", "".join(blocks("docs/api.md", "python")), cwd=folder).stdout
    assert "Tom_Hanks" in output and "泉州" in output
    assert (folder / "mined/triples.parquet").exists()


def test_the_releases_page(folder, tmp_path):
    assert "No differences." in run_shell("".join(blocks("docs/releases.md", "sh")), folder)
    assert (tmp_path / "retrained/release/profiles/manifest.json").exists()
    script = blocks("docs/releases.md", "python")[0] + "assert len(triples) and len(test_messages) and items"
    run(sys.executable, "-c", script, cwd=folder, env={"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"})
    (tmp_path / "params.yaml").write_text(blocks("docs/releases.md", "yaml")[0])
    params = Params(tmp_path / "params.yaml")
    assert [params.section(name, section_model(name)) for name in params.values]


def test_the_page_on_your_own_data(tmp_path):
    pairs = (layout.SAMPLE / "pairs/chat.tsv").read_text("utf-8")
    (tmp_path / "chats.csv").write_text(
        pairs.replace(";", "；").replace("\t", ";"), "gb18030", newline="\r\n"
    )
    for name in ("dialogs", "graph"):
        shutil.copytree(layout.SAMPLE / name, tmp_path / name)
    chinese, films = blocks("docs/your-data.md", "sh")
    assert "泉州" in run_shell(chinese, tmp_path).splitlines()[-1]
    run_shell(films, tmp_path)
    assert [path.name for path in find_releases(tmp_path / "films")] == ["knowledge"]
    run(sys.executable, "-c", blocks("docs/your-data.md", "python")[0], cwd=tmp_path)
    assert (tmp_path / "pairs/pairs.parquet").read_bytes() == (
        tmp_path / "zh/release/profiles/pairs.parquet"
    ).read_bytes()


def test_the_schemas_page_has_every_table_as_released(sample_workspace):
    page = (ROOT / "docs/schemas.md").read_text("utf-8")
    for release in find_releases(sample_workspace):
        for name, table in read_manifest(release)[0].tables.items():
            assert all(column.description for column in table.columns), name
            assert f"### {name}\n\n{column_table(table)}\n" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert not [link for link in links if not (page.parent / link).exists()]
