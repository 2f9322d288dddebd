"""Builds the seeker's state, turn by turn, from the whole conversation."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kg.languages.language import NAME_LIKE, key_of
from kg.linking.lexicon import Lexicon
from train.conversation.facts import DESCRIPTION, YEAR, Condition, Facet, Facts, Years
from train.conversation.spotting import Clause, Piece, Spotter
from train.conversation.stances import REACH, Stance, Stated, is_negated, read_stances
from train.conversation.state import GIVEN, Question, State, Want, condition_key, condition_role
from train.recommender.reading import read_turn
from train.turns import Turn

QUESTIONS = ("question", "about", "why", "personal")
# Of a turn's acts, the first in this order decides the reply.
REACTIONS = ("reject", "seen", "unseen", "thanks")
ACTS = (*QUESTIONS, "request", "goodbye", *REACTIONS, "off_topic", "yes", "no", "greet", "other")
# What a bare yes or no does, after an offer, after "Have you seen X?", and once an offer has been dealt with.
TO_OFFER = {"yes": "thanks", "no": "reject"}
IF_SEEN = {"yes": "seen", "no": "unseen"}
TO_MORE = {"yes": "request", "no": "goodbye"}
# The share of the catalogue that counts as old, and as new.
OLD_SHARE = NEW_SHARE = 0.2
REMEMBERED_TURNS = 2_048
MOST_WANTS = 50
LONGEST_CHINESE_WORD = 3


class Said(NamedTuple):
    clause: Clause
    act: str
    stated: list[Stated]


class Listener:
    def __init__(self, facts: Facts, lexicon: Lexicon) -> None:
        self.facts, self.wording = facts, facts.wording
        self.spotter = Spotter(facts, lexicon)
        self._ordinals = {
            key_of(words): place
            for place, phrases in self.wording.ordinals.items()
            for words in self.wording.folded(phrases)
        }
        self.meeting = lru_cache(MOST_WANTS)(self._meeting)
        # A chat sends its earlier turns again with every new one.
        self._read = lru_cache(REMEMBERED_TURNS)(self._read_turn)

    def follow(self, turns: Sequence[Turn], drop: Iterable[str] = ()) -> State:
        """`drop` has the ids of wants to leave out."""
        state = State()
        for number, turn in enumerate(turns):
            said, disliked = self._read(turn)
            if turn.role == "seeker":
                self._hear_seeker(state, said, disliked, number)
            else:
                self._hear_recommender(state, said, number)
            items = [item for each in said for item in each.clause.items]
            state.named |= dict.fromkeys(items)
        dropped = set(drop)
        state.wants = [want for want in state.wants if want.id not in dropped]
        return state

    def narrow(self, passing: np.ndarray, wants: Iterable[Want]) -> list[Want]:
        """Clear the items that fail a demand or a refusal, firmest first. Returns those that would leave none."""
        loosened = []
        for want in sorted((want for want in wants if want.stance != "taste"), key=_firmness):
            if want.turn == GIVEN or (passing & self.meeting(want)).any():
                passing &= self.meeting(want)
            elif passing.any():
                loosened.append(want)
        return loosened

    def _meeting(self, want: Want) -> np.ndarray:
        """True for the items that the release shows to meet a want."""
        facts = self.facts
        if want.stance != "refusal":
            return np.logical_or.reduce([facts.having(condition) for condition in want.conditions])
        having = [facts.mentioning(c) if isinstance(c, Facet) else facts.having(c) for c in want.conditions]
        allowed = ~np.logical_and.reduce(having)
        # An item of unknown genre may well be a horror film. One with no cast on record hardly has a given actor.
        first = want.conditions[0]
        return allowed & facts.judged(first) if isinstance(first, Years) or first.is_kind else allowed

    def _read_turn(self, turn: Turn) -> tuple[list[Said], set[int]]:
        """The clauses, and the items that they turn down."""
        clauses = self.spotter.clauses(turn)
        if turn.role != "seeker":
            return [Said(clause, "other", []) for clause in clauses], set()
        said: list[Said] = []
        for clause in clauses:
            goes_on = said and said[-1].stated and said[-1].stated[-1].stance == "taste" and not clause.asks
            act = self.wording.acts(clause.words())
            if (act == "question" and _only_names(clause)) or (
                act == "off_topic" and clause.has("item", "facet", "years")
            ):
                act = "other"
            is_terse = not goes_on and all(piece.tags for piece in clause.pieces)
            is_remark = clause.has("it", "item", "be", "seen", "remark") and not clause.has(
                "want", "something"
            )
            is_asking = act == "request" or (not is_remark and (clause.asks or is_terse))
            carried: Stance = "demand" if is_asking else "taste"
            stated = list(read_stances(clause, self.spotter, carried))
            if is_remark and not is_asking and act not in QUESTIONS and not clause.has("like", "then_out"):
                stated = [each for each in stated if each.stance != "refusal"]  # "it wasn't funny"
            if act == "reject" and stated and clause.has("but") and not clause.has("it", "item"):
                act = "request"  # "but not a sequel" turns down no item
            said.append(Said(clause, act, stated))
        turned_down = zip(turn.mentions, read_turn(turn).disliked, strict=True)
        return said, {self.facts.catalogue.index[m.item_id] for m, down in turned_down if down and m.item_id}

    def _hear_recommender(self, state: State, said: list[Said], turn: int) -> None:
        items = list(dict.fromkeys(item for each in said for item in each.clause.items))
        is_answer = (state.act in QUESTIONS or state.act == "unseen") and state.focus in items
        if items and not is_answer:
            state.offered = [item for item in items if item not in state.named] or items
            state.focus, state.last_offer = state.offered[0], turn
            state.all_offered += state.offered
            # A demand that had to be loosened is reported once, and is a taste from then on.
            unnamed = np.ones(len(self.facts.catalogue), bool)
            unnamed[list(state.named)] = False
            loosened = self.narrow(unnamed, state.wants)
            state.wants = [_softened(want) if want in loosened else want for want in state.wants]
        if any(each.clause.asks and each.clause.has("seen") for each in said):
            state.short_answers = IF_SEEN
        else:
            state.short_answers = TO_OFFER if items else TO_MORE if state.offered else {}
        state.prompts += 1
        state.act, state.questions, state.is_news, state.example = "request", [], False, None

    def _hear_seeker(self, state: State, said: list[Said], disliked: set[int], turn: int) -> None:
        before = list(state.wants), dict(state.opinions)
        state.questions, state.example = [], None
        acts: list[str] = []
        for clause, act, stated in said:
            if len(said) == 1 or (not acts and state.short_answers is IF_SEEN):
                act = state.short_answers.get(act, act)
            ordinal = self._ordinal(state, clause)
            state.focus = next(iter(clause.items[-1:] + ordinal), state.focus)
            if act in QUESTIONS and not (clause.items or ordinal or clause.has("it", "title")):
                if clause.has("facet", "years"):  # "Is there a western?"
                    act = "request"
                elif clause.has("forget", "then_forget"):  # "Forget the year."
                    act = "other"
            if act in QUESTIONS:
                state.questions.append(self._question(state, clause, act, stated))
            else:
                self._hear_opinions(state, clause, act, disliked)
                self._hear_wants(state, clause, act, stated, turn)
            self._note_people(state, stated, act)
            # "Love it, thanks" accepts the offer, while "seen it, thanks" wants another.
            if act != "seen" or clause.has("seen") or not any(each.act == "thanks" for each in said):
                acts.append(act)
        if any(each.clause.has("instead") for each in said):
            _replace_earlier(state, before[0], turn)
        state.wants_several = any(each.clause.has("several") for each in said)
        state.is_grateful = any(each.clause.has("thank") for each in said)
        state.wants = state.wants[-MOST_WANTS:]
        is_request = any(want.turn == turn and want.stance != "taste" for want in state.wants)
        state.is_news = before != (state.wants, state.opinions)
        state.has_unread_wish = not state.is_news and any(self._is_wish(state, each) for each in said)
        is_request |= state.has_unread_wish
        self._soften(state, said, acts, turn)
        acts = ["request"] * is_request + acts
        is_leaving = acts[-1:] == ["goodbye"] and not state.questions
        state.act = "goodbye" if is_leaving else min(acts, key=ACTS.index, default="other")
        if state.questions and "request" in acts and state.is_news:
            state.act = "request"

    def _is_wish(self, state: State, said: Said) -> bool:
        """A limit such as "under two hours", or a first request in words that no example of an act has."""
        clause, act, stated = said
        if stated or act not in ("request", "other"):
            return False
        if clause.has("limit"):
            return act == "request"
        plain = {clause.key(piece) for piece in clause.pieces if not piece.tags}
        is_first = not (state.wants or state.opinions or state.offered)
        return is_first and clause.has("want", "something") and not plain <= self.wording.acts.columns.keys()

    def _ordinal(self, state: State, clause: Clause) -> list[int]:
        places = [self._ordinals[clause.key(piece)] for piece in clause.pieces if piece.has("ordinal")]
        offered = state.all_offered if clause.has("suggested") and len(state.offered) == 1 else state.offered
        return [offered[at - (at > 0)] for at in places[:1] if 0 < abs(at) <= len(offered)]

    def _hear_opinions(self, state: State, clause: Clause, act: str, disliked: set[int]) -> None:
        for at, piece in enumerate(clause.pieces):
            if piece.item is not None and act != "unseen":
                is_refused = piece.item in disliked or is_negated(clause.pieces[max(0, at - REACH) : at])
                state.opinions[piece.item] = not is_refused
        if state.focus is None:
            return
        refers = clause.has("it", "ordinal") and not clause.items
        meant = clause.items or (state.offered if clause.has("them") else [state.focus])
        if act == "seen" or (act != "unseen" and clause.has("seen") and (refers or clause.items)):
            state.seen |= dict.fromkeys(meant)
        if act == "reject" and not clause.has("facet", "years"):
            state.opinions |= dict.fromkeys(meant, False)
        elif refers and clause.has("like", "similar") and not clause.has("not") and act != "unseen":
            state.opinions[state.focus] = True
            state.example = state.focus if clause.has("similar") and act == "request" else state.example
        elif act == "request" and clause.has("alike") and not clause.items:
            state.opinions[state.focus], state.example = True, state.focus

    def _soften(self, state: State, said: list[Said], acts: list[str], turn: int) -> None:
        """A demand becomes a taste once the seeker shows that it was meant loosely.

        They do so by talking on after an offer that fails it, or by giving an example of a kind: "a comedy like X".
        """
        objects = any(act in ("reject", "no") for act in acts) or set(acts) <= {"seen", "request", *QUESTIONS}
        passed_over = state.offered if state.last_offer == turn - 1 and not objects else []
        examples, is_after_want = [], False
        for clause, _, stated in said:
            is_after_want |= bool(stated)
            examples += [
                (item, is_after_want, clause.has("similar"))
                for item in clause.items
                if state.opinions.get(item)
            ]
        for at, want in enumerate(state.wants):
            meeting, is_earlier = self.meeting(want), want.turn < turn
            is_ignored = is_earlier and not meeting[passed_over].all()
            is_illustrated = _is_kind(want) and any(
                (is_earlier or is_after) and (is_likened or meeting[item])
                for item, is_after, is_likened in examples
            )
            state.wants[at] = _softened(want) if is_ignored or is_illustrated else want

    def _hear_wants(self, state: State, clause: Clause, act: str, stated: list[Stated], turn: int) -> None:
        if clause.has("start_over"):
            state.wants = []
        if not stated or clause.has("same"):
            self._hear_references(state, clause, act, turn)
        for stance, pieces, either in stated:
            groups = [self._conditions(state, clause, piece) for piece in pieces]
            conditions = [condition for group in groups for condition in group]
            keys = set(map(condition_key, conditions))
            touched = [
                want for want in state.wants if not keys.isdisjoint(map(condition_key, want.conditions))
            ]
            if stance == "allowance":
                was_refused = any(want.stance == "refusal" for want in touched)
                stance = "withdrawal" if was_refused else "taste"
                if not was_refused and clause.has("also") and _widen(state, conditions, turn):
                    continue
            if stance == "demand" and self._describes_focus(state, clause, conditions):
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

    def _describes_focus(self, state: State, clause: Clause, conditions: list[Condition]) -> bool:
        """Said of an item just offered, "With Matt Damon?" is a remark."""
        if (
            state.focus not in state.offered
            or not clause.asks
            or clause.has("want", "switch", "something", "instead", "noun")
        ):
            return False
        return all(self.facts.having(condition)[state.focus] for condition in conditions)

    def _hear_references(self, state: State, clause: Clause, act: str, turn: int) -> None:
        """Wants without a facet's name: "any year", "by the same director", "anything with her"."""
        roles = [role for piece in clause.pieces for role in piece.roles if not piece.has("wh")]
        if clause.has("any", "forget", "then_forget") and (act != "request" or clause.has("then_allow")):
            state.wants = [want for want in state.wants if want.role not in roles]
        elif clause.has("same") and act == "request" and state.focus is not None:
            facts = [fact for fact in self.facts.of(state.focus) if fact.role in roles and fact.role != YEAR]
            shared = tuple(
                self.facts.facet(fact.key, (fact.role,)) for fact in facts if fact.role == facts[0].role
            )
            state.wants += [Want("demand", shared, turn)] if shared else []
        elif clause.has("person") and state.people and (act == "request" or clause.has("not")):
            is_refused = clause.has("not") and not clause.has("seen")
            earlier = [want for want in state.wants if want.conditions == state.people]
            if is_refused and any(want.turn == turn for want in earlier):
                return  # "I like her, but not her early books" turns down only a part
            state.wants = [want for want in state.wants if want not in earlier]
            state.wants.append(Want("refusal" if is_refused else "demand", state.people, turn))

    def _note_people(self, state: State, stated: list[Stated], act: str) -> None:
        """ "He" is the person named last, or the answer to "who directed it?"."""
        conditions = [c for each in stated for piece in each.pieces for c in piece.conditions]
        names = [
            c for c in conditions if isinstance(c, Facet) and not c.is_kind and DESCRIPTION not in c.roles
        ]
        if not names and act == "question" and (asked := state.questions[-1]).item is not None:
            facts = (
                fact
                for roles in asked.roles[:1]
                for role in roles
                for fact in self.facts.of(asked.item)
                if fact.role == role != YEAR
            )
            names = [self.facts.facet(fact.key, (fact.role,)) for fact in facts][:1]
        state.people = tuple(names[-1:]) or state.people

    def _conditions(self, state: State, clause: Clause, piece: Piece) -> tuple[Condition, ...]:
        """ "Older" is measured from the item in focus, and "old" from the catalogue."""
        if piece.conditions:
            return piece.conditions
        known = self.facts.years[self.facts.years > 0]
        if (
            piece.has("comparing")
            and state.focus is not None
            and (year := int(self.facts.years[state.focus]))
        ):
            return (Years(None, year - 1) if piece.has("old") else Years(year + 1, None),)
        old, new = map(int, np.quantile(known, [OLD_SHARE, 1 - NEW_SHARE])) if len(known) else (None, None)
        return (Years(None, old) if piece.has("old") else Years(new, None),)

    def _question(self, state: State, clause: Clause, act: str, stated: list[Stated]) -> Question:
        roles = [piece.roles for piece in clause.pieces if piece.roles and not piece.has("with")]
        roles = roles or [piece.roles for piece in clause.pieces if piece.roles and clause.has("who")]
        pieces = [piece for each in stated for piece in each.pieces]
        conditions = [c for piece in pieces for c in self._conditions(state, clause, piece)]
        is_named = clause.has("item", "ordinal")
        is_stranger = _extends_title(clause) if is_named else not self._find_subject(state, clause)
        conditions = conditions if clause.has("item", "ordinal", "it") else []
        aspect = self.wording.aspect_in(clause.words())
        if act != "why" and clause.has("suggested") and clause.has("ordinal") and not (roles or conditions):
            act = "about"
        return Question(act, None if is_stranger else state.focus, roles, conditions, is_stranger, aspect)

    def _find_subject(self, state: State, clause: Clause) -> bool:
        """Put a title that the linker missed in focus. False if the clause seems to name an unknown one."""
        text, plain = clause.text, [piece for piece in clause.pieces if not piece.tags]
        if not plain or clause.has("it", "title"):
            return not clause.has("title")
        for start in range(max(clause.pieces[0].start, plain[0].start - REACH), plain[0].end):
            for end, items in self.spotter.title_at(text, start):
                if end >= plain[-1].end:
                    state.focus = items[0]
                    return True
        if not self.facts.language.has_capitals:
            return len(plain) <= LONGEST_CHINESE_WORD
        return all(
            text.shape(word.start, word.end) != NAME_LIKE and self.spotter.is_ordinary([clause.key(word)])
            for word in plain
        )


def _only_names(clause: Clause) -> bool:
    """Whether a clause names items and asks nothing of them, as the end of "I've seen X. And Y" does."""
    is_bare = all(piece.tags for piece in clause.pieces) and not clause.has("wh", "who", "be", "relation")
    return is_bare and bool(clause.items) and not (clause.asks or clause.has("facet", "years"))


def _extends_title(clause: Clause) -> bool:
    """Whether a known title is only the start of a longer, unknown one."""
    return any(
        one.has("item")
        and not (two.tags or clause.key(two).isdecimal())
        and clause.text.adjoins(two.start)
        and clause.text.shape(two.start, two.end) == NAME_LIKE
        for one, two in pairwise(clause.pieces)
    )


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


def _replace_earlier(state: State, earlier: list[Want], turn: int) -> None:
    """After "instead", earlier tastes go. So do earlier demands, unless the turn has already replaced a want."""
    if any(want.turn == turn and want.stance == "demand" for want in state.wants):
        has_replaced = any(want not in state.wants for want in earlier)
        gone = ("taste",) if has_replaced else ("taste", "demand")
        state.wants = [want for want in state.wants if want.turn == turn or want.stance not in gone]
