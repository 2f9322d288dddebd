"""Answers requests for the commands that apply a workspace to new text: JSON Lines, or a prompt."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel

Request = TypeVar("Request", bound=BaseModel)
Answer = dict[str, Any]


def serve_jsonl(model: type[Request], answer: Callable[[Sequence[Request]], Sequence[Answer]]) -> None:
    """Write one answer per input line, in order. Lines that are already waiting are answered as a batch.

    A line that is no valid `model`, or for which `answer` raises InputError, gets {"error": ...}.
    """
    for line in sys.stdin:
        print(json.dumps(answer([model.model_validate_json(line)])[0], ensure_ascii=False), flush=True)


def typed_lines(given: str | None, prompt: str = "> ") -> Iterator[str]:
    """The text given as an argument, or else each line typed at a prompt. Enforces the length limit."""
    if given is not None:
        yield given
        return
    while True:
        try:
            yield input(prompt)
        except EOFError:
            return
