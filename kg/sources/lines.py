"""Parses a block of N-Triples or N-Quads.

With no Python per line, each line is cut into three pieces, at its first two closing brackets:

    <http://example.org/Up    > <http://example.org/name>     "Up"@en .

A dump repeats most of its pieces, so they are numbered, and each distinct one is checked and stripped once. A line
with a piece that fails goes through pyoxigraph, which reads any valid line and says what is wrong with another.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kg.sources.store import ENCODED_TRIPLES, Triple, triples_table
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
MAX_LINE_BYTES = 2**23

_NO_STATEMENT = r"^[ \t\r]*[#\n]"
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
    """The ENCODED_TRIPLES of whole lines, the last one ending in a newline. Unusual lines come last."""
    data = np.frombuffer(block, np.uint8)
    bounds, link_sizes = _piece_bounds(data)
    table, is_read = _read_pieces(_between(data, bounds).dictionary_encode(), link_sizes)

    lines, tally, rows = _between(data, bounds[::3]), Tally(lines=len(is_read)), []
    unusual = np.flatnonzero(~is_read)
    for index in unusual[~matching(lines.take(unusual), _NO_STATEMENT)].tolist():
        rows += _parse_line(block[bounds[3 * index] : bounds[3 * index + 3]], index + 1, tally, lenient)
    table = pa.concat_tables([table, triples_table(rows).cast(ENCODED_TRIPLES)]) if rows else table
    tally.kept = len(table)
    return table, tally


def parse_converted(block: bytes) -> tuple[pa.Table, Tally]:
    """Like `parse_block`, for lines that were converted from another syntax and so stand in no file."""
    table, tally = parse_block(block, lenient=True)
    # The parser names blank nodes at random, so an example would differ from run to run.
    tally.examples.pop(BLANK_NODE, None)
    return table, tally


def _piece_bounds(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the pieces start, then the block's end; and how far into each last piece a bracket or newline stands."""
    marks = np.concatenate([_marks(data, start) for start in range(0, len(data), _SCAN)])
    lasts = np.flatnonzero(data.take(marks) == ord("\n"))
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    newlines = marks.take(lasts)
    subject_ends, predicate_ends, link_ends = (marks.take(np.minimum(firsts + at, lasts)) for at in range(3))
    object_starts = np.minimum(predicate_ends + len("> "), newlines)
    bounds = np.zeros(3 * len(lasts) + 1, np.int32)
    bounds[1::3], bounds[2::3], bounds[3::3] = subject_ends, object_starts, newlines + 1
    return bounds, link_ends - object_starts


def _marks(data: np.ndarray, start: int) -> np.ndarray:
    stretch = data[start : start + _SCAN]
    is_mark = stretch == ord("\n")
    is_mark |= stretch == ord(">")
    return start + np.flatnonzero(is_mark)


def _read_pieces(pieces: pa.DictionaryArray, link_sizes: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    """The triples of the lines whose pieces are all good, and which lines those are."""
    numbers = pieces.indices.to_numpy()
    (firsts, subject), (middles, predicate), (lasts, value) = (
        _used(pieces.dictionary, numbers[at::3].astype(np.intp)) for at in range(3)
    )
    subjects, good_subjects = _iris_within(firsts, "<", "")
    predicates, good_predicates = _iris_within(middles, "> <", "> ")
    sizes = np.empty(len(lasts), np.int32)
    sizes[value] = link_sizes
    objects, is_text, languages, good_objects = _objects(lasts, sizes)

    is_good = good_subjects.take(subject) & good_predicates.take(predicate) & good_objects.take(value)
    terms = [(subjects, subject), (predicates, predicate), (objects, value)]
    if not is_good.all():
        terms, value = [_used(texts, at[is_good]) for texts, at in terms], value[is_good]
    # Two pieces may give one term, and Parquet's writer needs dictionaries without repeats.
    columns = [pc.take(texts.dictionary_encode(), at, boundscheck=False) for texts, at in terms]
    columns += is_text.take(value), pc.take(languages, value, boundscheck=False)
    return pa.table(columns, schema=ENCODED_TRIPLES), is_good


def _used(texts: pa.Array, numbers: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """The texts that the numbers stand for, and the numbers as indices into those."""
    is_used, renumbered = np.zeros(len(texts), bool), np.empty(len(texts), np.intp)
    is_used[numbers] = True
    used = np.flatnonzero(is_used)
    renumbered[used] = np.arange(len(used))
    return pc.take(texts, used, boundscheck=False), renumbered.take(numbers)


def _iris_within(pieces: pa.Array, opening: str, closing: str) -> tuple[pa.Array, np.ndarray]:
    data, offsets = bytes_of(pieces), offsets_of(pieces)
    starts = np.minimum(offsets[:-1] + len(opening), offsets[1:])
    ends = np.maximum(offsets[1:] - len(closing), starts)
    iris, is_good = stored_iris(_cut(data, starts, ends))
    return iris, is_good & _stands_at(data, opening, offsets[:-1]) & _stands_at(data, closing, ends)


def _objects(pieces: pa.Array, link_sizes: np.ndarray) -> tuple[pa.Array, np.ndarray, pa.Array, np.ndarray]:
    """For each last piece: the object, whether it is a literal, its language, and whether all is good."""
    data, offsets = bytes_of(pieces), offsets_of(pieces)
    starts, ends = offsets[:-1], offsets[1:]
    is_text, closes = _stands_at(data, '"', starts), starts + link_sizes
    if is_text.any():  # no IRI holds a quote, so the last one closes a literal
        quotes = np.flatnonzero(data == ord('"'))
        closes[is_text] = quotes[np.searchsorted(quotes, ends[is_text]) - 1]
    is_good = (is_text | _stands_at(data, "<", starts)) & (closes > starts)
    closes = np.maximum(closes, starts + 1)

    found, groups = [], (np.flatnonzero(~is_text), np.flatnonzero(is_text))
    for rows, stored in zip(groups, (stored_iris, stored_texts), strict=True):
        values, are_good = stored(_cut(data, starts[rows] + 1, closes[rows]))
        is_good[rows] &= are_good
        found.append(values)
    objects = pa.concat_arrays(found).take(pc.inverse_permutation(np.concatenate(groups)))

    longer = np.flatnonzero(~_stands_at(data, "> .\n", closes))
    languages, are_good = languages_in(_cut(data, closes[longer], ends[longer]))
    is_good[longer] &= are_good
    languages = languages.take(pc.inverse_permutation(longer, max_index=len(pieces) - 1))
    return objects, is_text, languages, is_good


def _stands_at(data: np.ndarray, text: str, places: np.ndarray) -> np.ndarray:
    """A tab may stand for a space."""
    stands = np.full(len(places), len(data) > 0)
    for at, character in enumerate(text if len(data) else ""):
        found = data.take(places + at, mode="clip")
        stands &= (found == ord(character)) | (character == " ") & (found == ord("\t"))
    return stands


def _between(data: np.ndarray, bounds: np.ndarray) -> pa.Array:
    """The strings from each bound to the next, without a copy. They are not yet known to be UTF-8."""
    offsets = pa.py_buffer(np.ascontiguousarray(bounds))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


def _cut(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    bounds = np.zeros(2 * len(starts) + 1, np.int32)
    bounds[1::2], bounds[2::2] = starts, ends
    return pc.take(_between(data, bounds), np.arange(1, 2 * len(starts), 2), boundscheck=False)


def _parse_line(line: bytes, number: int, tally: Tally, lenient: bool) -> list[Triple]:
    if len(line) > MAX_LINE_BYTES:
        tally.drop(BAD_SYNTAX, number, f"longer than {MAX_LINE_BYTES >> 20} MB: {_excerpt(line)}")
        return []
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
