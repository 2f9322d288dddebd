import math
from types import SimpleNamespace

import pytest
import torch

from train.responder.evaluation import item_choice_loss, wording_metrics
from train.responder.tokenizer import tokenize
from train.turns import Dialog, Mention, Turn


def naming(role, items):
    mentions = tuple(Mention(3 * at, 3 * at + 2, None, item, True) for at, item in enumerate(items))
    return Turn(role, " ".join(f"@{item}" for item in items), mentions)


@pytest.mark.parametrize(("limit", "probability"), [(64, 1 / 2 * 0.3 * 0.4), (2, 1 / 2 * 0.3)])
def test_item_choice_pays_the_recommender_for_new_items_and_even_odds_for_named_ones(limit, probability):
    recommender = SimpleNamespace(
        catalogue=SimpleNamespace(index={"a": 0, "b": 1, "c": 2, "d": 3}, batch=2),
        item_log_probs=lambda contexts: torch.tensor([[0.1, 0.2, 0.3, 0.4]] * len(contexts)).log(),
    )
    turns = [naming("seeker", "ab"), naming("recommender", "acd")]
    loss = item_choice_loss(recommender, [Dialog("1", "test", turns)], [tokenize(turns)], limit)
    assert loss == pytest.approx(-math.log(probability))


def test_recommending_is_counted_apart_where_the_person_did_and_did_not():
    pairs = [
        ("Try <item>", "try <item>"),
        ("try <item>", "<item> ?"),
        ("hello", "<item>"),
        ("try <item>", "loved <named>"),
        ("bye", "bye"),
    ]
    metrics = wording_metrics(*([text.split() for text in side] for side in zip(*pairs, strict=True)))
    assert metrics["recommends_when_person_did"] == 2 / 3
    assert metrics["recommends_when_person_did_not"] == 1 / 2
    assert metrics["bleu_2"] == pytest.approx(100 * math.sqrt(5 / 8 * 1 / 3))
    assert metrics["distinct_replies_per_reply"] == 3 / 5
    assert metrics["people"]["distinct_replies_per_reply"] == 1
