"""Greedy, beam and sampled decoding of token ids. Which item an ITEM stands for is chosen afterwards."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from train.responder.batches import Window
from train.responder.model import ResponderModel, Stepper
from train.responder.settings import Decoding
from train.responder.vocabulary import END, ITEM, NAMED, RARE

REWARDED_TOKENS = 14  # a usual reply's length; a bonus beyond it would reward rambling


class Candidate(NamedTuple):
    ids: list[int]
    log_prob: float
    finished: bool


@torch.inference_mode()
def write_candidates(
    model: ResponderModel, contexts: Sequence[Window], users: Tensor, max_items: Tensor, decoding: Decoding
) -> list[list[Candidate]]:
    """Candidate replies to each context, with at most its `max_items` items. Greedy is a beam of one."""
    width = 1 if decoding.method == "greedy" else decoding.candidates
    stepper = Stepper(model, contexts, users, width)
    written = torch.full((len(contexts) * width, 1), END)
    scores = torch.zeros(len(written))
    if decoding.method == "sample":
        draws = torch.cat([_draws(context, decoding) for context in contexts])
    else:
        scores.view(-1, width)[:, 1:] = -torch.inf  # a beam starts as one hypothesis
    live = torch.arange(len(written))
    for step in range(decoding.max_tokens):
        log_probs = stepper.step(written[:, -1], live)
        _forbid(log_probs, written[live], max_items[live // width])
        if decoding.method == "sample":
            chosen = _sample(log_probs, draws[live, step], decoding)
            scores[live] += log_probs.gather(1, chosen[:, None]).squeeze(1)
            newest = torch.full((len(written),), END).index_copy(0, live, chosen)
        else:
            parents, newest, scores = _extend_beams(log_probs, live, scores, width)
            stepper.continue_from(parents)
            written = written[parents]
        written = torch.cat([written, newest[:, None]], 1)
        live = (newest != END).nonzero().squeeze(1)
        if not len(live):
            break
    candidates = [
        Candidate([token for token in row if token != END], score, row[-1] == END)
        for row, score in zip(written.tolist(), scores.tolist(), strict=True)
    ]
    return [candidates[start : start + width] for start in range(0, len(candidates), width)]


def ranked(candidates: Sequence[Candidate], context: Window, decoding: Decoding) -> list[Candidate]:
    """Likeliest first, after a bonus for length, preferring those that are whole and were not said before.

    Samples first vote on whether to recommend, which is steadier than one draw of the switch.
    """
    said = [turn.ids for turn in context]
    with_items = sum(ITEM in candidate.ids for candidate in candidates)
    recommend = with_items >= decoding.recommend_share * len(candidates)

    def merit(candidate: Candidate) -> tuple[bool, bool, bool, float]:
        follows_vote = decoding.method != "sample" or (ITEM in candidate.ids) == recommend
        score = candidate.log_prob + decoding.token_bonus * min(len(candidate.ids), REWARDED_TOKENS)
        is_new = candidate.ids not in said
        return follows_vote, candidate.finished, is_new, score

    possible = [candidate for candidate in candidates if candidate.log_prob > -np.inf]
    return sorted(possible or candidates, key=merit, reverse=True)


def _forbid(log_probs: Tensor, written: Tensor, max_items: Tensor) -> None:
    """Rule out the unknown word, named or too many items, a doubled token and a repeated trigram."""
    log_probs[:, [NAMED, -1]] = -torch.inf
    log_probs[(written == ITEM).sum(1) >= max_items, ITEM] = -torch.inf
    same_start = (written[:, :-2] == written[:, -2:-1]) & (written[:, 1:-1] == written[:, -1:])
    # The newest token of an empty reply is END, so no reply stays empty. RARE is impossible anyway.
    repeats = torch.cat([written[:, -1:], written[:, 2:].masked_fill(~same_start, RARE)], 1)
    log_probs.scatter_(1, repeats, -torch.inf)


def _draws(context: Window, decoding: Decoding) -> Tensor:
    """Numbers in (0, 1] from the seed and the context alone, so that batching changes no reply."""
    ids = np.array([token for turn in context for token in turn.ids], "<i8")
    rng = np.random.default_rng([decoding.seed, zlib.crc32(ids.tobytes())])
    return 1 - torch.from_numpy(rng.random((decoding.candidates, decoding.max_tokens), np.float32))


def _sample(log_probs: Tensor, draws: Tensor, decoding: Decoding) -> Tensor:
    weights = (log_probs / decoding.temperature).softmax(1)
    weights.masked_fill_(weights < decoding.min_p * weights.amax(1, keepdim=True), 0)
    running = weights.cumsum_(1)
    return torch.searchsorted(running, draws[:, None] * running[:, -1:]).squeeze(1)


def _extend_beams(
    log_probs: Tensor, live: Tensor, scores: Tensor, width: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each context's best `width` continuations: their parent rows, tokens and scores."""
    words = log_probs.shape[1]
    totals = torch.full((len(scores), words), -torch.inf)
    totals[:, END] = scores  # a finished hypothesis keeps its place at no cost
    totals[live] = scores[live, None] + log_probs
    best, places = totals.view(-1, width * words).topk(width)
    parents = places // words + torch.arange(0, len(scores), width)[:, None]
    return parents.flatten(), (places % words).flatten(), best.flatten()
