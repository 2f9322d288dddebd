"""Dialogs as the KBRD models read them: one speaker's consecutive messages form a turn, with its mentions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from dialoom.core.requests import BaseRequest, parse_request

if TYPE_CHECKING:
    from kg.linking.linker import Linker
    from kg.linking.linker import Mention as LinkedMention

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
    source: str = "linker"
    """Who found it: the corpus (mark, annotation), a user (correction) or the linker."""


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
    annotated: bool = True
    """The corpus says which items it names, so the linker's guesses are context but no targets."""
    disliked: frozenset[str] = frozenset()
    """The items that the corpus says the seeker did not like."""

    def targets(self, turn: Turn) -> dict[str, str]:
        """The turn's distinct items, in order, as training and evaluation count them, each with its source."""
        targets: dict[str, str] = {}
        for mention in turn.mentions:
            source = "mark" if mention.marked else mention.source
            if mention.item_id and not (self.annotated and source == "linker"):
                targets.setdefault(mention.item_id, source)
        return targets


def further_turns(contexts: Iterable[Sequence[Turn]]) -> Iterator[tuple[int, Sequence[Turn]]]:
    """For each context, how many turns are the whole context before it, and the turns after those.

    So the contexts of one dialog, in order, cost no more than the dialog.
    """
    before: Sequence[Turn] = ()
    for context in contexts:
        shared = len(before) if context[: len(before)] == before else 0
        yield shared, context[shared:]
        before = context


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


def link_turns(linker: Linker, conversations: Sequence[Sequence[Message]]) -> list[list[Turn]]:
    """Link and merge conversations that are in no release."""
    linked = linker.link_dialogs([[message.text for message in messages] for messages in conversations])
    return [
        merge_turns(map(_as_turn, *pair, strict=True)) for pair in zip(conversations, linked, strict=True)
    ]


def _as_turn(message: Message, found: Iterable[LinkedMention]) -> Turn:
    mentions = tuple(Mention(m.start, m.end, m.iri, m.item_id, m.marked, m.source) for m in found)
    return Turn(message.role, message.text, mentions)


def read_table(path: Path, *columns: str) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(list(columns)).select(columns)


def read_rows(path: Path, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in read_table(path, *columns).columns), strict=True)


def read_dialogs(release: Path) -> list[Dialog]:
    """Every dialog of a knowledge release, oldest first."""
    mentions = _read_mentions(release / "mentions.parquet")
    naming, annotated = set(), set()
    for (dialog_id, _), found in mentions.items():
        sources = {mention.source for mention in found if mention.item_id}
        if sources:
            naming.add(dialog_id)
        if sources & {"mark", "annotation"}:
            annotated.add(dialog_id)
    # In an annotated corpus, a dialog without annotations names no item.
    all_annotated = 2 * len(annotated) > len(naming)
    disliked = defaultdict(set)
    for dialog_id, item, liked in read_rows(release / "opinions.parquet", "dialog_id", "item_id", "liked"):
        if liked is False:
            disliked[dialog_id].add(item)

    dialogs = []
    rows = read_rows(release / "messages.parquet", "dialog_id", "split", "position", "role", "text")
    for (dialog_id, split), messages in groupby(rows, lambda row: row[:2]):
        turns = merge_turns(
            Turn(role, text, tuple(mentions.get((dialog_id, position), ())))
            for _, _, position, role, text in messages
        )
        is_annotated = all_annotated or dialog_id in annotated
        dialogs.append(Dialog(dialog_id, split, turns, is_annotated, frozenset(disliked.get(dialog_id, ()))))
    return dialogs


def _read_mentions(path: Path) -> dict[tuple[str, int], list[Mention]]:
    """By dialog and position. A release of format 1 has no sources."""
    columns = [name for name in Mention._fields if name in pq.read_schema(path).names]
    mentions = defaultdict(list)
    for dialog_id, position, *fields in read_rows(path, "dialog_id", "position", *columns):
        mention = Mention(*fields)
        mentions[dialog_id, position].append(mention._replace(source="mark") if mention.marked else mention)
    return mentions
