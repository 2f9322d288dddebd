"""Writes candidate replies as token ids, and judges them. Which item an ITEM stands for is chosen afterwards."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import Tensor

from train.decoding import Candidate, beam_search, min_p_sampler, sample
from train.responder.data import Layout, Tokens, Window, pack_contexts
from train.responder.network import KeyValueCache, ResponderNetwork
from train.responder.settings import Decoding
from train.responder.tokenizer import END, ITEM, NAMED, RARE

REWARDED_TOKENS = 14  # a usual reply's length; a bonus beyond it would reward rambling


class TransformerStepper:
    """Writes `hypotheses` replies to each context a token at a time, on a key-value cache.

    Row r is a hypothesis of context r // hypotheses. They share one copy of the context's keys and values.
    Only the live rows are computed and cached.
    """

    end = END

    def __init__(
        self,
        network: ResponderNetwork,
        contexts: Sequence[Window],
        users: Tensor,
        hypotheses: int,
        least: float = 0,
    ) -> None:
        """No token with under `least` of the likeliest one's chance will be chosen."""
        self.network, self.hypotheses, self.least = network, hypotheses, least
        context = pack_contexts(contexts, network.device)
        self.last_turns = torch.tensor([len(turns) for turns in contexts])
        self.encoded = network.encode(context)
        self.mask = network.context_mask(self.last_turns[:, None], context)
        self.biases = [network.output.bias(users, level) for level in (0, 1)]
        self.caches = [KeyValueCache() for _ in network.decoder]
        self.cache_rows = torch.zeros(len(contexts) * hypotheses, dtype=torch.long)

    def step(self, written: Tensor, live: Tensor) -> Tensor:
        for cache in self.caches:
            cache.select(self.cache_rows[live])
        self.cache_rows = torch.zeros_like(self.cache_rows).index_copy_(0, live, torch.arange(len(live)))
        newest, contexts, length = written[live, -1], live // self.hypotheses, written.shape[1]
        tokens = Tokens(
            ids=newest,
            previous=written[live, max(0, length - 2)],
            positions=torch.full_like(newest, length - 1),
            turns=self.last_turns[contexts] + 1,
            by_recommender=torch.ones_like(newest),
            layout=Layout(len(self.last_turns), self.hypotheses, live, self.cache_rows),
            real=len(live),
        )
        states = self.network.decode(
            tokens, self.encoded, self.mask, self.network.own_fading(length), self.caches
        )
        return self.network.output.log_probs(states, self.biases, contexts, self.least)

    def continue_from(self, rows: Tensor) -> None:
        self.cache_rows = self.cache_rows[rows]


@dataclass
class RestrictedStepper:
    """Rules out the unknown word, named or too many items, a doubled token and a repeated trigram."""

    stepper: TransformerStepper
    max_items: Tensor  # for each row
    end: int = END

    def step(self, written: Tensor, live: Tensor) -> Tensor:
        log_probs, written = self.stepper.step(written, live), written[live]
        log_probs[:, [NAMED, -1]] = -torch.inf
        log_probs[(written == ITEM).sum(1) >= self.max_items[live], ITEM] = -torch.inf
        same_start = (written[:, :-2] == written[:, -2:-1]) & (written[:, 1:-1] == written[:, -1:])
        # The newest token of an empty reply is END, so no reply stays empty. RARE is impossible anyway.
        repeats = torch.cat([written[:, -1:], written[:, 2:].masked_fill(~same_start, RARE)], 1)
        return log_probs.scatter_(1, repeats, -torch.inf)

    def continue_from(self, rows: Tensor) -> None:
        self.stepper.continue_from(rows)


@torch.inference_mode()
def write_candidates(
    network: ResponderNetwork,
    contexts: Sequence[Window],
    users: Tensor,
    max_items: Tensor,
    decoding: Decoding,
) -> list[list[Candidate]]:
    """Candidate replies to each context, with at most its `max_items` items. Greedy is a beam of one."""
    width = 1 if decoding.method == "greedy" else decoding.candidates
    least = decoding.min_p**decoding.temperature if decoding.method == "sample" else 0
    stepper = RestrictedStepper(
        TransformerStepper(network, contexts, users, width, least), max_items.repeat_interleave(width)
    )
    if decoding.method != "sample":
        return beam_search(stepper, len(contexts), width, decoding.max_tokens)
    draws = torch.cat([_draws(context, decoding) for context in contexts])
    drawn = sample(
        stepper, len(draws), decoding.max_tokens, min_p_sampler(draws, decoding.temperature, decoding.min_p)
    )
    return list(map(list, batched(drawn, width, strict=True)))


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

    return sorted(candidates, key=merit, reverse=True)


def _draws(context: Window, decoding: Decoding) -> Tensor:
    """Numbers in (0, 1] from the seed and the context alone, so that batching changes no reply."""
    ids = np.array([token for turn in context for token in turn.ids], "<i8")
    rng = np.random.default_rng([decoding.seed, zlib.crc32(ids.tobytes())])
    return 1 - torch.from_numpy(rng.random((decoding.candidates, decoding.max_tokens), np.float32))
