"""Parses a block of N-Triples or N-Quads.

Nearly every line of a dump is already in normal form. Those lines are recognised by one regular expression
and cut into columns by position, with no Python per line. The others go through pyoxigraph one by one.
"""

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph as ox

from kg.iri import normalise_iri
from kg.sources.store import TRIPLES, Triple, triples_table

BLANK_NODE = "blank_node"
BAD_SYNTAX = "bad_syntax"
NOT_UTF8 = "not_utf8"
EXAMPLES = 5

# Letters that Unicode normalisation never changes, whatever stands beside them.
_STABLE = r"\x{A0}-\x{2FF}\x{391}-\x{3CE}\x{400}-\x{482}\x{1E00}-\x{1EFF}\x{2010}-\x{2027}\x{4E00}-\x{9FFF}"
_NAME = rf"A-Za-z0-9_.~!$&'()*+,;=:@/\-{_STABLE}"
_RESOURCE = (
    rf"http://(?:[a-z]{{2}}\.)?dbpedia\.org/resource/(?:[{_NAME}]|%(?:2[23]|3[CEF]|5[B-E]|60|7[B-D]))*"
)
_PATH = rf"[{_NAME}?]*(?:#[{_NAME}?]*)?"
# RE2 has no look-ahead, so "any path but DBpedia's resources" is spelt out.
_VOCABULARY = rf"http://dbpedia\.org/(?:ontology|property|datatype)/{_PATH}"
_HOST = r"(?:[a-z0-9-]+\.)*(?:(?:[a-ce-z0-9][a-z0-9-]*|d[ac-z0-9][a-z0-9-]*)\.org|[a-z0-9-]+\.[a-np-z][a-z]+)"
_IRI = rf"<(?:{_RESOURCE}|{_VOCABULARY}|https?://{_HOST}(?:/{_PATH})?)>"
_CHARACTER = r"[\x00-\x09\x0B\x0C\x0E-!#-\[\]-\x{D7FF}\x{E000}-\x{10FFFF}]"
# The escapes that JSON has too, less the halves of surrogate pairs.
_ESCAPE = r'\\(?:["\\tbnrf]|u(?:[0-9A-CEFa-cef][0-9A-Fa-f]|[Dd][0-7])[0-9A-Fa-f]{2})'
_TEXT = f"(?:{_CHARACTER}|{_ESCAPE})*"
_LITERAL = rf'"{_TEXT}"(?:@[a-z]{{2,8}}(?:-[a-z0-9]{{1,8}})*|\^\^{_IRI})?'
_GRAPH = rf"<https?://[a-z0-9.-]+/(?:[{_NAME}?#]|%[0-9A-F]{{2}})*>"
_NORMAL_LINE = rf"^{_IRI} {_IRI} (?:{_IRI}|{_LITERAL})(?: {_GRAPH})? \.\r?\n$"
NORMAL_IRI = f"^{_IRI}$"  # in angle brackets
_NO_STATEMENT = r"^[ \t\r]*[#\n]"

_normalised = lru_cache(maxsize=4096)(normalise_iri)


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
    """The triples of whole lines, the last one ending in a newline. Unusual lines come after the others."""
    data = np.frombuffer(block, np.uint8)
    newlines, spaces, quotes = _positions(data, '\n "')
    bounds = np.concatenate([[0], newlines + 1])
    starts, ends = bounds[:-1], bounds[1:]
    lines = _between(data, bounds)
    normal = matching(lines, _NORMAL_LINE)
    table = _cut_normal_lines(data, spaces, quotes, starts[normal], ends[normal])
    if b"\\" in block:
        table = table.set_column(2, TRIPLES.field("object"), _unescaped(table["object"].combine_chunks()))

    tally, rows = Tally(lines=len(starts)), []
    unusual = np.flatnonzero(~normal)
    for index in unusual[~matching(lines.take(unusual), _NO_STATEMENT)].tolist():
        rows += _parse_line(block[starts[index] : ends[index]], index + 1, tally, lenient)
    table = pa.concat_tables([table, triples_table(rows)]) if rows else table
    tally.kept = len(table)
    return table, tally


def parse_converted(block: bytes) -> tuple[pa.Table, Tally]:
    """Like `parse_block`, for lines that were converted from another syntax and so stand in no file."""
    table, tally = parse_block(block, lenient=True)
    # The parser names blank nodes at random, so an example would differ from run to run.
    tally.examples.pop(BLANK_NODE, None)
    return table, tally


def matching(lines: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(lines, pattern).to_numpy(zero_copy_only=False)


def _positions(data: np.ndarray, characters: str) -> list[np.ndarray]:
    """Where each character stands. All have low codes, so one pass over the data finds them."""
    low = np.flatnonzero(data <= ord(max(characters)))
    found = data[low]
    return [low.compress(found == ord(character)) for character in characters]


def _between(data: np.ndarray, bounds: np.ndarray) -> pa.Array:
    """The strings from each bound to the next, without a copy."""
    offsets = pa.py_buffer(bounds.astype(np.int32))
    return pa.Array.from_buffers(pa.string(), len(bounds) - 1, [None, offsets, pa.py_buffer(data)])


def _cut(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    spans_and_gaps = _between(data, np.column_stack([starts, ends]).ravel())
    return spans_and_gaps.take(np.arange(0, len(spans_and_gaps), 2))


def _cut_normal_lines(
    data: np.ndarray, spaces: np.ndarray, quotes: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> pa.Table:
    if not len(starts):
        return TRIPLES.empty_table()
    first = np.searchsorted(spaces, starts)
    after_subject, after_predicate, after_iri = (spaces[first + term] for term in range(3))
    object_starts, object_ends = after_predicate + len(" <"), after_iri - len(">")
    literal = data[after_predicate + 1] == ord('"')
    languages = pa.nulls(len(starts), pa.string())
    if literal.any():
        # No IRI holds a quote, so a line's last quote closes its literal.
        object_ends[literal] = quotes[np.searchsorted(quotes, ends[literal]) - 1]
        tagged = data[object_ends + 1] == ord("@")
        if tagged.any():
            tag_starts = object_ends[tagged] + len('"@')
            tags = _cut(data, tag_starts, spaces[np.searchsorted(spaces, tag_starts)])
            languages = tags.take(pa.array(np.cumsum(tagged) - 1, mask=~tagged))
    objects = _cut(data, object_starts, object_ends)
    subjects = _cut(data, starts + len("<"), after_subject - len(">"))
    predicates = _cut(data, after_subject + len(" <"), after_predicate - len(">"))
    return pa.table([subjects, predicates, objects, literal, languages], schema=TRIPLES)


def _unescaped(texts: pa.Array) -> pa.Array:
    escaped = pc.match_substring(texts, "\\")
    if not escaped.true_count:
        return texts
    as_json = '["' + '","'.join(texts.filter(escaped).to_pylist()) + '"]'
    return pc.replace_with_mask(texts, escaped, pa.array(json.loads(as_json, strict=False)))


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
        start = _normalised(subject.value), _normalised(predicate.value)
        if isinstance(value, ox.Literal):
            rows.append((*start, value.value, True, value.language))
        else:
            rows.append((*start, _normalised(value.value), False, None))
    return rows


def _excerpt(line: bytes) -> str:
    return line[:200].decode(errors="replace").strip()
