"""Dialogs as the KBRD models read them: one speaker's consecutive messages form a turn, with its mentions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pyarrow.parquet as pq
from pydantic import Field

from dialoom.core.requests import BaseRequest, parse_request

if TYPE_CHECKING:
    from kg.linking.linker import Linker

Role = Literal["seeker", "recommender"]

MAX_MESSAGES = 1_000


class Message(BaseRequest, frozen=True):
    role: Role
    text: str


class TurnsRequest(BaseRequest, frozen=True):
    """A conversation so far, oldest message first."""

    turns: list[Message] = Field(max_length=MAX_MESSAGES)


type Conversation = str | Sequence[Message | Mapping[str, str]]
"""What the seeker says, or messages with a role and a text, oldest first."""


def as_messages(conversation: Conversation) -> list[Message]:
    if isinstance(conversation, str):
        return [Message(role="seeker", text=conversation)]
    return parse_request(TurnsRequest, {"turns": conversation}).turns


class Mention(NamedTuple):
    """A span of a turn's text. `marked` says that it was written as `@id`."""

    start: int
    end: int
    iri: str | None
    item_id: str | None
    marked: bool


class Turn(NamedTuple):
    role: Role
    text: str
    mentions: tuple[Mention, ...] = ()

    def text_with(self, titles: Mapping[str, str]) -> str:
        """The text with a title in place of each `@id`."""
        text = self.text
        for mention in reversed(self.mentions):
            if mention.marked and mention.item_id and mention.item_id in titles:
                text = text[: mention.start] + titles[mention.item_id] + text[mention.end :]
        return text


class Dialog(NamedTuple):
    dialog_id: str
    split: str
    turns: list[Turn]
    marks_items: bool = True
    """The corpus writes its items as `@id`, so a title in plain text is context but no target."""

    def targets(self, turn: Turn) -> list[str]:
        """The turn's distinct items, in order, as training and evaluation count them."""
        mentions = (mention for mention in turn.mentions if mention.marked or not self.marks_items)
        return list(dict.fromkeys(mention.item_id for mention in mentions if mention.item_id))


def merge_turns(messages: Iterable[Turn]) -> list[Turn]:
    """Join each speaker's consecutive messages with line breaks, and move their mentions along."""
    turns = []
    for role, run in groupby(messages, lambda message: message.role):
        texts: list[str] = []
        mentions: list[Mention] = []
        offset = 0
        for message in run:
            texts.append(message.text)
            mentions += [Mention(m.start + offset, m.end + offset, *m[2:]) for m in message.mentions]
            offset += len(message.text) + 1
        turns.append(Turn(role, "\n".join(texts), tuple(mentions)))
    return turns


def link_turns(linker: Linker, messages: Sequence[Message]) -> list[Turn]:
    """Link and merge a conversation that is in no release."""
    linked = linker.link_dialog([message.text for message in messages])
    return merge_turns(
        Turn(
            message.role,
            message.text,
            tuple(Mention(m.start, m.end, m.iri, m.item_id, m.marked) for m in found),
        )
        for message, found in zip(messages, linked, strict=True)
    )


def read_rows(path: Path, *columns: str) -> Iterator[tuple[Any, ...]]:
    table = pq.read_table(path, columns=list(columns))
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def read_dialogs(release: Path) -> list[Dialog]:
    """Every dialog of a knowledge release, oldest first."""
    mentions = defaultdict(list)
    for dialog_id, position, *fields in read_rows(
        release / "mentions.parquet", "dialog_id", "position", *Mention._fields
    ):
        mentions[dialog_id, position].append(Mention(*fields))
    marked = [mention.marked for found in mentions.values() for mention in found if mention.item_id]
    marks_items = 2 * sum(marked) > len(marked)
    rows = read_rows(release / "messages.parquet", "dialog_id", "split", "position", "role", "text")
    return [
        Dialog(
            dialog_id,
            split,
            merge_turns(
                Turn(role, text, tuple(mentions.get((dialog_id, position), ())))
                for _, _, position, role, text in messages
            ),
            marks_items,
        )
        for (dialog_id, split), messages in groupby(rows, lambda row: row[:2])
    ]
