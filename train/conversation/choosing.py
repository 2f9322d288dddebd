"""Chooses items: a demand filters, a taste ranks, and the model orders what passes.

When no item meets every demand, refusals hold longest, then later turns. Within a turn, names outlast kinds, and
kinds outlast years.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import extractOne

from dialoom.core.errors import InputError
from dialoom.core.requests import parse_request
from train.conversation.facts import DESCRIPTION, YEAR, Condition, Facts, Years
from train.conversation.listener import Listener
from train.conversation.state import GIVEN, State, Want, condition_key
from train.conversation.wants import narrow
from train.recommender.matrices import top_columns
from train.recommender.reading import read_turn
from train.turns import Conversation, Mention, Turn, TurnsRequest, as_messages, link_turns

if TYPE_CHECKING:
    from train.recommender.recommender import Item, Recommender

# What a taste adds to an item's log-odds: with nothing else to go on, beside named items, and after an offer.
LONE_TASTE, FRESH_TASTE, OLDER_TASTE = 3.0, 1.0, 0.3
# What an item loses, in the contest for the first places of a list, if it is of a demanded kind only by repute.
UNLISTED, FIRST_PLACES = 3.0, 10
MOST_GIVEN = 200
LEAST_LIKENESS = 60  # of 100, for a value to be suggested in place of an unknown one

type Criteria = dict[str, str | int | list[str | int | None]]
"""Values by relation, with `years` as [first, last], `items` as ids, and `any` for a value of any relation."""


class Wishes(TurnsRequest, frozen=True):
    """A conversation, what the caller requires and excludes besides, and the ids of wants to drop."""

    require: Criteria = Field(default={})
    exclude: Criteria = Field(default={})
    drop: list[str] = Field(default=[])
    explain: bool = False

    @classmethod
    def of(
        cls,
        conversation: Conversation,
        require: Criteria | None,
        exclude: Criteria | None,
        drop: Sequence[str],
    ) -> Self:
        criteria = {"require": require or {}, "exclude": exclude or {}}
        return parse_request(cls, {"turns": as_messages(conversation), "drop": drop} | criteria)


class Choice(NamedTuple):
    items: list[Item]
    state: State
    loosened: list[Want]
    context: list[Turn]


def choose(recommender: Recommender, requests: Sequence[Wishes], counts: Sequence[int]) -> Iterator[Choice]:
    """Up to so many items for each request. `variant: paper` heeds `require` and `exclude`, but no spoken want."""
    listener, size = recommender.listener, recommender.catalogue.batch
    for start in range(0, len(requests), size):
        batch = requests[start : start + size]
        contexts = link_turns(recommender.linker, [request.turns for request in batch])
        states = [listener.follow(context, r.drop) for context, r in zip(contexts, batch, strict=True)]
        if recommender.config.settings.variant == "paper":
            states = [State(named=state.named, prompts=state.prompts) for state in states]
        told = [
            _with_example(listener.facts, _without_refused(listener.facts, context, state), state)
            for context, state in zip(contexts, states, strict=True)
        ]
        log_probs = recommender.item_log_probs(told, mask_named=True).numpy()
        for at, (request, state) in enumerate(zip(batch, states, strict=True)):
            scores, loosened, matches = rescored(listener, log_probs[at], state, request)
            items = _distinct(recommender, scores, state, min(counts[start + at], matches))
            yield Choice(items, state, loosened, contexts[at])


def rescored(
    listener: Listener, log_probs: np.ndarray, state: State, request: Wishes
) -> tuple[np.ndarray, list[Want], int]:
    """Log-probabilities among the items that pass, the demands that were loosened, and how many meet the rest.

    What the caller gave is never loosened, and is added to the state.
    """
    facts = listener.facts
    passing = np.isfinite(log_probs) & _allowed(facts, request)
    passing[list(state.named)] = False
    state.wants = [*_given(listener, request), *state.wants]
    listed = passing.copy()
    scores, loosened = log_probs.copy(), narrow(facts, listed, state.wants)
    # On a large catalogue, multiplying by a mask is many times quicker than indexing by it.
    for want in state.wants:
        if want.stance == "taste":
            fresh = FRESH_TASTE if state.opinions else LONE_TASTE
            scores += _admitted(facts, want) * np.float32(
                fresh if want.turn > state.last_offer else OLDER_TASTE
            )
        elif want in loosened:
            scores += _nearness(facts, want)
        else:
            passing &= _admitted(facts, want)
    passing = listed if loosened else passing  # or the demand that gave way would not be the one named
    masked = torch.from_numpy(scores).masked_fill_(torch.from_numpy(~passing), -torch.inf)
    matches = np.count_nonzero(listed)
    if matches < np.count_nonzero(passing):
        first = top_columns(scores + listed * np.float32(UNLISTED), FIRST_PLACES)
        scores[first] += listed[first] * np.float32(UNLISTED)
    return masked.log_softmax(0).numpy() if matches else scores, loosened, int(matches)


def _admitted(facts: Facts, want: Want) -> np.ndarray:
    if want.stance == "refusal" or want.turn == GIVEN:
        return want.met_by(facts)
    return reduce(or_, map(facts.reputed, want.conditions), want.met_by(facts))


def _nearness(facts: Facts, want: Want) -> np.ndarray | float:
    """Where no item is of the years demanded, the nearest are best."""
    years = want.conditions[0]
    if want.stance != "demand" or not isinstance(years, Years):
        return 0.0
    away = np.maximum((years.first or 0) - facts.years, facts.years - (years.last or 9999))
    return -np.minimum(away - away.min(), 50) / 2


def _without_refused(facts: Facts, context: list[Turn], state: State) -> list[Turn]:
    """Hide refused names that the model takes for wishes. It would favour their items whose facts are missing."""
    context = list(context)
    for want in (want for want in state.wants if want.stance == "refusal"):
        turn, keys = context[want.turn], set(map(condition_key, want.conditions))
        text, kept = turn.text, []
        for mention, is_disliked in zip(turn.mentions, read_turn(turn).disliked, strict=True):
            if is_disliked or mention.item_id or set(facts.keys_linked(mention.iri or "")) != keys:
                kept.append(mention)
            else:
                text = text[: mention.start].ljust(mention.end) + text[mention.end :]
        context[want.turn] = Turn(turn.role, text, tuple(kept))
    return context


def _with_example(facts: Facts, context: list[Turn], state: State) -> list[Turn]:
    """Tell the model which item "more like the second one" means."""
    if state.example is None:
        return context
    role, text, mentions = context[-1]
    item_id = facts.catalogue.ids[state.example]
    mark = Mention(len(text) + 1, len(text) + len(item_id) + 2, None, item_id, True)
    return [*context[:-1], Turn(role, f"{text} @{item_id}", (*mentions, mark))]


def _distinct(recommender: Recommender, scores: np.ndarray, state: State, count: int) -> list[Item]:
    """A catalogue may list one title under two ids."""
    titles = {recommender.catalogue.titles[item] for item in state.named}
    items: list[Item] = []
    for item in recommender.best_items(scores, 2 * count + len(titles) + 1):
        if len(items) == count:
            break
        if item.title not in titles:
            titles.add(item.title)
            items.append(item)
    return items


def _values(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _allowed(facts: Facts, request: Wishes) -> np.ndarray:
    """The items that the caller's ids allow. An id that the catalogue lacks is passed over."""
    index = facts.catalogue.index
    allowed = np.full(len(index), "items" not in request.require)
    for criteria, is_allowed in ((request.require, True), (request.exclude, False)):
        ids = map(str, _values(criteria.get("items", [])))
        allowed[[index[item] for item in ids if item in index]] = is_allowed
    return allowed


def _given(listener: Listener, request: Wishes) -> Iterator[Want]:
    for field, criteria in (("require", request.require), ("exclude", request.exclude)):
        for name, given in criteria.items():
            if name != "items":
                for condition in _conditions(listener, f"{field}.{name}", name, _values(given)):
                    yield Want("demand" if field == "require" else "refusal", (condition,), GIVEN)


def _conditions(listener: Listener, place: str, name: str, values: list[Any]) -> Iterator[Condition]:
    facts = listener.facts
    role = facts.role_of(name)
    if role == YEAR:
        first, last = (values[0], values[-1]) if values else (None, None)
        are_years = 1 <= len(values) <= 2 and all(isinstance(year, int | None) for year in (first, last))
        if not are_years or (first and last and first > last):
            raise InputError(f"{place}: give one year, or the first and the last, such as [1990, 1999].")
        if first or last:
            yield Years(first, last)
        return
    if role not in (*facts.roles, DESCRIPTION, "any"):
        known = ", ".join(sorted({*facts.relations, "any", DESCRIPTION, "items", "years"}))
        raise InputError(f"{place}: the model has no such relation. Use one of: {known}.")
    if len(values) > MOST_GIVEN:
        raise InputError(f"{place}: over {MOST_GIVEN} values. Give fewer, or list the ids under items.")
    for value in map(str, values):
        if role == DESCRIPTION and value.strip():
            yield facts.topic(value)
        elif keys := listener.spotter.keys_of(value):
            for facet in (facts.facet(key, tuple(facts.roles)) for key in keys):
                yield facet if role == "any" else facet._replace(roles=(role,))
        else:
            near = extractOne(value, facts.labels, scorer=ratio, score_cutoff=LEAST_LIKENESS)
            advice = f"Did you mean '{near[0]}'?" if near else "Check its spelling, or leave it out."
            raise InputError(f"{place}: no item has '{value[:80]}'. {advice}")
