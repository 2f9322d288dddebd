import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import ndcg_score

from train.recommender.evaluation import ranking_metrics, target_ranks
from train.recommender.matrices import top_columns


def test_worked_example():
    found = ranking_metrics(np.array([1, 3, 15, np.inf]), np.arange(4), resamples=10, seed=0)
    expected = {
        "recall@1": 1 / 4,
        "recall@10": 2 / 4,
        "recall@50": 3 / 4,
        "mrr@10": (1 + 1 / 3) / 4,
        "mrr@50": (1 + 1 / 3 + 1 / 15) / 4,
        "ndcg@10": (1 + 1 / 2) / 4,
        "ndcg@50": (1 + 1 / 2 + 1 / 4) / 4,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_ndcg_equals_scikit_learns():
    rng = np.random.default_rng(0)
    scores, targets = rng.random((200, 60)), rng.integers(60, size=200)
    found = ranking_metrics(target_ranks(scores, np.arange(200), targets), np.arange(200), 10, 0)
    assert found["ndcg@10"] == pytest.approx(ndcg_score(np.eye(60)[targets], scores, k=10), abs=1e-5)


def test_a_tie_goes_to_the_earlier_item_and_a_masked_target_is_a_miss():
    scores = np.array([[2.0, 5.0, 2.0, -np.inf]])
    assert target_ranks(scores, np.zeros(4, int), np.arange(4)).tolist() == [2, 1, 3, np.inf]


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 0.5, 2.0]), min_size=1, max_size=20), st.integers(1, 25))
def test_the_list_that_is_shown_agrees_with_the_ranks_that_are_scored(row, k):
    ranks = target_ranks(np.array([row]), np.zeros(len(row), int), np.arange(len(row)))
    assert top_columns(np.array(row), k).tolist() == [
        column for column in ranks.argsort() if ranks[column] <= k
    ]


@pytest.mark.parametrize("targets_per_dialog", [1, 4])
def test_the_interval_is_the_binomial_one_over_dialogs(targets_per_dialog):
    """Targets that only repeat their dialog's result must not narrow the interval."""
    ranks = np.repeat([1] * 300 + [99] * 700, targets_per_dialog)
    found = ranking_metrics(ranks, np.repeat(np.arange(1000), targets_per_dialog), resamples=2000, seed=0)
    expected = norm.interval(0.95, 0.3, np.sqrt(0.3 * 0.7 / 1000))
    assert (found["recall@1_low"], found["recall@1_high"]) == pytest.approx(expected, abs=0.003)
