import re
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialoom.core.errors import InputError
from pipeline.report.page import MOST_BARS, MOST_POINTS, FigureTable, figure_tables, largest, line
from pipeline.report.releases import degree_histogram, evenly
from pipeline.stages import report
from pipeline.workspace import layout
from tests.conftest import run
from tests.pipeline import report_example as example


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def sections(path=layout.REPORT):
    return re.findall(r'<section id="(\w+)"', path.read_text("utf-8"))


@pytest.mark.parametrize(
    ("branch", "expected"),
    [
        (example.knowledge, ["stages", "links", "graph", "training", "evaluation"]),
        (example.profiles, ["stages", "triples", "evaluation"]),
    ],
)
def test_one_branch_is_enough_and_needs_no_artifacts(root, branch, expected):
    branch(root)
    shutil.rmtree(root / "artifacts")
    report.run()
    assert sections() == expected


def test_named_folders_replace_the_workspace(root):
    example.knowledge(root)
    example.profiles(root)
    report.run(release=[layout.PROFILES_RELEASE], out=root / "one.html")
    assert sections(root / "one.html") == ["stages", "triples"]


def test_dropped_rows_are_never_shown(root):
    example.knowledge(root)
    report.run()
    assert example.REMOVED in (layout.LINKS / "drop_examples.json").read_text("utf-8")
    assert example.REMOVED not in layout.REPORT.read_text("utf-8")


def test_the_bytes_depend_on_neither_folder_nor_hash_seed(root):
    folders = [root / "a", root / "另一个 folder"]
    for seed, folder in enumerate(folders):
        example.knowledge(folder)
        example.profiles(folder)
        run("dialoom", "report", cwd=folder, env={"PYTHONHASHSEED": str(seed)})
    assert (folders[0] / layout.REPORT).read_bytes() == (folders[1] / layout.REPORT).read_bytes()


def test_a_damaged_release_is_named_and_the_earlier_report_stays(root):
    example.profiles(root)
    report.run()
    earlier = layout.REPORT.read_bytes()
    (layout.PROFILES_RELEASE / "triples.parquet").write_bytes(b"cut")
    with pytest.raises(InputError, match=r"triples\.parquet: changed"):
        report.run()
    assert layout.REPORT.read_bytes() == earlier


def test_wrong_folders_are_refused(root):
    with pytest.raises(InputError, match="no data release"):
        report.run()
    example.knowledge(root)
    with pytest.raises(InputError, match="not the output of a train"):
        report.run(model=[layout.KBRD_EVALUATION])
    with pytest.raises(InputError, match="is a folder"):
        report.run(out=root)
    with pytest.raises(InputError, match=r"ends in \.html"):
        report.run(out=root / "chats.tsv")
    assert not layout.REPORT.exists()


def test_groups_that_share_a_figure_become_columns():
    metrics = {
        "new_items": {
            "cases": 4426,
            "model": {"mrr": 0.1, "ndcg": 0.2},
            "copy": {"mrr": 0.0},
            "other": {"n": 1},
        }
    }
    assert list(figure_tables(metrics)) == [
        FigureTable("new items", [], {"cases": ["4,426"]}),
        FigureTable("new items", ["model", "copy"], {"mrr": ["0.100", "0.000"], "ndcg": ["0.200", "–"]}),
        FigureTable("new items · other", [], {"n": ["1"]}),
    ]


def test_a_lone_baseline_stands_beside_the_figures_that_it_repeats():
    assert list(figure_tables({"bleu": 3.0, "variety": 0.4, "people": {"variety": 0.9}})) == [
        FigureTable("", [], {"bleu": ["3.000"]}),
        FigureTable("", ["model", "people"], {"variety": ["0.400", "0.900"]}),
    ]


def test_degree_bins_double():
    assert degree_histogram(np.array([0, 1, 1, 2, 3, 8, 15])) == {
        "0": 1,
        "1": 2,
        "2–3": 2,
        "4–7": 0,
        "8–15": 2,
    }


@given(st.dictionaries(st.text("abc", max_size=5), st.integers(0, 1000), max_size=60))
def test_a_long_chart_is_shortened_without_losing_a_count(counts):
    shown = largest(counts)
    assert len(shown) <= MOST_BARS
    assert sum(shown.values()) == sum(counts.values())


@given(st.integers(1, 2000))
def test_a_long_curve_is_thinned_but_keeps_its_ends(epochs):
    points = line("loss", [(epoch, -epoch) for epoch in range(1, epochs + 1)]).points
    assert len(points) <= MOST_POINTS + 1
    assert (points[0], points[-1]) == (((0, 0), (100, 100)) if epochs > 1 else ((50, 50), (50, 50)))


@given(st.integers(0, 100), st.integers(1, 20))
def test_samples_are_distinct_and_as_many_as_allowed(count, most):
    assert len(set(evenly(range(count), most))) == min(count, most)
