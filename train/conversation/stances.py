"""Reads what a clause says of each facet and range of years in it: a demand, a taste, a refusal or a withdrawal."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from kg.languages.language import NAME_LIKE
from train.conversation.facts import Facet
from train.conversation.spotting import FACET, Clause, Piece, Spotter

type Stance = Literal["demand", "taste", "refusal", "withdrawal", "allowance"]

REACH = 10  # pieces between a cue and the facet that it bears on
NEGATION_REACH = 2  # words that are no cues
LONGEST_TOPIC = 4  # words
_BETWEEN = ("noun", "class_noun", "article", "filler")


class Stated(NamedTuple):
    """Pieces that stand together, as in "romantic comedy", or as alternatives, as in "horror or war"."""

    stance: Stance
    pieces: list[Piece]
    either: bool


class Said(NamedTuple):
    clause: Clause
    act: str
    stated: list[Stated]


def read_stances(clause: Clause, spotter: Spotter, carried: Stance = "demand") -> Iterator[Stated]:
    """`carried` is the stance of a clause that says nothing itself, as the second in "I like war, westerns"."""
    pieces = (
        _with_topics(clause, spotter)
        if carried == "demand" or clause.has("want", "not", "no")
        else clause.pieces
    )
    runs = list(_runs(pieces))
    done, earlier = 0, None
    for number, (start, end) in enumerate(runs):
        is_last = number + 1 == len(runs)
        before = pieces[max(done, start - REACH) : start]
        after = pieces[end : end + REACH if is_last else runs[number + 1][0]]
        stance = _from_after(after, is_last) or _from_before(before) or earlier or carried
        named = [piece for piece in pieces[start:end] if piece.has("facet", "years")]
        roles = _roles(before, after)
        named = [_under(piece, roles, spotter) for piece in named]
        gaps = "".join(clause.text.gap(piece.start) for piece in pieces[start + 1 : end])
        either = "/" in gaps or any(piece.has("or") for piece in pieces[start:end])
        vague = [piece for piece in named if piece.has("vague") and stance in ("demand", "allowance")]
        sure = [piece for piece in named if piece not in vague]
        yield from (Stated(*each, either) for each in (("taste", vague), (stance, sure)) if each[1])
        # "Without" reaches the next facet only, but "I don't like" and "I like" reach the end of the clause.
        reaches_on = stance == "taste" or any(piece.has("want", "like") for piece in _after_negation(before))
        done, earlier = end, stance if reaches_on else None


def is_negated(before: list[Piece]) -> bool:
    """Whether the pieces turn down what follows them."""
    return _from_before(before) == "refusal"


def _runs(pieces: list[Piece]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of facets and years, with the small words that join them."""
    start = end = -1
    for at, piece in enumerate([*pieces, Piece(0, 0)]):
        if piece.has("facet", "years"):
            start, end = at if start < 0 else start, at + 1
        elif start >= 0 and not piece.has("and", "or", "noun", "article"):
            yield start, end
            start = -1


def _from_before(before: list[Piece]) -> Stance | None:
    stance: Stance | None = None
    bare_no, plain = False, 0
    for piece in before:
        plain = 0 if piece.has("not", "no") else plain + (not piece.tags)
        if stance == "refusal" and plain > NEGATION_REACH:
            stance = "taste"
        elif piece.has("forget"):
            stance = "withdrawal"
        elif piece.has("allow"):
            stance = "allowance"
        elif piece.has("not", "no"):
            stance, bare_no = "refusal", piece.has("no")
        elif piece.has("me", "switch") or (bare_no and piece.has("want", "article", "something", "instead")):
            stance, bare_no = "demand" if stance or piece.has("switch") else None, False
        elif piece.has("seen") and stance == "refusal":
            stance = None  # "I haven't seen a good western"
        elif stance in (None, "demand", "taste"):
            if piece.has("want", "something"):
                stance = "demand"
            elif piece.has("like", "seen") and not piece.has("similar"):
                stance = "taste"
            elif piece.has("like", "remark", "item"):
                stance = stance or "taste"  # after a wish, "like" compares
    return stance


def _from_after(after: list[Piece], is_last: bool) -> Stance | None:
    """As in "horror is fine". Unless the clause ends here, a negation belongs to the next facet."""
    for piece in after:
        if piece.has("then_out") and is_last and not (piece.has("no") and piece is not after[-1]):
            return "refusal"
        if piece.has("then_forget"):
            return "withdrawal"
        if piece.has("then_allow"):
            return "allowance"
        if piece.has("then_like"):
            return "taste"
        if not piece.has(*_BETWEEN, "be", "relation", "also"):
            break
    return None


def _after_negation(before: list[Piece]) -> list[Piece]:
    following = list(takewhile(lambda piece: not piece.has("not"), reversed(before)))
    if len(following) == len(before):
        return []
    return before[-len(following) - 1 :]


def _roles(before: list[Piece], after: list[Piece]) -> tuple[str, ...]:
    """What "directed by" before a name says, or "directed" after it."""
    near = [*after[:1], *reversed(before[-3:])]
    precise = [piece.roles for piece in near if piece.roles and not piece.has("with", "wh")]
    return next(iter(precise or [piece.roles for piece in reversed(before[-3:]) if piece.roles]), ())


def _under(piece: Piece, roles: tuple[str, ...], spotter: Spotter) -> Piece:
    conditions = (
        spotter.facts.facet(c.key, roles) if isinstance(c, Facet) and spotter.facts.uses(c.key) else c
        for c in piece.conditions
    )
    return piece._replace(conditions=tuple(conditions))


def _with_topics(clause: Clause, spotter: Spotter) -> list[Piece]:
    """Other words become facets for the descriptions to match: "about sharks", "with" an unknown name."""
    pieces: list[Piece] = []
    rest = clause.pieces[::-1]
    while rest:
        if rest[-1].tags:
            pieces.append(rest.pop())
            continue
        run = [rest.pop()]
        while rest and not rest[-1].tags:
            run.append(rest.pop())
        leading = [piece for piece in pieces[-3:] if not piece.has("article")]
        topic = _topic(clause, run, leading, rest[-1] if rest else Piece(0, 0), spotter)
        pieces += [topic] if topic else run
    return pieces


def _topic(
    clause: Clause, run: list[Piece], leading: list[Piece], after: Piece, spotter: Spotter
) -> Piece | None:
    cue = leading[-1] if leading else Piece(0, 0)
    subject = leading[-2] if len(leading) > 1 else Piece(0, 0)
    capitalised = list(takewhile(lambda word: clause.text.shape(word.start, word.end) == NAME_LIKE, run))
    tags = FACET
    if cue.has("with", "relation") and len(capitalised) > 1:
        run = capitalised
    elif not (cue.has("topic") or (cue.has("about") and subject.has("noun", "something", "facet"))):
        run = run[-1:] if after.has("noun") else run[:1]
        is_placed = after.has("noun") or cue.has("with", "no")
        if not is_placed or spotter.language.is_everyday(clause.key(run[0])):
            return None
        tags |= {"vague"}
    topic = spotter.facts.topic(clause.typed(run[0], run[-1]))
    if len(run) > LONGEST_TOPIC or ("vague" in tags and not spotter.facts.having(topic).any()):
        return None
    return Piece(run[0].start, run[-1].end, tags, None, (topic,))
