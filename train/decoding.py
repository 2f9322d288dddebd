"""Beam search and sampling, for any model that writes a token at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

CONSTRAINED_CHOICES = 64  # next tokens that a constraint is asked about, for each hypothesis
LEAST_SHARE = 1e-12  # of the likeliest token's chance. It keeps out the impossible tokens

type Constraint = Callable[[Tensor, Tensor], Tensor]
"""From the [B, T] tokens written and [B, K] next tokens, which of the latter are allowed."""
type Choose = Callable[[Tensor, Tensor, int], Tensor]
"""From the live rows' log-probabilities, their row numbers and the step, a token for each."""


class Stepper(Protocol):
    """A model in the middle of writing, with a row for each hypothesis."""

    end: int

    def step(self, written: Tensor, live: Tensor) -> Tensor:
        """log P of the `live` rows' next token: [live, vocabulary]. Every row of `written` opens with `end`."""

    def continue_from(self, rows: Tensor) -> None:
        """Make each row a continuation of the given row."""


class Candidate(NamedTuple):
    ids: list[int]
    log_prob: float
    finished: bool


def sample(stepper: Stepper, rows: int, max_tokens: int, choose: Choose) -> list[Candidate]:
    """One candidate for each of the stepper's rows."""
    written, scores, live = torch.full((rows, 1), stepper.end), torch.zeros(rows), torch.arange(rows)
    for step in range(max_tokens):
        log_probs = stepper.step(written, live)
        chosen = choose(log_probs, live, step)
        scores[live] += log_probs.gather(1, chosen[:, None]).squeeze(1)
        newest = torch.full((rows,), stepper.end).index_copy(0, live, chosen)
        written, live = torch.cat([written, newest[:, None]], 1), live[chosen != stepper.end]
        if not len(live):
            break
    return _candidates(written, scores, stepper.end)


def min_p_sampler(draws: Tensor, temperature: float, min_p: float) -> Choose:
    """Draws among the tokens that have `min_p` of the likeliest one's chance, after the temperature.

    `draws` [rows, steps] are in (0, 1]. With its own numbers, a row does not depend on the rest of its batch.
    """

    def choose(log_probs: Tensor, live: Tensor, step: int) -> Tensor:
        # Few tokens pass, so only those are weighed: all rows' end to end.
        best, table = log_probs.amax(1).numpy(), log_probs.numpy()
        passing = np.flatnonzero(table >= best[:, None] + temperature * math.log(max(min_p, LEAST_SHARE)))
        rows, tokens = np.divmod(passing, table.shape[1])
        running = np.exp((table[rows, tokens] - best[rows]) / temperature, dtype=np.float64).cumsum()
        bounds = rows.searchsorted(np.arange(len(table) + 1))
        totals = np.append(0, running)[bounds]
        drawn = running.searchsorted(totals[:-1] + draws[live, step].numpy() * np.diff(totals))
        return torch.from_numpy(tokens[drawn.clip(bounds[:-1], bounds[1:] - 1)])

    return choose


def beam_search(
    stepper: Stepper,
    searches: int,
    width: int,
    max_tokens: int,
    constraint: Constraint | None = None,
    wanted: int | None = None,
) -> list[list[Candidate]]:
    """The candidates of each search. Row r of the stepper belongs to search r // width.

    A finished hypothesis keeps its place, and the result is the last beam, best first. With `wanted`, it leaves
    the beam for the result, shortest first, until each search has that many.
    """
    written = torch.full((searches * width, 1), stepper.end)
    scores = torch.full((len(written),), -torch.inf)
    live = torch.arange(0, len(written), width)  # a beam starts as one hypothesis
    scores[live] = 0
    found: list[list[Candidate]] = [[] for _ in range(searches)]

    def collect(rows: Tensor) -> None:
        for row, candidate in zip(rows, _candidates(written[rows], scores[rows], stepper.end), strict=True):
            found[row // width].append(candidate)

    for _ in range(max_tokens):
        parents, newest, scores = _extend(stepper, written, scores, live, width, constraint)
        stepper.continue_from(parents)
        written = torch.cat([written[parents], newest[:, None]], 1)
        possible, ended = scores.isfinite(), newest == stepper.end
        live = (possible & ~ended).nonzero().squeeze(1)
        if wanted:
            collect((possible & ended).nonzero().squeeze(1))
            scores[ended] = -torch.inf
        if not len(live) or (wanted and min(map(len, found)) >= wanted):
            break
    if not wanted:
        collect(scores.isfinite().nonzero().squeeze(1))
    return found


def _extend(
    stepper: Stepper, written: Tensor, scores: Tensor, live: Tensor, width: int, constraint: Constraint | None
) -> tuple[Tensor, Tensor, Tensor]:
    """Each search's best `width` continuations: their parent rows, tokens and scores."""
    log_probs = stepper.step(written, live)
    count = min(CONSTRAINED_CHOICES if constraint else width, log_probs.shape[1])
    likeliest, choices = log_probs.topk(count)
    if constraint:
        likeliest[~constraint(written[live, 1:], choices)] = -torch.inf
    totals, tokens = (
        torch.full((len(scores), count), -torch.inf),
        torch.full((len(scores), count), stepper.end),
    )
    totals[:, 0] = scores  # a finished hypothesis goes on with `end`, at no cost
    totals[live], tokens[live] = scores[live, None] + likeliest, choices
    best, places = totals.view(-1, width * count).topk(width)
    parents = places // count + torch.arange(0, len(scores), width)[:, None]
    return parents.flatten(), tokens[parents, places % count].flatten(), best.flatten()


def _candidates(written: Tensor, scores: Tensor, end: int) -> list[Candidate]:
    return [
        Candidate([token for token in row if token != end], score, row[-1] == end)
        for row, score in zip(written.tolist(), scores.tolist(), strict=True)
    ]
