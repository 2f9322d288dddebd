"""Answers requests for the commands that apply a workspace to new text: JSON Lines, or a prompt."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from io import BufferedIOBase
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from dialoom.core.errors import InputError

MAX_LINE_BYTES = 2**20
MAX_TEXT_CHARACTERS = 10_000

Request = TypeVar("Request", bound=BaseModel)
Answer = dict[str, Any]


def serve_jsonl[Request: BaseModel](
    model: type[Request], answer: Callable[[Sequence[Request]], Sequence[Answer]]
) -> None:
    """Write one answer per input line, in order. Lines that are already waiting are answered as a batch.

    A line that is no valid `model`, or for which `answer` raises InputError, gets {"error": ...}.
    """
    count = 0
    for lines in _waiting_lines(cast(BufferedIOBase, sys.stdin.buffer)):
        parsed = {number: _parse(model, line) for number, line in enumerate(lines, count + 1) if line.strip()}
        count += len(lines)
        answers = iter(
            _answer_each(answer, [request for request in parsed.values() if isinstance(request, model)])
        )
        for number, request in parsed.items():
            result = request if isinstance(request, str) else next(answers)
            shown = (
                {"error": f"standard input, line {number}: {result}"} if isinstance(result, str) else result
            )
            sys.stdout.buffer.write(json.dumps(shown, ensure_ascii=False).encode() + b"\n")
        sys.stdout.buffer.flush()


def typed_lines(given: str | None, prompt: str = "> ") -> Iterator[str]:
    """The text given as an argument, or else each line typed at a prompt. Enforces the length limit."""
    for line in _prompted(prompt) if given is None else [given]:
        if cause := _unfit(line):
            raise InputError(cause)
        yield line


def _prompted(prompt: str) -> Iterator[str]:
    try:
        while True:
            if (line := input(prompt if sys.stdin.isatty() else "")).strip():
                yield line
    except EOFError:
        return


def _waiting_lines(stream: BufferedIOBase) -> Iterator[list[bytes]]:
    """Whole lines, as they arrive. An endless line is cut just past the limit, so it takes no memory."""
    rest = b""
    while chunk := stream.read1(MAX_LINE_BYTES):
        *lines, rest = (rest + chunk).split(b"\n")
        rest = rest[: MAX_LINE_BYTES + 1]
        yield lines
    yield [rest]


def _parse[Request: BaseModel](model: type[Request], line: bytes) -> Request | str:
    """The request, or the reason why the line is none."""
    if len(line) > MAX_LINE_BYTES:
        return f"longer than the limit of {MAX_LINE_BYTES:,} bytes."
    try:
        request = model.model_validate_json(line.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
    return (len(line) > MAX_TEXT_CHARACTERS and _unfit(request.model_dump())) or request


def _unfit(value: Any) -> str | None:
    if isinstance(value, dict | list | tuple):
        return next(filter(None, map(_unfit, value.values() if isinstance(value, dict) else value)), None)
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        return f"a text of {len(value):,} characters is past the limit of {MAX_TEXT_CHARACTERS:,}. Split it."
    if isinstance(value, str) and any("\ud800" <= character <= "\udfff" for character in value):
        return "the text is not UTF-8. Set the terminal to UTF-8."
    return None


def _answer_each[Request: BaseModel](
    answer: Callable[[Sequence[Request]], Sequence[Answer]], requests: list[Request]
) -> list[Answer | str]:
    """Answers, with a reason in place of each refused request. Halving finds the one that spoils a batch."""
    try:
        return list(answer(requests)) if requests else []
    except InputError as error:
        if len(requests) == 1:
            return [str(error)]
        half = len(requests) // 2
        return _answer_each(answer, requests[:half]) + _answer_each(answer, requests[half:])
