"""JSON Lines, and JSON documents of any size: a list of records, or an object of such lists."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import ijson
import orjson

from corpus.pairs.records import RawPair, malformed, record_pairs
from dialoom.core.errors import InputError
from dialoom.core.files import MAX_LINE_CHARS, InputFile

MAX_NESTING = 32
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F]\w\w))")


def is_record(line: str) -> bool:
    """Whether a line holds one whole record, as in JSON Lines, and not a document or the start of one."""
    try:
        record = orjson.loads(_without_half_emoji(line))
    except orjson.JSONDecodeError:
        return False
    if isinstance(record, list):
        return bool(record) and all(isinstance(turn, str) for turn in record)
    return next(record_pairs(0, record))[1] is not None


def read_json_lines(file: InputFile) -> Iterator[RawPair]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield from record_pairs(number, orjson.loads(_without_half_emoji(line)))
            except orjson.JSONDecodeError:
                yield malformed(number)


def read_json_document(file: InputFile) -> Iterator[RawPair]:
    number = 0
    with file.open_text() as text:
        source = _RecordSource(text)
        try:
            events = ijson.basic_parse(source, use_float=True, multiple_values=True, buf_size=500_000)
            for number, record in enumerate(_records(events), 1):
                source.chars_in_record = 0
                yield from record_pairs(number, record)
        except (ijson.JSONError, OverflowError) as error:
            cause = str(error).splitlines()[0].rstrip(". ")
            raise InputError(
                f"{file}, record {number + 1}: {cause}. Fix the JSON, or get a whole copy."
            ) from None


def _without_half_emoji(json: str) -> str:
    """Sites that cut a text to length leave half a surrogate pair behind, which the parsers refuse."""
    return _ESCAPE.sub(lambda escape: "" if escape["half"] else escape[0], json)


def _records(events: Iterator[tuple[str, Any]]) -> Iterator[Any]:
    """The items of the outermost lists. Only one item at a time is held in memory."""
    for event, _ in events:
        if event == "start_array":
            yield from _items(events, 1)


def _items(events: Iterator[tuple[str, Any]], depth: int) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield value if event == "string" else _value(event, value, events, depth)


def _value(event: str, value: Any, events: Iterator[tuple[str, Any]], depth: int) -> Any:
    if depth > MAX_NESTING:
        raise OverflowError(f"nested over {MAX_NESTING} deep")
    if event == "start_array":
        return list(_items(events, depth + 1))
    if event == "start_map":
        value = {}
        while (key := next(events))[0] != "end_map":
            value[key[1]] = _value(*next(events), events, depth + 1)
    return value


class _RecordSource:
    """Feeds the parser UTF-8, whatever the file's encoding, and stops it inside an endless record."""

    def __init__(self, text: IO[str]) -> None:
        self.text = text
        self.chars_in_record = 0

    def read(self, size: int) -> bytes:
        if self.chars_in_record > MAX_LINE_CHARS:
            raise OverflowError(f"over {MAX_LINE_CHARS:,} characters long")
        block = self.text.read(size)
        if block:  # read on to a quote, so that no escape is cut in two
            for character in islice(iter(lambda: self.text.read(1), ""), size):
                block += character
                if character == '"':
                    break
        self.chars_in_record += len(block)
        return _without_half_emoji(block).encode()
