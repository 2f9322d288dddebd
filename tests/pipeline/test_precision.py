"""Verdicts on a random sample become a release's precision."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.stats import binomtest, kstest

from dialoom.core.errors import InputError
from pipeline.release.precision import Sample, measure, wilson_interval


def links(count, changed=()):
    iris = [f"urn:x:{number}{'-new' * (number in changed)}" for number in range(count)]
    return pa.table({"item_id": [str(number) for number in range(count)], "iri": iris})


def verdicts_on(sample, words):
    return {sample.id_at(place): word for place, word in enumerate(words)}


@pytest.mark.parametrize(("right", "judged"), [(0, 1), (0, 30), (47, 60), (100, 100)])
def test_the_interval_is_scipys(right, judged):
    expected = binomtest(right, judged).proportion_ci(method="wilson")
    assert wilson_interval(right, judged) == pytest.approx(expected, abs=1e-6)


def test_a_sample_is_spread_evenly_and_the_next_is_another():
    first, second = (Sample("catalogue", links(5000), number).rows[:300] for number in (1, 2))
    assert kstest(first / 5000, "uniform").pvalue > 0.01
    assert len(np.intersect1d(first, second)) < 40


def test_equal_rows_are_drawn_one_by_one():
    triples = pa.table({name: ["same"] * 3 for name in ("post", "response", "key", "value")})
    sample = Sample("triples", triples, 1)
    assert len({sample.id_at(place) for place in range(3)}) == 3


def test_only_links_that_the_linker_made_are_drawn():
    mentions = pa.table(
        {name: [1, 2, 3] for name in ("dialog_id", "position", "start", "end", "iri", "item_id")}
        | {"source": ["mark", "linker", "annotation"]}
    )
    assert Sample("mentions", mentions, 1).rows.tolist() == [1]
    assert Sample(
        "catalogue", pa.table({"item_id": ["1", "2"], "iri": [None, "urn:x"]}), 1
    ).rows.tolist() == [1]


def test_the_figure_stands_until_a_judged_row_changes_or_many_rows_are_added():
    sample = Sample("catalogue", links(1000), 1)
    verdicts = verdicts_on(sample, ["right"] * 30 + ["wrong"] * 10 + ["unsure"] * 2)
    found = sample.precision(verdicts)
    assert (found.right, found.judged, found.unsure, found.rows) == (30, 40, 2, 1000)
    assert Sample("catalogue", links(1000, changed=[sample.rows[-1]]), 1).precision(verdicts) == found
    assert Sample("catalogue", links(1000, changed=[sample.rows[35]]), 1).precision(verdicts) is None
    assert Sample("catalogue", links(2000), 1).precision(verdicts) is None


def test_the_latest_sample_counts_and_a_stale_one_is_named(tmp_path, capsys):
    pq.write_table(links(50), tmp_path / "item_links.parquet")
    rows = [
        f"catalogue,{n},{Sample('catalogue', links(50), n).id_at(0)},{v}"
        for n, v in [(10, "right"), (9, "wrong")]
    ]
    judged = tmp_path / "judged.csv"
    judged.write_text("\n".join(["kind,sample,row,verdict", *rows]))
    assert [(found.right, found.judged) for found in measure(tmp_path, judged)] == [(1, 1)]
    pq.write_table(links(50, changed=range(50)), tmp_path / "item_links.parquet")
    assert measure(tmp_path, judged) == []
    assert "no longer fit the catalogue links" in capsys.readouterr().err


def test_a_misspelt_verdict_is_an_error(tmp_path):
    (tmp_path / "judged.csv").write_text("kind,sample,row,verdict\ncatalogue,1,r00,rihgt\n")
    with pytest.raises(InputError, match=r"line 2: expected .* a verdict"):
        measure(tmp_path, tmp_path / "judged.csv")
