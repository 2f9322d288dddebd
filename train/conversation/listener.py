"""Builds the seeker's state, turn by turn, from the whole conversation."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from kg.languages.language import key_of
from kg.linking.lexicon import Lexicon
from train.conversation.facts import DESCRIPTION, YEAR, Facet, Facts
from train.conversation.questions import liked_stranger, read_question
from train.conversation.spotting import Clause, Spotter
from train.conversation.stances import REACH, Said, Stance, Stated, is_negated, read_stances
from train.conversation.state import QUESTIONS, State
from train.conversation.wants import hear_wants, replace_earlier, soften_loosely_meant, soften_loosened
from train.recommender.reading import read_turn
from train.turns import Turn

# Of a turn's acts, the first in this order decides the reply.
REACTIONS = ("reject", "seen", "unseen", "thanks")
ACTS = (*QUESTIONS, "request", "goodbye", *REACTIONS, "off_topic", "yes", "no", "greet", "other")
# What a bare yes or no does, after an offer, after "Have you seen X?", and once an offer has been dealt with.
TO_OFFER = {"yes": "thanks", "no": "reject"}
IF_SEEN = {"yes": "seen", "no": "unseen"}
TO_MORE = {"yes": "request", "no": "goodbye"}
REMEMBERED_TURNS = 2_048
MOST_WANTS = 50


class Listener:
    def __init__(self, facts: Facts, lexicon: Lexicon) -> None:
        self.facts, self.wording = facts, facts.wording
        self.spotter = Spotter(facts, lexicon)
        self._ordinals = {
            key_of(words): place
            for place, phrases in self.wording.ordinals.items()
            for words in self.wording.folded(phrases)
        }
        # A chat sends its earlier turns again with every new one.
        self._read = lru_cache(REMEMBERED_TURNS)(self._read_turn)
        self._acts, self._later_acts = map(
            lru_cache(REMEMBERED_TURNS), (self.wording.acts, self.wording.later_acts)
        )

    def follow(self, turns: Sequence[Turn], drop: Iterable[str] = ()) -> State:
        """`drop` has the ids of wants to leave out."""
        state = State()
        for number, turn in enumerate(turns):
            said, disliked = self._read(turn, bool(state.named))
            if turn.role == "seeker":
                self._hear_seeker(state, said, disliked, number)
            else:
                self._hear_recommender(state, said, number)
            items = [item for each in said for item in each.clause.items]
            state.named |= dict.fromkeys(items)
            if turn.role == "seeker" and number == len(turns) - 1:
                state.stranger = next(filter(None, (liked_stranger(each.clause) for each in said)), "")
        dropped = set(drop)
        state.wants = [want for want in state.wants if want.id not in dropped]
        return state

    def _read_turn(self, turn: Turn, follows_item: bool) -> tuple[list[Said], set[int]]:
        """The clauses, and the items that they turn down."""
        clauses = self.spotter.clauses(turn)
        if turn.role != "seeker":
            return [Said(clause, "other", []) for clause in clauses], set()
        said: list[Said] = []
        for clause in clauses:
            goes_on = said and said[-1].stated and said[-1].stated[-1].stance == "taste" and not clause.asks
            act = (self._later_acts if follows_item else self._acts)(tuple(clause.words()))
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
            soften_loosened(self.facts, state)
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
                state.questions.append(read_question(self.spotter, state, clause, act, stated))
            else:
                self._hear_opinions(state, clause, act, disliked)
                hear_wants(self.facts, state, clause, act, stated, turn)
            self._note_people(state, stated, act)
            # "Love it, thanks" accepts the offer, while "seen it, thanks" wants another.
            if act != "seen" or clause.has("seen") or not any(each.act == "thanks" for each in said):
                acts.append(act)
        if any(each.clause.has("instead") for each in said):
            replace_earlier(state, before[0], turn)
        state.wants_several = any(each.clause.has("several") for each in said)
        state.is_grateful = any(each.clause.has("thank") for each in said)
        state.wants = state.wants[-MOST_WANTS:]
        is_request = any(want.turn == turn and want.stance != "taste" for want in state.wants)
        state.is_news = before != (state.wants, state.opinions)
        state.has_unread_wish = not state.is_news and any(self._is_wish(state, each) for each in said)
        is_request |= state.has_unread_wish
        soften_loosely_meant(self.facts, state, said, acts, turn)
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


def _only_names(clause: Clause) -> bool:
    """Whether a clause names items and asks nothing of them, as the end of "I've seen X. And Y" does."""
    is_bare = all(piece.tags for piece in clause.pieces) and not clause.has("wh", "who", "be", "relation")
    return is_bare and bool(clause.items) and not (clause.asks or clause.has("facet", "years"))
