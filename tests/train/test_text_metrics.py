import math

import pytest

from train.text_metrics import bleu, distinct, perplexity


def test_distinct_names_its_denominator():
    replies = [["a", "b", "a"], ["a", "b"], ["a", "b"], ["c"]]
    assert distinct(replies, orders=(1, 2, 4)) == {
        "distinct_replies_per_reply": 3 / 4,
        "distinct_1_per_ngram": 3 / 8,
        "distinct_1_per_reply": 3 / 4,
        "distinct_2_per_ngram": 2 / 4,
        "distinct_2_per_reply": 2 / 4,
        "distinct_4_per_ngram": 0,
        "distinct_4_per_reply": 0,
    }


def test_bleu_clips_counts_and_punishes_short_replies():
    reply, reference = ["the", "the", "cat", "sat"], ["the", "cat", "sat", "down", "here"]
    unigrams, bigrams, brevity = 3 / 4, 2 / 3, math.exp(1 - 5 / 4)
    assert bleu([reply], [reference], order=2) == pytest.approx(100 * brevity * math.sqrt(unigrams * bigrams))
    assert bleu([reply], [reference], order=4) == 0


def test_bleu_takes_chinese_tokens_as_given():
    assert bleu([["我", "喜欢"]], [["我", "喜爱"]], order=1) == pytest.approx(50)


def test_perplexity_is_the_geometric_mean_of_the_odds():
    assert perplexity(-math.log(1 / 2) - math.log(1 / 8), 2) == pytest.approx(4)


def test_no_replies_is_no_error():
    assert bleu([], []) == 0
    assert set(distinct([]).values()) == {0}
