"""Parses a block of N-Triples or N-Quads.

With no Python per line, each line is cut into four pieces:

    <http://example.org/Up    > <http://example.org/name> "    Up    "@en .

Lines mostly repeat all but the object, so the other pieces are numbered, and each distinct one is checked once. A
line with a piece that fails goes through pyoxigraph, which reads any valid line and says what is wrong with another.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kg.sources.store import ENCODED_TRIPLES, Triple, triples_table
from kg.sources.terms import languages_in, matching, normalised, places_where, stored_iris, stored_texts

BLANK_NODE = "blank_node"
BAD_SYNTAX = "bad_syntax"
NOT_UTF8 = "not_utf8"
EXAMPLES = 5
MAX_LINE_BYTES = 2**23

_NO_STATEMENT = r"^[ \t\r]*(?:#[^\r]*\r*)?\n"  # a carriage return ends a comment too
_MIDDLE = r'^>[ \t]<[^>]*>[ \t][<"]$'
_PIECES = _START, _PREDICATE, _OBJECT, _ENDING = range(4)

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
    """The ENCODED_TRIPLES of whole lines, the last one ending in a newline: literals, links, then unusual lines."""
    data = np.frombuffer(block, np.uint8)
    bounds, is_text = _piece_bounds(data)
    table, is_read = _read_pieces(_between(data, bounds), is_text)

    starts = bounds[:: len(_PIECES)]
    lines, tally, rows = _between(data, starts), Tally(lines=len(is_read)), []
    unusual = np.flatnonzero(~is_read)
    for index in unusual[~matching(lines.take(unusual).view(pa.binary()), _NO_STATEMENT)].tolist():
        rows += _parse_line(block[starts[index] : starts[index + 1]], index + 1, tally, lenient)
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
    """Where the pieces start, then the block's end; and which lines have a literal."""
    marks = places_where(data, _is_mark)
    characters = data.take(marks)
    lasts = np.flatnonzero(characters == ord("\n"))
    firsts, newlines = np.concatenate([[0], lasts[:-1] + 1]), marks.take(lasts)
    subject_ends, predicate_ends, object_ends = (marks.take(firsts + at, mode="clip") for at in range(3))
    object_starts = np.minimum(predicate_ends + len("> <"), newlines)
    is_text = data.take(object_starts - 1) == ord('"')
    if is_text.any():  # no IRI holds a quote, so the last one closes a literal
        quotes = np.flatnonzero(characters == ord('"'))
        object_ends[is_text] = marks[quotes[quotes.searchsorted(lasts[is_text]) - 1]]
    bounds = np.zeros(4 * len(lasts) + 1, np.int32)
    bounds[1::4], bounds[2::4] = np.minimum(subject_ends, newlines), object_starts
    bounds[3::4], bounds[4::4] = object_ends.clip(object_starts, newlines), newlines + 1
    return bounds, is_text


def _is_mark(data: np.ndarray) -> np.ndarray:
    is_mark = data == ord("\n")
    is_mark |= data == ord(">")
    is_mark |= data == ord('"')
    return is_mark


def _read_pieces(pieces: pa.Array, is_text: np.ndarray) -> tuple[pa.Table, np.ndarray]:
    """The triples of the lines whose pieces are all good, and which lines those are."""
    differs = pc.not_equal(pieces[len(_PIECES) :], pieces[: -len(_PIECES)]).to_numpy(zero_copy_only=False)
    (starts, subject), (middles, predicate), (endings, ending) = (
        _numbered(pieces, differs, at) for at in (_START, _PREDICATE, _ENDING)
    )
    subjects, good_subjects = stored_iris(_sliced(starts, len("<")))
    good_subjects &= pc.starts_with(starts, "<").to_numpy(zero_copy_only=False)
    predicates, good_predicates = stored_iris(_sliced(middles, len("> <"), -len("> <")))
    good_predicates &= matching(middles, _MIDDLE)
    languages, closes_text, closes_link = languages_in(endings)
    is_good = good_subjects.take(subject) & good_predicates.take(predicate)
    is_good &= np.where(is_text, closes_text.take(ending), closes_link.take(ending))

    groups = (
        _objects(pieces, is_good & is_text, stored_texts),
        _objects(pieces, is_good & ~is_text, stored_iris),
    )
    rows = np.concatenate([rows for rows, _ in groups])
    objects = pa.chunked_array([objects for _, objects in groups])
    columns = [_encoded(subjects, subject.take(rows)), _encoded(predicates, predicate.take(rows)), objects]
    columns += is_text.take(rows), _encoded(languages, ending.take(rows))
    is_read = np.zeros(len(is_text), bool)
    is_read[rows] = True
    return pa.table(columns, schema=ENCODED_TRIPLES), is_read


def _objects(
    pieces: pa.Array, wanted: np.ndarray, stored: Callable[[pa.Array], tuple[pa.Array, np.ndarray]]
) -> tuple[np.ndarray, pa.Array]:
    """Those of the wanted lines whose object is good, and their objects."""
    rows = np.flatnonzero(wanted)
    objects, is_good = stored(pc.take(pieces, len(_PIECES) * rows + _OBJECT, boundscheck=False))
    return (rows, objects) if is_good.all() else (rows[is_good], objects.filter(is_good))


def _numbered(pieces: pa.Array, differs: np.ndarray, at: int) -> tuple[pa.Array, np.ndarray]:
    """The distinct pieces at one place in the lines, and each line's index into them.

    `differs` says which pieces are not those of the line before. Only they need to be hashed.
    """
    changes = np.flatnonzero(np.concatenate([[True], differs[at :: len(_PIECES)]]))
    encoded = pc.take(pieces, len(_PIECES) * changes + at, boundscheck=False).dictionary_encode()
    lengths = np.diff(changes, append=len(pieces) // len(_PIECES))
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.intp).repeat(lengths)


def _encoded(terms: pa.Array, numbers: np.ndarray) -> pa.DictionaryArray:
    """The terms that the numbers stand for. A dictionary in Parquet must have no repeats, and ours none unused."""
    is_used = np.zeros(len(terms), bool)
    is_used[numbers] = True
    used = pc.if_else(is_used, terms, None)
    return pc.take(used.dictionary_encode(), numbers, boundscheck=False)


def _sliced(texts: pa.Array, start: int, stop: int = 2**31) -> pa.Array:
    return pc.binary_slice(texts.view(pa.binary()), start, stop).view(pa.string())


def _between(data: np.ndarray, bounds: np.ndarray) -> pa.Array:
    """The strings from each bound to the next, without a copy. They are not yet known to be UTF-8."""
    offsets = pa.py_buffer(np.ascontiguousarray(bounds))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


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
