"""What every format of dialogs or pairs is read into: turns as they were written."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dialoom.core.records import Records, TableRecords, cell_text

SPLIT_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("valid", "validation", "val", "dev"), "valid"
)
# The roles in a chatbot's log that nobody speaks: its instructions, and its traffic with tools.
SYSTEM_ROLES = ("system", "系统")
PROMPT_ROLES = (
    *SYSTEM_ROLES,
    "developer",
    "system_prompt",
    "system_message",
    "system_instruction",
    "系统提示",
)
TOOL_ROLES = (
    *(
        gap.join((caller, traffic))
        for caller in ("tool", "function")
        for gap in ("_", "-", " ", "")
        for traffic in ("call", "calls", "use", "response", "result", "results", "output")
    ),
    "tool",
    "tools",
    "function",
    "function_call_output",
    "observation",
    "ipython",
    "reasoning",
    "工具",
)
UNSPOKEN_ROLES = frozenset(PROMPT_ROLES + TOOL_ROLES)
DIALOG_ID_NAMES = ("dialogue_id", "conversation_id", "conv_id", "session_id", "chat_id", "thread_id")

_UNSPOKEN_BLOCK = re.compile(
    r"<(think|thinking|tools|(?:tool|function)_(?:call|response|result)s?)>.*?(?:</\1>|\Z)", re.DOTALL
)
_ENTITY = re.compile(r"&#?\w{1,30};")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Annotation(NamedTuple):
    """An item that the corpus says a turn names, by id or title. A span counts in the text as written."""

    turn: int
    item: str
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Extras:
    """What only some formats know."""

    liked: Mapping[str, bool] = field(default_factory=dict)  # by item id
    titles: Mapping[str, str] = field(default_factory=dict)  # by item id
    annotations: Sequence[Annotation] = ()
    names_titles: bool = False  # whether the annotations are titles, and never ids
    age_rank: int = 0  # larger is later
    profiles: Sequence[Any] = ()  # of each turn's speaker
    given_key: str | None = None
    given_positive: bool | None = None


NO_EXTRAS = Extras()


@dataclass(slots=True)
class Conversation:
    """Without `roles`, two speakers take turns. A `part` is continued by the next one of its `dialog_id`."""

    place: int
    texts: Sequence[str]
    roles: Sequence[str] = ()  # in lower case
    dialog_id: str = ""
    split: object = ""
    places: Sequence[int] = ()  # of each turn, where they differ
    is_part: bool = False
    extras: Extras = NO_EXTRAS


def text_of(value: Any) -> str | None:
    """A turn's text, or None if the value is none. Of content parts, images, thoughts and tool calls are left out."""
    if type(value) is str:
        return value
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], str):  # PersonalDialog wraps each turn in a list
            return value[0]
        if all(isinstance(part, dict) and ("type" in part or "text" in part) for part in value):
            return "\n".join(part["text"] for part in value if _is_text_part(part))
    return cell_text(value) if value is None or type(value) in (int, float) else None


def _is_text_part(part: dict[str, Any]) -> bool:
    return (
        str(part.get("type") or "text").endswith("text")
        and isinstance(part.get("text"), str)
        and not part.get("thought")
    )


def spoken_part(text: str) -> str:
    """Chat templates write a model's thoughts and its tool traffic into ordinary turns, between tags."""
    return _UNSPOKEN_BLOCK.sub("", text) if "</" in text else text


def clean_text(text: str) -> str:
    """HTML entities decoded, and white space as single spaces."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isprintable():
        text = _TERMINAL_COLOUR.sub("", text).replace("\0", " ")
    return " ".join(text.split())


def role_of(value: Any) -> str:
    return (value if type(value) is str else cell_text(value)).strip().lower()


def annotations_of(turn: int, items: Any) -> list[Annotation]:
    """From ids or titles in a list or between bars, or from objects with `item_id`, `start` and `end`."""
    found = []
    for item in items if isinstance(items, list) else cell_text(items).split("|"):
        fields = item if isinstance(item, dict) else {"item_id": item}
        name = cell_text(fields.get("item_id") or fields.get("id") or fields.get("title")).strip()
        span = fields.get("start"), fields.get("end")
        if name:
            found.append(Annotation(turn, name, *(span if all(type(at) is int for at in span) else ())))
    return found


def mostly(records: Records, holds: Callable[[Any], bool]) -> bool:
    """Whether `holds` is true of at least half of the first objects and lists."""
    head = [] if isinstance(records, TableRecords) else records.head
    held = 0
    for seen, (_, value) in enumerate(head, 1):
        held += holds(value)
        if 2 * held >= len(head) or 2 * (seen - held) > len(head):  # the rest can't change the answer
            break
    return 2 * held >= len(head) > 0
