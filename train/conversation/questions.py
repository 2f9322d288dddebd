"""Works out what a question asks, and of which item."""

from itertools import pairwise

from kg.languages.language import NAME_LIKE
from train.conversation.spotting import Clause, Spotter
from train.conversation.stances import REACH, Stated
from train.conversation.state import Question, State
from train.conversation.wants import conditions_of

LONGEST_CHINESE_WORD = 3


def read_question(spotter: Spotter, state: State, clause: Clause, act: str, stated: list[Stated]) -> Question:
    roles = [piece.roles for piece in clause.pieces if piece.roles and not piece.has("with")]
    roles = roles or [piece.roles for piece in clause.pieces if piece.roles and clause.has("who")]
    pieces = [piece for each in stated for piece in each.pieces]
    conditions = [c for piece in pieces for c in conditions_of(spotter.facts, state, piece)]
    is_named = clause.has("item", "ordinal")
    is_stranger = _extends_title(clause) if is_named else not _find_subject(spotter, state, clause)
    conditions = conditions if clause.has("item", "ordinal", "it") else []
    aspect = spotter.wording.aspect_in(clause.words())
    if act != "why" and clause.has("suggested") and clause.has("ordinal") and not (roles or conditions):
        act = "about"
    return Question(act, None if is_stranger else state.focus, roles, conditions, is_stranger, aspect)


def _find_subject(spotter: Spotter, state: State, clause: Clause) -> bool:
    """Put a title that the linker missed in focus. False if the clause seems to name an unknown one."""
    text, plain = clause.text, [piece for piece in clause.pieces if not piece.tags]
    if not plain or clause.has("it", "title"):
        return not clause.has("title")
    for start in range(max(clause.pieces[0].start, plain[0].start - REACH), plain[0].end):
        for end, items in spotter.title_at(text, start):
            if end >= plain[-1].end:
                state.focus = items[0]
                return True
    if not spotter.language.has_capitals:
        return len(plain) <= LONGEST_CHINESE_WORD
    return all(
        text.shape(word.start, word.end) != NAME_LIKE and spotter.is_ordinary([clause.key(word)])
        for word in plain
    )


def _extends_title(clause: Clause) -> bool:
    """Whether a known title is only the start of a longer, unknown one."""
    return any(
        one.has("item")
        and not (two.tags or clause.key(two).isdecimal())
        and clause.text.adjoins(two.start)
        and clause.text.shape(two.start, two.end) == NAME_LIKE
        for one, two in pairwise(clause.pieces)
    )
