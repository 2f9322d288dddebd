"""The manual's examples work, its generated parts are current, and its links lead somewhere."""

import re
from pathlib import Path

import datasets
import pyarrow.parquet as pq
import pytest

from docs.generate import current_pages
from pipeline.release.manifest import find_releases, read_manifest
from pipeline.workspace import layout
from pipeline.workspace.fingerprint import ROOT
from tests.conftest import run
from tests.pipeline.reader import BLOCK, Reader
from tests.pipeline.workspaces import copy_workspace
from tests.server.conftest import serving

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


@pytest.fixture
def reader(sample_workspace, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return Reader(sample_workspace, capsys)


@pytest.fixture
def in_sample(reader, sample_workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_workspace(sample_workspace, tmp_path / "sample"))
    return reader


def test_the_readme(in_sample):
    printed = in_sample.follow(PAGES[0].read_text("utf-8"))
    assert "Steven Spielberg" in printed and "泉州" in printed


def test_the_tutorial(reader):
    printed = reader.follow(page("tutorial"))
    assert re.search(r"1\. .* \(199\d\)", printed) and printed.count("泉州") == 2


def test_the_bookshop(reader):
    assert "Dune" in reader.follow(page("chat-logs")).splitlines()[-1]
    assert [path.name for path in find_releases(Path())] == ["knowledge"]
    reader.follow(page("catalogue-and-graph"))
    assert "Persuasion" in reader.command("dialoom recommend 'Anything by Jane Austen?'")
    reader.follow(page("correct-links"))
    assert pq.read_table("artifacts/dialogs/annotations.parquet")["item_id"].to_pylist() == ["3"]
    assert sum(pq.read_table("artifacts/links/item_links.parquet")["overridden"].to_pylist()) == 2


def test_a_profile_bot_from_a_table_as_excel_saves_it(reader):
    pairs = (layout.SAMPLE / "pairs/chat.tsv").read_text("utf-8").replace(",", "，").replace("\t", ",")
    Path("pairs.csv").write_text(f"post,response\n{pairs}", "gb18030", newline="\r\n")
    printed = reader.follow(page("profile-bot"))
    assert "排球" in printed and "我养了一只【猫】" in printed
    assert len(pq.read_table("artifacts/mined/labelled_pairs.parquet")) == 2
    assert '"system"' in Path("train.jsonl").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "printed", "written"),
    [
        ("releases", "intact", "../retrained/release/profiles/manifest.json"),
        ("compare", "recall@10", "unicrs/entity2id.json"),
        ("stages", "Mined", "scratch/mined/triples.parquet"),
        ("api", "Tom_Hanks", "mined/triples.parquet"),
        ("requests", '"title"', None),
    ],
)
def test_a_page_on_the_sample(in_sample, name, printed, written):
    assert printed in in_sample.follow(page(name))
    assert written is None or Path(written).exists()


def test_the_serving_page(reader, sample_workspace, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(sample_workspace) as client:
        assert "泉州" in reader.follow(page("serving").replace("http://127.0.0.1:8000", client.address))


def test_the_documented_help_line_is_given(in_sample):
    in_sample.follow(page("safety"))
    assert "Samaritans" in in_sample.command("dialoom chat kbrd 'I want to end my life'")


def test_the_documented_settings_read_their_file(reader):
    reader.follow(page("clusters") + page("formats"))
    Path("chats.csv").write_text("tweet,retort\n在吗,在\n", "utf-8")
    reader.command("dialoom import-pairs --pairs chats.csv --params shown.yaml --out pairs")
    assert pq.read_table("pairs/pairs.parquet")["response"].to_pylist() == ["在"]


def test_the_programs_of_the_first_manual_still_work(in_sample):
    Path("chats.csv").write_text("post,response\n在吗,在\n", "utf-8")
    printed = in_sample.follow((ROOT / "tests/api/manual-0.1.0.md").read_text("utf-8"))
    names = in_sample.names
    assert "泉州" in printed and names["reply"].text and names["items"] and len(names["test_messages"])
    assert sum(matrix.nnz for matrix in names["matrices"].values()) == len(names["graph"].edges)
    starring = "http://dbpedia.org/ontology/starring"
    assert (names["matrices"][starring, True] != names["matrices"][starring, False].T).nnz == 0


def test_the_generated_parts_are_current(sample_workspace):
    for path, text in current_pages(sample_workspace).items():
        assert path.read_text("utf-8") == text, f"{path.name} is stale: run `make workspace`"


def test_every_released_column_is_described(sample_workspace):
    for release in find_releases(sample_workspace):
        for name, table in read_manifest(release)[0].tables.items():
            assert all(column.description for column in table.columns), name


def resolves(folder, link):
    file, _, anchor = link.partition("#")
    if not (folder / file).exists():
        return False
    headings = re.findall(r"(?m)^#+ (.*)", (folder / file).read_text("utf-8")) if anchor else []
    return not anchor or anchor in [
        re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
    ]


@pytest.mark.parametrize("path", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_links_and_source_paths_lead_somewhere(path):
    text = BLOCK.sub("", path.read_text("utf-8")).replace("](#", f"]({path.name}#")
    assert not [
        link for link in re.findall(r"\]\((?!http)([^)]+)\)", text) if not resolves(path.parent, link)
    ]
    sources = re.findall(r"`((?:pipeline|train|kg|corpus|tests|benchmarks)/[\w/.-]+)`", text)
    assert not [source for source in sources if not resolves(ROOT, source)]


def test_the_codes_pointers_to_the_manual_lead_somewhere():
    pointers = run("git", "grep", "-IhoE", r"docs/[a-z-]+\.md(#[a-z-]+)?", cwd=ROOT).stdout.split()
    assert not [pointer for pointer in pointers if not resolves(ROOT, pointer)]


def test_the_readme_lists_every_page():
    listed = PAGES[0].read_text("utf-8").partition("## Manual")[2]
    assert not [path.name for path in PAGES[1:] if f"docs/{path.name}" not in listed]
