"""Draws candidate continuations from a decoder."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from train.profile.layers import Decoder, Memory
from train.profile.network import Ids
from train.profile.vocabulary import END, pad


class Draw(NamedTuple):
    """How widely to sample: among the `choices` likeliest tokens that reach `floor` times the best one's chance."""

    choices: int
    floor: float
    temperature: float


def sample(
    decoder: Decoder,
    memory: Memory,
    prompts: Sequence[Ids],
    first_word: int,
    longest: int,
    draw: Draw,
    generator: torch.Generator,
) -> list[list[int] | None]:
    """A continuation of each prompt, for the one post in `memory`. None where `longest` tokens did not end it.

    Of the ids below `first_word`, which are marks and slots, only END can be drawn.
    """
    state = decoder.first_state(memory).expand(-1, len(prompts), -1)
    for tokens in pad(prompts).T:
        state = decoder.read(tokens, state)
    active = torch.arange(len(prompts))
    written: list[list[int]] = [[] for _ in prompts]
    for _ in range(longest + 1):
        probabilities = decoder.next_probabilities(memory, state)
        probabilities[:, :END] = probabilities[:, END + 1 : first_word] = 0
        best, ids = probabilities.topk(draw.choices)
        relative = best / best[:, :1]
        weights = relative ** (1 / draw.temperature) * (relative >= draw.floor)
        tokens = ids.gather(1, torch.multinomial(weights, 1, generator=generator)).squeeze(1)
        going = tokens != END
        active, tokens, state = active[going], tokens[going], state[:, going]
        if not len(active):
            break
        state = decoder.read(tokens, state)
        for row, token in zip(active.tolist(), tokens.tolist(), strict=True):
            written[row].append(token)
    return [row if len(row) <= longest else None for row in written]
