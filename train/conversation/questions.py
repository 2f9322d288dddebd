"""Works out what a question asks, and of which item."""

from functools import partial
from itertools import pairwise, takewhile

from kg.languages.language import NAME_LIKE
from train.conversation.spotting import Clause, Piece, Spotter
from train.conversation.stances import REACH, Stated
from train.conversation.state import Question, State
from train.conversation.wants import conditions_of

LONGEST_CHINESE_WORD = 3
LONGEST_NAME = 80  # characters


def read_question(spotter: Spotter, state: State, clause: Clause, act: str, stated: list[Stated]) -> Question:
    roles = [piece.roles for piece in clause.pieces if piece.roles and not piece.has("with")]
    roles = roles or [piece.roles for piece in clause.pieces if piece.roles and clause.has("who")]
    roles = roles or spotter.wording.roles_asked(clause.words())
    pieces = [piece for each in stated for piece in each.pieces]
    conditions = [c for piece in pieces for c in conditions_of(spotter.facts, state, piece)]
    is_named = clause.has("item", "ordinal")
    is_stranger = _extends_title(clause) if is_named else not _find_subject(spotter, state, clause)
    conditions = conditions if clause.has("item", "ordinal", "it") else []
    aspect = spotter.wording.aspect_in(clause.words())
    if act != "why" and clause.has("suggested") and clause.has("ordinal") and not (roles or conditions):
        act = "about"
    return Question(act, None if is_stranger else state.focus, roles, conditions, is_stranger, aspect)


def liked_stranger(clause: Clause) -> str:
    """The name in "I loved Big", if the release knows no item or value by it."""
    for at, piece in enumerate(clause.pieces[:-1]):
        # Chinese has one cue for "I like X" and "X I like".
        is_liking = piece.has("like") or (piece.has("then_like") and clause.has("title"))
        if is_liking and not clause.has("item", "facet", "not"):
            name = list(takewhile(partial(_is_unknown_name, clause), clause.pieces[at + 1 :]))
            if name and len(name) + at + 1 == len(clause.pieces):
                return clause.typed(name[0], name[-1])[:LONGEST_NAME]
    return ""


def _is_unknown_name(clause: Clause, piece: Piece) -> bool:
    return piece.has("title") or (not piece.tags and clause.text.shape(piece.start, piece.end) == NAME_LIKE)


def _find_subject(spotter: Spotter, state: State, clause: Clause) -> bool:
    """Put a title that the linker missed in focus. False if the clause seems to name an unknown one."""
    text, plain = clause.text, [piece for piece in clause.pieces if not piece.tags]
    if not plain or clause.has("it", "title"):
        return not clause.has("title")
    for start in range(max(clause.pieces[0].start, plain[0].start - REACH), plain[0].end):
        for _, items in spotter.title_at(text, start, plain[-1].end - 1):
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
