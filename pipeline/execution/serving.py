"""Answers requests for the commands that apply a workspace to new text: JSON Lines, or a prompt."""

import json
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from io import BufferedIOBase
from typing import Any, cast

from pydantic import BaseModel
from pydantic_core import from_json

from dialoom.core.errors import InputError
from dialoom.core.requests import parse_request

MAX_LINE_BYTES = 2**20
MAX_TEXT_CHARACTERS = 10_000

Answer = dict[str, Any]


def serve_jsonl[Request: BaseModel](
    model: type[Request], answer: Callable[[Sequence[Request]], Sequence[Answer]]
) -> None:
    """Write one answer per input line, in order. Lines that are already waiting are answered as a batch.

    A line that is no valid `model`, or for which `answer` raises InputError, gets {"error": ...}.
    A request's `id` is copied to its answer.
    """
    count = 0
    for lines in _waiting_lines(cast(BufferedIOBase, sys.stdin.buffer)):
        parsed = {
            number: parse_line(model, line) for number, line in enumerate(lines, count + 1) if line.strip()
        }
        count += len(lines)
        valid = [request for _, request in parsed.values() if not isinstance(request, str)]
        answers = iter(answer_each(answer, valid))
        for number, (echoed, request) in parsed.items():
            result = request if isinstance(request, str) else next(answers)
            if isinstance(result, str):
                result = {"error": f"standard input, line {number}: {result}"}
            sys.stdout.buffer.write(json.dumps(echoed | result, ensure_ascii=False).encode() + b"\n")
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


def parse_line[Request: BaseModel](model: type[Request], line: bytes) -> tuple[Answer, Request | str]:
    """The fields to copy to the answer, and the request or the reason why the line is none."""
    if len(line) > MAX_LINE_BYTES:
        return {}, f"longer than the limit of {MAX_LINE_BYTES:,} bytes."
    try:
        fields = from_json(line.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        return {}, f"Invalid JSON: {error}"
    echoed = {"id": fields.pop("id")} if isinstance(fields, dict) and "id" in fields else {}
    try:
        request = parse_request(model, fields)
    except InputError as error:
        return echoed, str(error)
    return echoed, (len(line) > MAX_TEXT_CHARACTERS and _unfit(fields)) or request


def _unfit(value: Any) -> str | None:
    if isinstance(value, dict | list | tuple):
        return next(filter(None, map(_unfit, value.values() if isinstance(value, dict) else value)), None)
    if isinstance(value, str) and len(value) > MAX_TEXT_CHARACTERS:
        return f"a text of {len(value):,} characters is past the limit of {MAX_TEXT_CHARACTERS:,}. Split it."
    if isinstance(value, str) and any("\ud800" <= character <= "\udfff" for character in value):
        return "the text is not UTF-8. Set the terminal to UTF-8."
    return None


def answer_each[Request: BaseModel](
    answer: Callable[[Sequence[Request]], Sequence[Answer]], requests: list[Request]
) -> list[Answer | str]:
    """Answers, with a reason in place of each refused request. Halving finds the one that spoils a batch."""
    try:
        return list(answer(requests)) if requests else []
    except InputError as error:
        if len(requests) == 1:
            return [str(error)]
        half = len(requests) // 2
        return answer_each(answer, requests[:half]) + answer_each(answer, requests[half:])
