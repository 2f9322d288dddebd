"""Beam search for ordinary replies."""

import torch

from train.profile.layers import Decoder, Memory
from train.profile.ngrams import KnownNgrams
from train.profile.vocabulary import END, START

CHOICES = 64  # next tokens tried for each beam


def beam_search(
    decoder: Decoder, memory: Memory, known: KnownNgrams, width: int, longest: int
) -> list[list[int]]:
    """Every reply to the one post in `memory` that ends while it is in the beam, shortest first."""
    state, tokens = decoder.first_state(memory), torch.tensor([START])
    written, scores, finished = torch.zeros((1, 0), dtype=torch.long), torch.zeros(1), []
    for _ in range(longest + 1):
        state = decoder.read(tokens, state)
        probabilities = decoder.next_probabilities(memory, state)
        chances, choices = probabilities.topk(min(CHOICES, probabilities.shape[1]))
        allowed = torch.from_numpy(known.allow(written.numpy(), choices.numpy()))
        totals = (scores[:, None] + chances.log())[allowed]
        scores, best = totals.topk(min(width, len(totals)))
        rows, tokens = allowed.nonzero()[best, 0], choices[allowed][best]
        going = tokens != END
        finished += written[rows[~going]].tolist()
        rows, tokens, scores = rows[going], tokens[going], scores[going]
        if not len(rows) or len(finished) >= 2 * width:
            break
        written, state = torch.cat([written[rows], tokens[:, None]], 1), state[:, rows]
    return finished
