"""OpenAI's messages and ShareGPT's conversations: lists of turns under keys of their own."""

from collections.abc import Callable
from typing import Any

from corpus.formats.conversation import mostly
from corpus.formats.turn_lists import has_turn_objects, read_turn_lists
from dialoom.core.formats import Format
from dialoom.core.records import Records


def _turns_with(key: str, *turn_keys: str) -> Callable[[Records], bool]:
    def has_them(record: Any) -> bool:
        turns = record.get(key) if isinstance(record, dict) else None
        return isinstance(turns, list) and any(
            isinstance(turn, dict) and turn.keys() >= set(turn_keys) for turn in turns
        )

    return lambda records: mostly(records, has_them) and has_turn_objects(records)


OPENAI = Format(
    "openai",
    "messages with role and content",
    _turns_with("messages", "role", "content"),
    read_turn_lists,
    wins_over=("turns",),
)
SHAREGPT = Format(
    "sharegpt",
    "conversations with from and value",
    _turns_with("conversations", "from", "value"),
    read_turn_lists,
    wins_over=("turns", "openai"),
)
