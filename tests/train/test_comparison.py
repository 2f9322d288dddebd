"""Other systems' predictions, and the paired test."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

from dialoom.core.errors import InputError
from dialoom.core.tables import rows_table
from pipeline.commands import evaluate_cases, evaluate_compare, evaluate_predictions
from pipeline.stages import evaluate_kbrd
from tests.train.test_recommender_parts import CATALOGUE, turns
from train.recommender.comparison import compare_ranks, rank_predictions, read_predictions
from train.recommender.evaluation import RANKS, scored_cases
from train.recommender.recommender import Recommender
from train.turns import Dialog

CASES = scored_cases([Dialog("x", "test", turns("@a", "@b", "more?", "@a or @c"))])


def table(ranks, dialogs):
    rows = enumerate(zip(ranks, dialogs, strict=True))
    return rows_table([("s", f"{d}:{n}", str(d), "a", "mark", True, r, r) for n, (r, d) in rows], RANKS)


def test_listed_items_get_their_places_and_others_miss():
    ranks = rank_predictions({"x:1": ["a", "a", "b"], "x:3": ["b", "a"]}, CATALOGUE, CASES, "theirs")
    found = ranks.select(["case", "item_id", "new", "masked", "unmasked"]).to_pylist()
    assert [tuple(row.values()) for row in found] == [
        ("x:1", "b", True, 1, 2),
        ("x:3", "a", False, None, 2),
        ("x:3", "c", True, None, None),
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (['{"id": "x:1", "items": []}'], "Case x:3 has no prediction"),
        (['{"id": "y:1", "items": []}'], "Case y:1 is no test case"),
        (['{"id": "x:1", "items": []}'] * 2, "line 2: case x:1 comes a second time"),
        (['{"id": "x:1", "items": []}', '{"id": "x:3", "items": ["Alien"]}'], "'Alien' is no item"),
        (["", '{"id": "x:1", "error": "busy"}'], "line 2: expected"),
    ],
)
def test_predictions_that_do_not_fit_the_cases_are_refused(tmp_path, lines, cause):
    (tmp_path / "p.jsonl").write_text("\n".join(lines))
    with pytest.raises(InputError, match=cause):
        rank_predictions(read_predictions(tmp_path / "p.jsonl"), CATALOGUE, CASES, "theirs")


def test_predictions_may_have_numeric_ids_and_come_from_a_windows_shell(tmp_path):
    (tmp_path / "p.jsonl").write_bytes(
        '{"id": "x:1", "items": [7, {"id": 8, "score": 1}]}\r\n'.encode("utf-16")
    )
    assert read_predictions(tmp_path / "p.jsonl") == {"x:1": ["7", "8"]}


def test_p_equals_scipys_exact_test_over_dialogs():
    rng, dialogs = np.random.default_rng(1), np.repeat(np.arange(12), 3)
    first, second = rng.integers(1, 30, 36), rng.integers(1, 20, 36)
    found = compare_ranks(table(first, dialogs), table(second, dialogs)[::-1], "masked")["recall@10"]
    hits = [np.bincount(dialogs, ranks <= 10) for ranks in (second, first)]
    exact = stats.permutation_test(
        hits, lambda a, b: sum(a - b), permutation_type="samples", n_resamples=np.inf
    )
    assert found["p"] == pytest.approx(exact.pvalue, abs=0.015)
    assert found["difference"] == pytest.approx(np.mean(second <= 10) - np.mean(first <= 10), abs=1e-5)
    assert found["low"] < found["difference"] < found["high"]


def test_runs_on_different_cases_are_not_compared():
    with pytest.raises(InputError, match="must share their targets"):
        compare_ranks(table([1, 2], [1, 1]), table([1, 2], [1, 2]), "masked")


def test_our_answers_to_the_printed_cases_score_as_our_evaluation_does(sample_workspace, tmp_path, capfd):
    release, model = sample_workspace / "release/knowledge", sample_workspace / "models/recommender"
    evaluate_cases.run(release)
    cases = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    recommender = Recommender.load(model)
    log_probs = recommender.item_log_probs(
        [recommender.link(case["turns"]) for case in cases], mask_named=True
    )
    lists = ([item.id for item in recommender.best_items(row, 50)] for row in log_probs.numpy())
    lines = (json.dumps({"id": case["id"], "items": items}) for case, items in zip(cases, lists, strict=True))
    (tmp_path / "mine.jsonl").write_text("\n".join(lines))
    evaluate_predictions.run(tmp_path / "mine.jsonl", release, tmp_path / "mine")
    evaluate_kbrd.run(release, model, replies=False, out=tmp_path / "ours")

    def compared(**systems):
        evaluate_compare.run(tmp_path / "ours", tmp_path / "mine", as_json=True, **systems)
        return json.loads(capfd.readouterr().out)["masked"]["mrr@50"]

    same, better = compared(), compared(first_system="popularity")
    assert (same["difference"], same["p"]) == (0, 1)
    assert better["low"] > 0 and better["p"] < 0.01
    new = json.loads((tmp_path / "ours/metrics.json").read_bytes())["recommendation"]["new_items"]
    assert same["second"] == new["masked"]["model"]["mrr@50"]
    assert new["targets_from"] == {"mark": new["targets"]}
    assert pq.read_schema(tmp_path / "ours/ranks.parquet").names == RANKS.names
    evaluate_compare.run(tmp_path / "ours", tmp_path / "mine")
    assert "new items, unmasked" in capfd.readouterr().out
    with pytest.raises(InputError, match="Choose from: model, popularity, copy_context"):
        compared(first_system="best")
