"""Keeps the seeker's wants up to date as they add, widen, replace and withdraw them."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from train.conversation.facts import YEAR, Condition, Facet, Facts, Years
from train.conversation.spotting import Clause, Piece
from train.conversation.stances import Said, Stated
from train.conversation.state import GIVEN, QUESTIONS, State, Want, condition_key, condition_role


def narrow(facts: Facts, passing: np.ndarray, wants: Iterable[Want]) -> list[Want]:
    """Clear the items that fail a demand or a refusal, firmest first. Returns those that would leave none."""
    loosened = []
    for want in sorted((want for want in wants if want.stance != "taste"), key=_firmness):
        meeting = want.met_by(facts)
        if want.turn == GIVEN or (passing & meeting).any():
            passing &= meeting
        elif passing.any():
            loosened.append(want)
    return loosened


def soften_loosened(facts: Facts, state: State) -> None:
    """A demand that had to be loosened is reported once, and is a taste from then on."""
    if any(want.stance == "demand" for want in state.wants):
        unnamed = np.ones(len(facts.catalogue), bool)
        unnamed[list(state.named)] = False
        loosened = narrow(facts, unnamed, state.wants)
        state.wants = [_softened(want) if want in loosened else want for want in state.wants]


def soften_loosely_meant(facts: Facts, state: State, said: list[Said], acts: list[str], turn: int) -> None:
    """A demand becomes a taste once the seeker shows that it was meant loosely.

    People name kinds loosely, and lists of kinds have gaps. They show it by talking on after an offer that
    fails the demand, or by giving an example of a kind: "a comedy like X".
    """
    objects = any(act in ("reject", "no") for act in acts) or set(acts) <= {"seen", "request", *QUESTIONS}
    passed_over = state.offered if state.last_offer == turn - 1 and not objects else []
    examples, is_after_want = [], False
    for clause, _, stated in said:
        is_after_want |= bool(stated)
        examples += [
            (item, is_after_want, clause.has("similar")) for item in clause.items if state.opinions.get(item)
        ]
    for at, want in enumerate(state.wants):
        if want.stance != "demand":
            continue
        meeting, is_earlier = want.met_by(facts), want.turn < turn
        is_ignored = is_earlier and not meeting[passed_over].all()
        is_illustrated = _is_kind(want) and any(
            (is_earlier or is_after) and (is_likened or meeting[item])
            for item, is_after, is_likened in examples
        )
        state.wants[at] = _softened(want) if is_ignored or is_illustrated else want


def hear_wants(facts: Facts, state: State, clause: Clause, act: str, stated: list[Stated], turn: int) -> None:
    if clause.has("start_over"):
        state.wants = []
    if not stated or clause.has("same"):
        _hear_references(facts, state, clause, act, turn)
    for stance, pieces, either in stated:
        groups = [conditions_of(facts, state, piece) for piece in pieces]
        conditions = [condition for group in groups for condition in group]
        keys = set(map(condition_key, conditions))
        touched = [want for want in state.wants if not keys.isdisjoint(map(condition_key, want.conditions))]
        if stance == "allowance":
            was_refused = any(want.stance == "refusal" for want in touched)
            stance = "withdrawal" if was_refused else "taste"
            if not was_refused and clause.has("also") and _widen(state, conditions, turn):
                continue
        if stance == "demand" and _describes_focus(facts, state, clause, conditions):
            stance = "taste"
        if stance == "taste" and any(want.stance == "demand" for want in touched):
            continue
        state.wants = [want for want in state.wants if want not in touched]
        if stance == "demand" and not clause.has("also"):
            replaced = set(map(condition_role, conditions))
            state.wants = [
                want
                for want in state.wants
                if want.stance != "demand" or want.turn == turn or want.role not in replaced
            ]
        if stance == "refusal" and (rest := _other_years(conditions)):
            state.wants.append(Want("demand", (rest,), turn))
        elif stance == "refusal":
            together = not either and all(a.end == b.start for a, b in pairwise(pieces))
            state.wants += [
                Want(stance, tuple(group), turn) for group in ([conditions] if together else groups)
            ]
        elif stance != "withdrawal":
            state.wants += [Want(stance, group, turn) for group in _alternatives(conditions, either)]


def conditions_of(facts: Facts, state: State, piece: Piece) -> tuple[Condition, ...]:
    """ "Older" is measured from the item in focus, and "old" from the catalogue."""
    if piece.conditions:
        return piece.conditions
    if piece.has("comparing") and state.focus is not None and (year := int(facts.years[state.focus])):
        return (Years(None, year - 1) if piece.has("old") else Years(year + 1, None),)
    old, new = facts.old_and_new
    return (old if piece.has("old") else new,)


def replace_earlier(state: State, earlier: list[Want], turn: int) -> None:
    """After "instead", earlier tastes go. So do earlier demands, unless the turn has already replaced a want."""
    if any(want.turn == turn and want.stance == "demand" for want in state.wants):
        has_replaced = any(want not in state.wants for want in earlier)
        gone = ("taste",) if has_replaced else ("taste", "demand")
        state.wants = [want for want in state.wants if want.turn == turn or want.stance not in gone]


def _describes_focus(facts: Facts, state: State, clause: Clause, conditions: list[Condition]) -> bool:
    """Said of an item just offered, "With Matt Damon?" is a remark."""
    if (
        state.focus not in state.offered
        or not clause.asks
        or clause.has("want", "switch", "something", "instead", "noun")
    ):
        return False
    return all(facts.having(condition)[state.focus] for condition in conditions)


def _hear_references(facts: Facts, state: State, clause: Clause, act: str, turn: int) -> None:
    """Wants without a facet's name: "any year", "by the same director", "anything with her"."""
    roles = [role for piece in clause.pieces for role in piece.roles if not piece.has("wh")]
    if clause.has("any", "forget", "then_forget") and (act != "request" or clause.has("then_allow")):
        state.wants = [want for want in state.wants if want.role not in roles]
    elif clause.has("same") and act == "request" and state.focus is not None:
        own = [fact for fact in facts.of(state.focus) if fact.role in roles and fact.role != YEAR]
        shared = tuple(facts.facet(fact.key, (fact.role,)) for fact in own if fact.role == own[0].role)
        state.wants += [Want("demand", shared, turn)] if shared else []
    elif clause.has("person") and state.people and (act == "request" or clause.has("not")):
        is_refused = clause.has("not") and not clause.has("seen")
        earlier = [want for want in state.wants if want.conditions == state.people]
        if is_refused and any(want.turn == turn for want in earlier):
            return  # "I like her, but not her early books" turns down only a part
        state.wants = [want for want in state.wants if want not in earlier]
        state.wants.append(Want("refusal" if is_refused else "demand", state.people, turn))


def _is_kind(want: Want) -> bool:
    return isinstance(want.conditions[0], Facet) and want.conditions[0].is_kind


def _softened(want: Want) -> Want:
    return want._replace(stance="taste") if want.stance == "demand" else want


def _firmness(want: Want) -> tuple[bool, bool, int, bool, bool]:
    """Firmest first: data, then refusals, then later turns. In one turn, names outlast kinds, and kinds years."""
    return want.turn != GIVEN, want.stance != "refusal", -want.turn, want.role == YEAR, _is_kind(want)


def _other_years(conditions: list[Condition]) -> Years | None:
    """What is left of an open range: "nothing before 2000" asks for 2000 or later."""
    match conditions:
        case [Years(None, int(last))]:
            return Years(last + 1, None)
        case [Years(int(first), None)]:
            return Years(None, first - 1)
    return None


def _alternatives(conditions: list[Condition], either: bool) -> list[tuple[Condition, ...]]:
    """In "a comedy or a drama from the 90s", only conditions of one role are alternatives."""
    groups: dict[object, list[Condition]] = {}
    for condition in dict.fromkeys(conditions):
        is_closed_range = isinstance(condition, Years) and None not in condition
        groups.setdefault(condition_role(condition) if either or is_closed_range else condition, []).append(
            condition
        )
    return [tuple(group) for group in groups.values()]


def _widen(state: State, conditions: list[Condition], turn: int) -> bool:
    """After "a comedy", "a drama is fine too" asks for either."""
    for at, want in enumerate(state.wants):
        if want.stance == "demand" and want.role == condition_role(conditions[0]):
            state.wants[at] = Want("demand", (*want.conditions, *conditions), turn)
            return True
    return False
