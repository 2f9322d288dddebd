from collections import Counter

import pytest
import torch

from tests.train.responder.helpers import USERS, random_model, reply_losses
from train.decoding import Candidate
from train.responder.data import EncodedTurn
from train.responder.generation import ranked, write_candidates
from train.responder.settings import Decoding
from train.responder.tokenizer import ITEM, NAMED, RARE
from train.text_metrics import ngrams

CONTEXTS = [[EncodedTurn(False, [4, 5])], [], [EncodedTurn(True, [6] * 12), EncodedTurn(False, [ITEM])]]
METHODS = ["greedy", "beam", "sample"]


def write(model, contexts=CONTEXTS, max_items=2, **decoding):
    users = USERS[:1].expand(len(contexts), -1)
    return write_candidates(
        model, contexts, users, torch.full((len(contexts),), max_items), Decoding(**decoding)
    )


def log_prob(model, context, ids, finished):
    return -reply_losses(model, context, ids)[: len(ids) + finished].sum().item()


@pytest.mark.parametrize("method", METHODS)
def test_scores_are_those_of_the_uncached_model_and_batching_changes_nothing(method):
    model = random_model()
    for context, candidates in zip(CONTEXTS, write(model, method=method, max_tokens=8), strict=True):
        (alone,) = write(model, [context], method=method, max_tokens=8)
        assert [candidate.ids for candidate in alone] == [candidate.ids for candidate in candidates]
        for ids, score, finished in candidates:
            assert score == pytest.approx(log_prob(model, context, ids, finished), abs=1e-3)


def test_a_wide_beam_finds_what_trying_every_reply_finds():
    model, allowed = random_model(words=8), [ITEM, 4, 5, 6]
    replies = [([a], True) for a in allowed]
    for a, b in ((a, b) for a in allowed for b in allowed if a != b):
        replies += [([a, b], True), *(([a, b, c], False) for c in allowed if c != b)]
    ranked = sorted(replies, key=lambda reply: -log_prob(model, CONTEXTS[0], *reply))
    found = write(model, method="beam", candidates=64, max_tokens=3)[0]
    assert [(ids, finished) for ids, _, finished in found[: len(ranked)]] == ranked


def test_samples_follow_the_model_and_the_seed():
    model, allowed = random_model(words=8), [ITEM, 4, 5, 6]
    settings = {"candidates": 64, "temperature": 1, "min_p": 0, "max_tokens": 2}
    runs = [write(model, [[]], seed=seed, **settings)[0] for seed in range(30)]
    counts = Counter(candidate.ids[0] for run in runs for candidate in run)
    expected = torch.tensor([log_prob(model, [], [token], False) for token in allowed]).softmax(0)
    assert [counts[token] / counts.total() for token in allowed] == pytest.approx(expected.tolist(), abs=0.04)
    assert write(model, [[]], seed=0, **settings)[0] == runs[0] != runs[1]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("max_items", [0, 2])
def test_a_model_that_wants_to_loop_or_write_forbidden_tokens_cannot(method, max_items):
    model = random_model(words=11)
    model.output.word_bias.data[[RARE, NAMED, 4, 5, 6]] += 15
    model.output.switch.bias.data -= 10
    for candidates in write(model, method=method, max_items=max_items):
        for ids, _, _ in candidates:
            assert len(ids) > 6 and not {RARE, NAMED, 10} & set(ids)
            assert ids.count(ITEM) == max_items
            assert len(set(ngrams(ids, 3))) == len(ngrams(ids, 3))
            assert all(a != b for a, b in ngrams(ids, 2))


def choose(*arguments):
    return ranked(*arguments)[0]


def test_choice_follows_the_vote_and_avoids_cut_off_and_repeated_replies():
    plain, offer = Candidate([4, 5], -0.1, True), Candidate([4, ITEM], -3, True)
    worse_offer, cut_off = Candidate([ITEM, 5], -6, True), Candidate([6, ITEM], -1, False)
    sampling = Decoding(recommend_share=0.5)
    assert choose([plain, plain, offer], [], sampling) == plain
    assert choose([plain, offer, worse_offer, cut_off], [], sampling) == offer
    assert choose([plain, offer, worse_offer], [EncodedTurn(True, offer.ids)], sampling) == worse_offer
    assert choose([plain, offer, worse_offer], [], Decoding(method="beam")) == plain


def test_the_token_bonus_can_prefer_a_fuller_reply():
    curt, full = Candidate([4], -1, True), Candidate([4, 5, 6], -4, True)
    assert [choose([curt, full], [], Decoding(token_bonus=bonus)) for bonus in (1, 2)] == [curt, full]
