"""Parses a block of N-Triples or N-Quads.

Nearly every line of a dump has its terms parted by single spaces. Those lines are cut into columns by position,
with no Python per line, and the columns are then checked. The others, and those that fail a check, go through
pyoxigraph one by one, which also says what is wrong with them.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kg.sources.store import ENCODED_TRIPLES, TRIPLES, Triple, triples_table
from kg.sources.terms import (
    bytes_of,
    languages_in,
    matching,
    normalised,
    offsets_of,
    stored_iris,
    stored_texts,
)

BLANK_NODE = "blank_node"
BAD_SYNTAX = "bad_syntax"
NOT_UTF8 = "not_utf8"
EXAMPLES = 5

_NO_STATEMENT = r"^[ \t\r]*[#\n]"
_WORD = 4
_SCAN = 2**19  # bytes that stay in the processor's cache from one comparison to the next

# glibc hands large arrays back to the system, and takes a page fault for every 4 kB of the next one, until it
# has freed a block of about this size. That was a quarter of an import's time.
np.empty(30 * 2**20, np.uint8)


@dataclass
class Tally:
    """Counts for consecutive lines of one file. An example is a line number and what is wrong there."""

    lines: int = 0
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    @property
    def bad(self) -> int:
        return self.dropped[BAD_SYNTAX] + self.dropped[NOT_UTF8]

    @property
    def statements(self) -> int:
        return self.kept + self.dropped.total()

    def drop(self, reason: str, line: int, text: str) -> None:
        self.dropped[reason] += 1
        if self.dropped[reason] <= EXAMPLES:
            self.examples.setdefault(reason, []).append((line, text))

    def extend(self, following: Tally) -> None:
        for reason, examples in following.examples.items():
            moved = [(self.lines + line, text) for line, text in examples]
            self.examples[reason] = (self.examples.get(reason, []) + moved)[:EXAMPLES]
        self.lines += following.lines
        self.kept += following.kept
        self.dropped += following.dropped


@dataclass
class Imported:
    """What came of one file, archive member or sheet. `syntax` is None if it was passed over as no graph."""

    name: str
    syntax: str | None = None
    tally: Tally = field(default_factory=Tally)
    note: str = ""


def parse_block(block: bytes, lenient: bool = False) -> tuple[pa.Table, Tally]:
    """The ENCODED_TRIPLES of whole lines, the last one ending in a newline: links, literals, then unusual lines."""
    data = np.frombuffer(block.ljust(_WORD), np.uint8)
    bounds, shaped, is_text, places = _find_terms(data)
    table, is_good = _cut_lines(data, is_text, *places)

    tally, rows = Tally(lines=len(bounds) - 1), []
    if len(table) < tally.lines:
        unusual = np.delete(np.arange(tally.lines), shaped[is_good])
        for index in unusual[~matching(_between(data, bounds).take(unusual), _NO_STATEMENT)].tolist():
            rows += _parse_line(block[bounds[index] : bounds[index + 1]], index + 1, tally, lenient)
    table = pa.concat_tables([table, triples_table(rows).cast(ENCODED_TRIPLES)]) if rows else table
    tally.kept = len(table)
    return table, tally


def parse_converted(block: bytes) -> tuple[pa.Table, Tally]:
    """Like `parse_block`, for lines that were converted from another syntax and so stand in no file."""
    table, tally = parse_block(block, lenient=True)
    # The parser names blank nodes at random, so an example would differ from run to run.
    tally.examples.pop(BLANK_NODE, None)
    return table, tally


def _find_terms(data: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[np.ndarray]]:
    """The bounds of all lines, the lines shaped `<…> <…> <…>…` or `<…> <…> "…"…`, and which of those have a literal.

    For each such line come five places: its start, the character that closes each term, and its newline.
    """
    marks = np.concatenate(
        [start + _marks(data[start : start + _SCAN]) for start in range(0, len(data), _SCAN)]
    )
    lasts = np.flatnonzero(data.take(marks) == ord("\n"))
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    newlines = marks.take(lasts)
    bounds = np.concatenate([[0], newlines + 1])

    subject_ends, predicate_ends, object_ends = (marks.take(firsts + term, mode="clip") for term in range(3))
    is_shaped = (predicate_ends < newlines) & (data.take(bounds[:-1]) == ord("<"))
    is_shaped &= _begin_with(_words_at(data, subject_ends), b"> <")
    before_objects = _words_at(data, predicate_ends)
    is_link = is_shaped & _begin_with(before_objects, b"> <") & (object_ends < newlines)
    is_text = is_shaped & _begin_with(before_objects, b'> "')

    # No IRI holds a quote, so a line's last quote closes its literal.
    rows = np.flatnonzero(is_text)
    rests = _cut(data, predicate_ends[rows] + len("> "), newlines[rows])
    quotes, ends = np.flatnonzero(bytes_of(rests) == ord('"')), offsets_of(rests)[1:]
    object_ends[rows] = newlines[rows] - ends + quotes[np.searchsorted(quotes, ends) - 1]

    shaped = np.flatnonzero(is_link | is_text & (object_ends > predicate_ends + len("> ")))
    places = [at.take(shaped) for at in (bounds, subject_ends, predicate_ends, object_ends, newlines)]
    return bounds, shaped, is_text.take(shaped), places


def _marks(data: np.ndarray) -> np.ndarray:
    is_mark = data == ord("\n")
    is_mark |= data == ord(">")
    return np.flatnonzero(is_mark)


def _words_at(data: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The four bytes from each place on, as one number. Too near the end, the last four."""
    words = np.ndarray(len(data) - _WORD + 1, "<u4", data, strides=(1,))
    return words[np.minimum(places, len(words) - 1)]


def _begin_with(words: np.ndarray, text: bytes) -> np.ndarray:
    return words & (256 ** len(text) - 1) == int.from_bytes(text, "little")


def _cut_lines(data: np.ndarray, is_text: np.ndarray, *places: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    """The triples of the lines whose terms are all good, and which lines those are."""
    starts, subject_ends, predicate_ends, object_ends, newlines = places
    subjects, is_good = stored_iris(_cut(data, starts + len("<"), subject_ends))
    predicates, good_predicates = stored_iris(_cut(data, subject_ends + len("> <"), predicate_ends))
    is_good &= good_predicates

    objects, groups = [], (np.flatnonzero(~is_text), np.flatnonzero(is_text))
    for rows, stored in zip(groups, (stored_iris, stored_texts), strict=True):
        values, are_good = stored(_cut(data, predicate_ends.take(rows) + len("> <"), object_ends.take(rows)))
        is_good[rows[~are_good]] = False
        objects.append(values)

    longer = np.flatnonzero(~_begin_with(_words_at(data, object_ends), b"> .\n"))
    languages, are_good = languages_in(_cut(data, object_ends.take(longer), newlines.take(longer)))
    is_good[longer[~are_good]] = False
    languages = (
        languages.take(pc.inverse_permutation(longer, max_index=len(starts) - 1))
        if len(starts)
        else languages
    )

    order = np.concatenate(groups)
    subjects, predicates, languages = (
        pc.take(column, order, boundscheck=False) for column in (subjects, predicates, languages)
    )
    columns = [subjects, predicates, pa.chunked_array(objects), is_text.take(order), languages]
    table = pa.table(columns, schema=ENCODED_TRIPLES)
    if not is_good.all():  # encoded anew, so that no dictionary keeps a dropped line's terms
        table = table.filter(is_good.take(order)).cast(TRIPLES).cast(ENCODED_TRIPLES)
    return table, is_good


def _between(data: np.ndarray, bounds: np.ndarray) -> pa.Array:
    """The strings from each bound to the next, without a copy. They are not yet known to be UTF-8."""
    offsets = pa.py_buffer(bounds.astype(np.int32, copy=False))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


def _cut(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    bounds = np.zeros(2 * len(starts) + 1, np.int32)
    bounds[1::2], bounds[2::2] = starts, ends
    return pc.take(_between(data, bounds), np.arange(1, 2 * len(starts), 2, np.int32), boundscheck=False)


def _parse_line(line: bytes, number: int, tally: Tally, lenient: bool) -> list[Triple]:
    try:
        text = line.decode().removeprefix("\ufeff")
        quads = list(ox.parse(text, ox.RdfFormat.N_QUADS, lenient=lenient))
    except UnicodeDecodeError:
        tally.drop(NOT_UTF8, number, f"not UTF-8 text: {_excerpt(line)}")
        return []
    except SyntaxError as error:
        tally.drop(BAD_SYNTAX, number, f"{error.msg.partition(': ')[2]}: {_excerpt(line)}")
        return []
    rows: list[Triple] = []
    for subject, predicate, value, _ in quads:
        if not isinstance(subject, ox.NamedNode) or not isinstance(value, ox.NamedNode | ox.Literal):
            tally.drop(BLANK_NODE, number, _excerpt(line))
            continue
        start = normalised(subject.value), normalised(predicate.value)
        if isinstance(value, ox.Literal):
            rows.append((*start, value.value, True, value.language))
        else:
            rows.append((*start, normalised(value.value), False, None))
    return rows


def _excerpt(line: bytes) -> str:
    return line[:200].decode(errors="replace").strip()
