"""Cuts a turn into clauses of pieces: items, facets, years, cue words and other words."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kg.languages.language import NAME_LIKE, Text, key_of
from kg.linking.lexicon import Lexicon
from train.conversation.facts import GENRE, Condition, Facet, Facts, Years
from train.conversation.wording import PLACEHOLDERS, Phrases
from train.turns import Turn

_STOP = re.compile(r"[!?;:\n。！？；：…—]|\.(?!\w)| - ")
_PAUSE = re.compile(r"[,，、]")
_YEAR_IN_BRACKETS = re.compile(r"\W{0,3}[(（](\d{4})[)）]")
_TITLE = re.compile(r"《[^《》]{0,80}\w[^《》]{0,80}》")
_SETS_OFF = re.compile('["”(（]')
LONGEST_TITLE = 40  # words
REMEMBERED_TITLES = 2**14
PLAIN: frozenset[str] = frozenset()
ITEM, FACET, YEARS = (frozenset([tag]) for tag in PLACEHOLDERS.values())


class Piece(NamedTuple):
    """Words `start` to `end` of a turn. A plain word has no tags."""

    start: int
    end: int
    tags: frozenset[str] = PLAIN
    item: int | None = None
    conditions: tuple[Condition, ...] = ()
    roles: tuple[str, ...] = ()  # that a cue asks for

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)


class Clause:
    def __init__(self, text: Text, pieces: list[Piece], asks: bool) -> None:
        self.text, self.pieces, self.asks = text, pieces, asks
        self.tags = {tag for piece in pieces for tag in piece.tags}

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    @property
    def items(self) -> list[int]:
        return [piece.item for piece in self.pieces if piece.item is not None]

    def typed(self, first: Piece, last: Piece) -> str:
        return "".join(self.text.parts[2 * first.start + 1 : 2 * last.end])

    def key(self, piece: Piece) -> str:
        return "".join(self.text.words[piece.start : piece.end])

    def words(self) -> list[str]:
        """As the examples of acts are written."""
        words: list[str] = []
        for piece in self.pieces:
            tags = ITEM if piece.has("title") else piece.tags  # a title that the catalogue lacks
            placeholder = [word for word, tag in PLACEHOLDERS.items() if tag in tags]
            words += placeholder or self.text.words[piece.start : piece.end]
        return words + ["?"] * self.asks


class Spotter:
    """Starts from the linker's mentions, and adds the names and titles that are spelt exactly."""

    def __init__(self, facts: Facts, lexicon: Lexicon) -> None:
        self.facts, self.lexicon, self.wording = facts, lexicon, facts.wording
        self.language, self.catalogue = facts.language, facts.catalogue
        self._titled = lru_cache(REMEMBERED_TITLES)(self._items_titled)
        roles = self._role_words()
        tags = dict.fromkeys(roles, frozenset(["relation"])) | self.wording.tags
        self.cues = Phrases({words: (found, tuple(roles.get(words, ()))) for words, found in tags.items()})

    def clauses(self, turn: Turn) -> list[Clause]:
        text = self.language.read(turn.text)
        offsets = text.offsets()
        starts, ends = offsets[0:-1:2], offsets[1::2]

        def span(start: int, end: int) -> tuple[int, int]:
            return bisect_right(ends, start), bisect_left(starts, end)

        cover: list[Piece] = []  # the piece that each word is in
        for piece in self._phrases(text):
            cover += [piece] * (piece.end - piece.start)
        # Only a seeker's years and facets are wants.
        is_seeker = turn.role == "seeker"
        years = self._dates(turn.text) if is_seeker else ()
        dates = [Piece(*span(*place), YEARS, None, (each,)) for place, each in years]
        mentions = [mention for mention in turn.mentions if mention.item_id or is_seeker]
        quoted = [Piece(*span(*found.span()), frozenset(["title"])) for found in _TITLE.finditer(turn.text)]
        linked = (self._linked(text, cover, *span(m.start, m.end), m.item_id, m.iri) for m in mentions)
        titles = self._titles(text, cover, turn, ends)
        # Each overwrites those before it, so the longest name wins.
        for piece in dates + quoted + sorted(filter(None, [*linked, *titles]), key=lambda p: p.end - p.start):
            cover[piece.start : piece.end] = [piece] * (piece.end - piece.start)
        pieces = []
        for at, piece in enumerate(cover):
            if not cover[piece.start] is piece is cover[piece.end - 1]:  # the rest of it was overwritten
                pieces.append(Piece(at, at + 1))
            elif at == piece.start:
                pieces.append(piece)
        return list(map(self._refined, _split(text, pieces)) if is_seeker else _split(text, pieces))

    def title_at(self, text: Text, start: int, reach: int) -> Iterator[tuple[int, list[int]]]:
        """The end and the items of each whole title that begins at one word and reaches another, shortest first."""
        key = ""
        for end in range(start, min(start + LONGEST_TITLE, len(text.words))):
            key += text.words[end]
            if not self.lexicon.begins_name(key):
                return
            if end >= reach and (items := self._titled(key)):
                yield end + 1, items

    def keys_of(self, name: str) -> list[str]:
        """The facets that a name means, as a value's own or as another name that the linker has for it."""
        if key := self.facts.key_named(name):
            return [key]
        entry = self.lexicon.entry(key_of(self.language.fold_name(name)))
        return self.facts.keys_linked(entry.iri) if entry and entry.iri and not entry.item_id else []

    def is_ordinary(self, words: Sequence[str]) -> bool:
        is_known = self.language.has_capitals and self.lexicon.everyday.issuperset(words)
        return is_known or self.language.is_everyday(" ".join(words))

    def _items_titled(self, key: str) -> list[int]:
        items = (self.catalogue.index[str(entry.item_id)] for entry in self.lexicon.titled(key))
        return [item for item in items if key_of(self.language.fold_name(self.catalogue.names[item])) == key]

    def _role_words(self) -> dict[str, list[str]]:
        """The roles that each phrase may mean. A relation's own name counts in all its forms: publisher, published."""
        roles = defaultdict(list)
        for role, said in self.wording.roles.items():
            for words in self.wording.folded(said.words):
                roles[words].append(role)
        for relation, role in self.facts.relations.items():
            parts = self.language.tokenize(role) if role not in self.wording.roles else []
            stems = {word.removesuffix(ending) for word in parts for ending in self.wording.endings}
            forms = {
                stem + ending for stem in stems if len(stem) > 3 for ending in ("", *self.wording.endings)
            }
            for form in self.wording.folded([relation, *parts, *sorted(forms)]):
                if form not in self.wording.tags or "relation" in self.wording.tags[form]:
                    roles[form].append(role)
        return roles

    def _phrases(self, text: Text) -> Iterator[Piece]:
        """Cues and facets from left to right, each as long as it can be. No cue reaches over punctuation."""
        words, at = text.words, 0
        stops = [*(stop for stop, gap in enumerate(text.parts[:-1:2]) if _is_break(gap)), len(words)]
        while at < len(words):
            cues = self.cues.at(words, at, stops[bisect_right(stops, at)])
            end, (tags, roles) = cues[-1] if cues else (at + 1, (PLAIN, ()))
            piece = Piece(at, end, tags, None, (), roles)
            for name_end, key in self.facts.names.at(words, at, len(words)):
                if (name_end > end or not cues) and self._is_name(text, at, name_end, key):
                    piece = Piece(
                        at, name_end, FACET, None, tuple(map(self.facts.facet, self.facts.parts(key)))
                    )
            yield piece
            at = piece.end

    def _is_name(self, text: Text, start: int, end: int, key: str) -> bool:
        if key[0].isdigit() or len(key) < 2:
            return False
        if key in self.facts.levels:  # "low caffeine"
            return "".join(text.words[end : end + 1]) in self.facts.switches
        if key in self.facts.kinds:
            return not any(_is_break(text.gap(at)) for at in range(start + 1, end))
        is_ordinary = self.is_ordinary([key] if end - start == 1 else text.words[start:end])
        if (is_ordinary and end - start == 1) or not text.holds_together(start, end):
            return False
        return (end - start > 1 and not is_ordinary) or text.shape(start, end) == NAME_LIKE

    def _dates(self, typed: str) -> Iterator[tuple[tuple[int, int], Years]]:
        for form, pattern in self.wording.year_patterns.items():
            for found in pattern.finditer(typed):
                number = (
                    int(found["n"]) if found["n"].isdecimal() else self.wording.numbers[found["n"].lower()]
                )
                if form != "latest":
                    year = number if number > 99 else number + (2000 if number < 30 else 1900)
                    yield found.span(), Years(year, year + 9 * (form == "decade"))
                elif self.facts.newest:
                    yield found.span(), Years(self.facts.newest - number, None)

    def _linked(
        self, text: Text, cover: list[Piece], start: int, end: int, item_id: str | None, iri: str | None
    ) -> Piece | None:
        if start >= end:
            return None
        if item_id:
            # "a scary movie" and "something new" are no titles.
            if (
                all(map(_is_common, cover[start:end]))
                and (cover[max(start - 1, 0)].has("article") or text.shape(start, end) != NAME_LIKE)
                and not text.is_quoted(start, end)
            ):
                return None
            return Piece(start, end, ITEM, self.catalogue.index[item_id])
        keys, own = self.facts.keys_linked(iri) if iri else [], cover[start]
        if self.facts.levels.issuperset(keys) or (own.has("facet") and own.end - own.start > end - start):
            return None
        # The linker knows the domain's other words for a value, and the spelling may be a rarer value's too.
        spelt = [self.facts.uses(c.key) for c in own.conditions if isinstance(c, Facet) and own.end == end]
        if spelt and min(spelt) >= min(map(self.facts.uses, keys)):
            return None
        return Piece(start, end, FACET, None, tuple(map(self.facts.facet, keys)))

    def _titles(self, text: Text, cover: list[Piece], turn: Turn, ends: list[int]) -> Iterator[Piece]:
        """Titles with their year, as the bot writes them, and those that capitals or quotes set off."""
        linked = {self.catalogue.index[m.item_id] for m in turn.mentions if m.item_id}
        signs = _signs_of_titles(text, cover)
        for start in range(signs[-1] + 1 if signs else 0):
            for end, items in self.title_at(text, start, signs[bisect_left(signs, start)]):
                year = _YEAR_IN_BRACKETS.match(turn.text, ends[end - 1])
                if dated := [item for item in items if year and self.facts.years[item] == int(year[1])]:
                    yield Piece(start, end + 1, ITEM, min(dated, key=lambda item: item not in linked))
                elif linked.isdisjoint(items) and (
                    text.is_quoted(start, end)
                    or (cover[start].end == end and self._is_own_name(cover[start], items[0]))
                    or (text.shape(start, end) == NAME_LIKE and _stands_alone(text, cover, start, end))
                ):
                    yield Piece(start, end, ITEM, items[0])

    def _is_own_name(self, piece: Piece, item: int) -> bool:
        names = {c.key for c in piece.conditions if isinstance(c, Facet) and not c.is_kind}
        return any(fact.key in names and fact.role not in self.wording.roles for fact in self.facts.of(item))

    def _refined(self, clause: Clause) -> Clause:
        """Use each piece's neighbours: "my family" is no genre, "heist film" is one, and "before 1990" is a range."""
        padded = [Piece(0, 0), *clause.pieces, Piece(0, 0)]
        pieces: list[Piece] = []
        for before, piece, after in zip(padded, padded[1:], padded[2:], strict=False):
            word, modifies = clause.key(piece), after.has("noun", "facet")
            if piece.has("facet") and before.has("possessive") and not modifies:
                piece = Piece(piece.start, piece.end)
            elif piece.has("years") and before.has("item"):
                continue
            elif not piece.tags and modifies and word in self.facts.defining_words:
                kind = Facet(word, clause.typed(piece, piece), (GENRE,), True)
                piece = piece._replace(tags=FACET | {"vague"}, conditions=(kind,))
            elif word in self.facts.switches and not (before.has("facet") or clause.has("wh", "then_forget")):
                piece = Piece(piece.start, piece.end, FACET, None, (self.facts.switches[word],))
            elif piece.has("derived") and clause.has("not", "no") and not (clause.asks or clause.has("seen")):
                topic = self.facts.topic(clause.typed(piece, piece).removesuffix("s"))  # "no sequels"
                piece = piece._replace(tags=FACET | {"vague"}, conditions=(topic,))
            elif (
                piece.has("old", "new")
                and self.facts.newest
                and (modifies or piece.has("dating") or before.has("something", "excess"))
            ):
                # Nobody says where "recent" begins, but "newer" begins at the item in focus.
                is_exact = piece.has("comparing") and not modifies
                piece = piece._replace(tags=piece.tags | YEARS | (set() if is_exact else {"vague"}))
            pieces.append(piece)
        return Clause(clause.text, _with_ranges(clause, pieces), clause.asks)


def _is_common(piece: Piece) -> bool:
    """A cue or a kind. Another value may well be a title: a graph can list an item's own name."""
    return bool(piece.tags) and all(c.is_kind for c in piece.conditions if isinstance(c, Facet))


def _signs_of_titles(text: Text, cover: list[Piece]) -> list[int]:
    """The words of which a title must hold one. Most turns have none, and many ordinary words are titles."""
    return [
        at
        for at, (typed, piece, gap) in enumerate(zip(text.typed, cover, text.parts[2::2], strict=True))
        if not text.language.has_capitals
        or (typed[0].isupper() and typed != "I" and at and "\n" not in text.gap(at))
        or piece.conditions
        or (gap != " " and _SETS_OFF.search(gap))
    ]


def _stands_alone(text: Text, cover: list[Piece], start: int, end: int) -> bool:
    """Whether capitalised words are neither a facet or a relation, nor part of a longer name."""
    if cover[start].has("facet", "relation", "years") and cover[start].end >= end:
        return False
    beside = [at for at, gap in ((start - 1, start), (end, end)) if text.adjoins(gap)]
    return all(text.shape(at, at + 1) != NAME_LIKE for at in beside)


def _is_break(gap: str) -> bool:
    return gap != " " and bool(_STOP.search(gap) or _PAUSE.search(gap))


def _is_in_initials(text: Text, at: int) -> bool:
    """Whether the gap before a word is a full stop of initials such as "E.T.", and the sentence goes on."""
    gap, following = text.gap(at), text.parts[2 * at + 1]
    is_letter = at > 0 and len(text.words[at - 1]) == 1 and text.parts[2 * at - 1].isupper()
    return is_letter and (gap == "." or (gap == ". " and text.gap(at - 1) == "." and following.islower()))


def _split(text: Text, pieces: list[Piece]) -> Iterator[Clause]:
    """Clauses end at punctuation and before "but". The commas of "horror, war or crime" end none."""
    in_list, follows = [], False
    for piece in reversed(pieces):
        follows = (
            "and" in piece.tags
            or "or" in piece.tags
            or (follows and piece.has("facet", "years", "noun", "article"))
        )
        in_list.append(follows)
    clause: list[Piece] = []
    for piece, is_listed in zip(pieces, reversed(in_list), strict=True):
        gap = text.gap(piece.start)
        ends = _is_break(gap) and not _is_in_initials(text, piece.start)
        goes_on = ends and is_listed and clause and clause[-1].has("facet", "years", "noun")
        if clause and ("but" in piece.tags or (ends and (_STOP.search(gap) or not goes_on))):
            yield Clause(text, clause, bool(re.search("[?？]", gap)))
            clause = []
        clause.append(piece)
    if clause:
        yield Clause(text, clause, bool(re.search("[?？]", text.parts[-1])))


def _with_ranges(clause: Clause, pieces: list[Piece]) -> list[Piece]:
    """Join years with the words that bound them: "late 80s", "after 1990", "between 1990 and 1995"."""
    joined: list[Piece] = []
    for piece in pieces:
        joined.append(piece)
        while len(joined) > 1 and (merged := _merged(clause, joined[-3:])):
            count, years = merged
            joined[-count:] = [Piece(joined[-count].start, piece.end, YEARS, None, (years,))]
    return joined


def _merged(clause: Clause, last: list[Piece]) -> tuple[int, Years] | None:
    """How many of the last pieces are one range, and the range."""
    dated = [c for piece in last for c in piece.conditions if isinstance(c, Years)]
    if not dated or None in dated[-1]:
        return None
    first, final = dated[-1].first or 0, dated[-1].last or 0
    bounds = {
        "before": Years(None, first - 1),
        "until": Years(None, final),
        "after": Years(final + 1, None),
        "since": Years(first, None),
        "early": Years(first, min(first + 4, final)),
        "late": Years(max(first, final - 4), final),
    }
    one, two = last[-2:]
    if not two.has("years"):
        ranges = [years for tag, years in bounds.items() if two.has(f"then_{tag}")]
        return (2, ranges[0]) if ranges and one.has("years") else None
    if len(dated) > 1 and (one.has("years", "to") or (one.has("and") and clause.has("between"))):
        return 2 if one.has("years") else 3, Years(dated[-2].first, final)
    count = 3 if one.has("article") and len(last) == 3 else 2
    return next(((count, years) for tag, years in bounds.items() if last[-count].has(tag)), None)
