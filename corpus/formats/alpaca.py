"""Alpaca: an instruction, perhaps an input and a history, and the output."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from corpus.formats.conversation import Conversation, text_of
from corpus.formats.pair_rows import PLAIN_NAMES
from dialoom.core.formats import Format
from dialoom.core.records import Records

COLUMNS = {
    "instruction": (),
    "input": ("context",),
    "output": ("response", "answer"),
    "history": (),
    "split": (),
}
REQUIRED = ("instruction", "output")


def _fits(records: Records) -> bool:
    """Beside a column that plainly holds the post, an instruction is a prompt."""
    with_post = {"post": PLAIN_NAMES["post"]} | COLUMNS
    return bool(records.header(COLUMNS, REQUIRED)) and not records.header(with_post, ["post", *REQUIRED])


def _read(records: Records) -> Iterator[Conversation]:
    prompts = _prompts(records)
    for place, row in records.select(COLUMNS, REQUIRED):
        written = [*_history(row.get("history")), row["instruction"], row.get("input"), row["output"]]
        texts = [text for text in map(text_of, written) if text is not None]
        if len(texts) < len(written):
            records.skip(place, "the instruction, input, output or history is no text")
            continue
        *history, instruction, given, output = texts
        post = given if instruction in prompts and given.strip() else f"{instruction}\n{given}".strip()
        yield Conversation(place, [*history, post, output], split=row.get("split"))


def _prompts(records: Records) -> set[str]:
    """One instruction over many inputs says how the bot should behave, and the inputs are what users said."""
    rows = [row for _, row in islice(replace(records, tolerance=1, damage={}).select(COLUMNS, REQUIRED), 50)]
    instructions = {str(row["instruction"]) for row in rows}
    are_prompts = 2 * len(instructions) <= len(rows) and all(row.get("input") for row in rows)
    return instructions if are_prompts else set()


def _history(exchanges: Any) -> list[Any]:
    """The texts of a list of [post, response]. Anything else gives a value that is no text."""
    if not exchanges or exchanges == "[]":
        return []
    if isinstance(exchanges, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in exchanges):
        return [text for pair in exchanges for text in pair]
    return [object()]


ALPACA = replace(
    Format.of_columns("alpaca", COLUMNS, REQUIRED, _read, wins_over=("pairs", "two-columns")), fits=_fits
)
