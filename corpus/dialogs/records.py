"""Reads a user's files as recommendation dialogs: with ids, splits, and a seeker and a recommender."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from corpus.dialogs.catalogue import CATALOGUE_FORMAT
from corpus.formats.conversation import (
    NO_EXTRAS,
    SPLIT_NAMES,
    SYSTEM_ROLES,
    UNSPOKEN_ROLES,
    Annotation,
    Conversation,
    Extras,
    clean_text,
    role_of,
)
from corpus.formats.sources import FORMATS, find_sources
from dialoom.core.errors import InputError
from dialoom.core.formats import SKIP, Format, Recogniser, Source
from dialoom.core.records import FileSettings, Records
from dialoom.core.tables import SPLITS


class DialogSettings(BaseModel, extra="forbid", frozen=True):
    urls: dict[str, str | None] = Field(
        default={}, description="Files to download, each with its SHA-256 or null."
    )
    files: dict[str, FileSettings] = Field(
        default={},
        description="For a file's name or a pattern: its format, columns, encoding, separator or quotes.",
    )
    roles: dict[str | int, Literal["seeker", "recommender", "tool"]] = Field(
        default={}, description="What the files' own names for speakers mean. A tool's messages are left out."
    )
    max_malformed_share: float = Field(
        default=0.05, ge=0, le=1, description="Refuse a file with a larger share of unreadable lines."
    )
    valid_share: float = Field(
        default=0.1,
        ge=0,
        le=0.4,
        description="Share of the latest training dialogs to validate on, if none are given.",
    )
    test_share: float = Field(
        default=0.1,
        ge=0,
        le=0.4,
        description="Share of the latest training dialogs to test on, if none are given.",
    )


MAX_MESSAGE_CHARS = 100_000
MAX_ROLES_SHOWN = 5
SEEKERS = ("seeker", "user", "usr", "customer", "client", "visitor", "end-user", "human", "用户")
RECOMMENDERS = (
    "recommender",
    "assistant",
    "agent",
    "staff",
    "bot",
    "gpt",
    "chatgpt",
    "model",
    "ai",
    "sys",
    "客服",
    "助手",
)
ROLES = dict.fromkeys(SEEKERS, "seeker") | dict.fromkeys(RECOMMENDERS, "recommender")
ROLES |= {role: role for role in UNSPOKEN_ROLES}
# Beside dialogs, such a file is as likely a catalogue without its header, or somebody's notes.
_ONLY_IF_NAMED = ("two-columns", "blank-lines")
# UniCRS keeps its graph in the same folder as its dialogs.
_GRAPH_FILES = dict.fromkeys(
    ("*2id.json", "*_ids.json", "*subkg.json", "*.nt", "*.ttl"), FileSettings(format=SKIP)
)


class Mention(NamedTuple):
    """An annotation, with the words of its span if it has one, and about where they stand in the clean text."""

    position: int
    item: str
    words: str = ""
    near: int = 0


@dataclass
class Dialog:
    dialog_id: str
    split: str
    messages: list[tuple[str, str]]  # role, text
    extras: Extras = NO_EXTRAS
    has_own_id: bool = True
    source: str = ""
    place: str = ""
    mentions: list[Mention] = field(default_factory=list)


def find_dialog_sources(
    paths: Sequence[Path], settings: DialogSettings
) -> tuple[list[Source[Any]], list[Source[Any]]]:
    """The sources of dialogs, and those of the catalogue."""
    formats: list[Format[Any]] = [
        replace(format, fits=lambda records: False) if format.name in _ONLY_IF_NAMED else format
        for format in FORMATS
    ]
    recogniser = Recogniser(
        [*formats, CATALOGUE_FORMAT],
        "import_dialogs",
        "messages",
        settings.files | {name: skip for name, skip in _GRAPH_FILES.items() if name not in settings.files},
        settings.max_malformed_share,
        refuses_empty=True,
    )
    sources = find_sources(paths, recogniser)
    dialogs = [source for source in sources if source.format is not CATALOGUE_FORMAT]
    if not dialogs:
        named = ", ".join(map(str, paths))
        raise InputError(f"{named}: found no dialogs. Add ReDial's zip, or a .jsonl or .csv file of dialogs.")
    return dialogs, [source for source in sources if source.format is CATALOGUE_FORMAT]


def read_dialogs(
    source: Source[Conversation], settings: DialogSettings, default_split: str = "train"
) -> Iterator[Dialog]:
    """A dialog that names no split takes its sheet's or list's, or else the default."""
    records = source.records
    roles = ROLES | {role_of(name): role for name, role in settings.roles.items()}
    for number, conversation in enumerate(_joined(source.read()), 1):
        place = records.where(conversation.place)
        split = _parse_split(conversation.split, place) or _split_in(records.section(conversation.place))
        yield Dialog(
            conversation.dialog_id or f"{records.name}:{number}",
            split or default_split,
            _messages(conversation, roles, records),
            conversation.extras,
            bool(conversation.dialog_id),
            str(records),
            place,
            [_mention(annotation, conversation, place) for annotation in conversation.extras.annotations],
        )


def read_distinct(
    sources: Sequence[Source[Conversation]], settings: DialogSettings
) -> tuple[list[Dialog], list[Dialog]]:
    """The dialogs, and their repeats. An id that an earlier file used for another dialog gets its file's name."""
    dialogs: dict[str, Dialog] = {}
    repeats = []
    for source, split in zip(sources, _file_splits(sources), strict=True):
        own_ids: set[str] = set()
        for dialog in _hear_system(list(read_dialogs(source, settings, split))):
            while (
                dialog.dialog_id not in own_ids
                and dialogs.get(dialog.dialog_id, dialog).messages != dialog.messages
            ):
                dialog.dialog_id = f"{source.records.name}:{dialog.dialog_id}"
            first = dialogs.setdefault(dialog.dialog_id, dialog)
            if first.messages != dialog.messages:
                raise InputError(
                    f"{dialog.place}: the id {dialog.dialog_id} is taken by {first.place}. Change one."
                )
            if first is dialog:
                own_ids.add(dialog.dialog_id)
            else:
                first.split = max(first.split, dialog.split, key=SPLITS.index)
                repeats.append(dialog)
    return list(dialogs.values()), repeats


def _joined(conversations: Iterator[Conversation]) -> Iterator[Conversation]:
    """Rows of pairs with one id are one dialog."""
    begun: dict[str, tuple[Conversation, list[str]]] = {}
    for conversation in conversations:
        if conversation.is_part:
            _, texts = begun.setdefault(conversation.dialog_id, (conversation, []))
            texts += conversation.texts[1:] if texts[-1:] == [conversation.texts[0]] else conversation.texts
        else:
            yield conversation
    yield from (replace(first, texts=texts) for first, texts in begun.values())


def _messages(
    conversation: Conversation, roles: Mapping[str, str], records: Records
) -> list[tuple[str, str]]:
    speakers = conversation.roles or ("seeker", "recommender") * len(conversation.texts)
    messages: list[tuple[str, str]] = []
    for speaker, text in zip(speakers, conversation.texts, strict=False):
        if speaker in roles and (len(text) <= MAX_MESSAGE_CHARS or speaker in UNSPOKEN_ROLES):
            messages.append((roles[speaker], clean_text(text[:MAX_MESSAGE_CHARS])))
            continue
        place = records.where(
            conversation.places[len(messages)] if conversation.places else conversation.place
        )
        if speaker in roles:
            raise InputError(
                f"{place}: a message is over {MAX_MESSAGE_CHARS:,} characters. Split or remove it."
            )
        unknown = [name for name in dict.fromkeys(speakers) if name not in roles][:MAX_ROLES_SHOWN]
        setting = ", ".join(f"{name!r:.40}: ITS_ROLE" for name in unknown)
        raise InputError(
            f"{place}: the role {speaker!r:.40} is unknown. In params.yaml, under import_dialogs, write "
            f"`roles: {{{setting}}}`. A role is seeker (who asks), recommender, or tool to leave it out. "
            "If these are people's names, give the column of their roles under `files`, as `columns: {role: ITS_NAME}`."
        )
    return messages


def _mention(annotation: Annotation, conversation: Conversation, place: str) -> Mention:
    turn, item, start, end = annotation
    if start is None or end is None:
        return Mention(turn, item)
    text = conversation.texts[turn]
    if not 0 <= start <= end <= len(text):
        raise InputError(
            f"{place}: the span {start} to {end} is outside message {turn + 1}. "
            "Count characters from 0, or leave it out."
        )
    return Mention(turn, item, clean_text(text[start:end]), len(clean_text(text[:start])))


def _hear_system(dialogs: list[Dialog]) -> list[Dialog]:
    """Research corpora call the recommender `system`. It is that only in a file where nobody else answers.

    What it says before the seeker has spoken can't be told from a prompt, and stays one.
    """
    if any(role == "recommender" for dialog in dialogs for role, _ in dialog.messages):
        return dialogs
    for dialog in dialogs:
        asked = False
        for position, (role, text) in enumerate(dialog.messages):
            asked |= role == "seeker"
            if asked and role in SYSTEM_ROLES:
                dialog.messages[position] = "recommender", text
    return dialogs


def _parse_split(value: object, place: str) -> str:
    name = str(value or "").strip().lower()
    if name and name not in SPLIT_NAMES:
        raise InputError(f"{place}: the split {value!r:.40} is unknown. Write train, valid or test.")
    return SPLIT_NAMES.get(name, "")


def _split_in(name: str) -> str:
    named = {SPLIT_NAMES[word] for word in re.findall(r"[a-z]+", name.lower()) if word in SPLIT_NAMES}
    return named.pop() if len(named) == 1 else ""


def _file_splits(sources: Sequence[Source[Conversation]]) -> list[str]:
    """The split in each file's name, or else its folder's. Names that put every file in one split say nothing."""
    files = [source.records.file for source in sources]
    paths = (PurePosixPath(file.member) if file.member else file.path.absolute() for file in files)
    folders = [SPLIT_NAMES.get(path.parent.name.lower()) for path in paths]
    if "train" not in folders:  # a folder called test may be anybody's scratch folder
        folders = [None] * len(files)
    splits = [_split_in(file.name) or folder or "train" for file, folder in zip(files, folders, strict=True)]
    return splits if len(set(splits)) > 1 else ["train"] * len(files)
