"""JSON and YAML documents of any size, one record at a time: a list of records, or an object of such lists."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import ijson
import orjson

from dialoom.core.errors import InputError
from dialoom.core.files import MAX_LINE_CHARS, InputFile

MAX_NESTING = 32

Events = Iterator[tuple[str, Any]]
Members = Iterator[tuple[str, Any]]  # the key of the record's list, or "", and the record

_SURROGATE_PAIR = r"u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
_ESCAPE = re.compile(rf"\\(?:\\|{_SURROGATE_PAIR}|(?P<half>u[dD][89a-fA-F]\w\w))")
_YAML_EVENTS = {
    "SequenceStartEvent": "start_array",
    "SequenceEndEvent": "end_array",
    "MappingStartEvent": "start_map",
    "MappingEndEvent": "end_map",
    "ScalarEvent": "string",
}


def parse_json(text: str) -> Any:
    """Raises orjson.JSONDecodeError, which is a ValueError."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return orjson.loads(_without_half_emoji(text))


def read_json(file: InputFile) -> Any:
    """A whole JSON document."""
    with file.open_text() as text:
        try:
            return parse_json(text.read())
        except orjson.JSONDecodeError as error:
            raise InputError(
                f"{file}, line {error.lineno}, column {error.colno}: not JSON ({error.msg}). "
                "Fix it, or get a whole copy."
            ) from None


def members_of(document: Any) -> Members:
    """As `json_members`, for a document in memory."""
    if isinstance(document, list):
        yield from (("", record) for record in document)
    elif isinstance(document, dict):
        for key, value in document.items():
            yield from ((inner or key, record) for inner, record in members_of(value) if _is_record(record))


def json_members(file: InputFile) -> Members:
    count = 0
    with file.open_text() as text:
        source = _RecordSource(text)
        try:
            for member in _members(ijson.basic_parse(source, use_float=True, multiple_values=True)):
                source.chars_in_record, count = 0, count + 1
                yield member
        except (ijson.JSONError, OverflowError) as error:
            cause = str(error).splitlines()[0].rstrip(". ")
            raise InputError(
                f"{file}, record {count + 1}: {cause}. Fix the JSON, or get a whole copy."
            ) from None


def yaml_members(file: InputFile) -> Members:
    """Every value is text, so `no` and `007` stay as they were said."""
    import yaml

    def events(text: IO[str]) -> Events:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.AliasEvent):
                yield "alias", event  # a line that begins with *: no text, so its record is damaged
            elif kind := _YAML_EVENTS.get(type(event).__name__):
                yield kind, getattr(event, "value", None)

    with file.open_text() as text:
        try:
            yield from _members(events(text))
        except yaml.MarkedYAMLError as error:
            line = getattr(error.problem_mark, "line", 0) + 1
            raise InputError(f"{file}, line {line}: {error.problem}. Put quotes around the text.") from None
        except (yaml.YAMLError, OverflowError) as error:
            raise InputError(f"{file}: {str(error).splitlines()[0]}. Fix the YAML.") from None


def _is_record(value: Any) -> bool:
    """Beside its lists of records, an object may have lists of names, such as ChatterBot's categories."""
    return isinstance(value, list | dict)


def _members(events: Events) -> Members:
    key = ""
    for event, value in events:
        if event == "start_array":
            yield from ((key, record) for record in _items(events, 1) if not key or _is_record(record))
        elif event in ("map_key", "string"):
            key = value


def _items(events: Events, depth: int) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield value if event == "string" else _value(event, value, events, depth)


def _value(event: str, value: Any, events: Events, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise OverflowError(f"nested over {MAX_NESTING} deep")
    if event == "start_array":
        return list(_items(events, depth + 1))
    if event != "start_map":
        return value
    members = {}
    for event, key in events:
        if event == "end_map":
            break
        name = str(_value(event, key, events, depth + 1))
        members[name] = _value(*next(events), events, depth + 1)
    return members


def _without_half_emoji(json: str) -> str:
    """Sites that cut a text to length leave half a surrogate pair behind, which the parsers refuse."""
    return _ESCAPE.sub(lambda escape: "" if escape["half"] else escape[0], json)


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
