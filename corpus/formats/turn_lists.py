"""A dialog a record, as a list of turns: our own layout, and LCCC's."""

from collections.abc import Iterator
from typing import Any

from corpus.formats.conversation import (
    DIALOG_ID_NAMES,
    NO_EXTRAS,
    UNSPOKEN_ROLES,
    Conversation,
    Extras,
    annotations_of,
    mostly,
    role_of,
    spoken_part,
    text_of,
)
from dialoom.core.errors import InputError
from dialoom.core.formats import Format
from dialoom.core.records import FieldReader, Records, TableRecords, parse_id

DIALOG = {
    "id": ("dialog_id", *DIALOG_ID_NAMES),
    "turns": ("messages", "dialog", "dialogue", "conversation", "conversations", "utterances"),
    "split": (),
    "liked": (),
    "disliked": (),
}
TURN = {
    "role": ("speaker", "from", "sender", "author"),
    "text": ("content", "utterance", "value", "message", "parts"),
    "items": ("item_ids",),
    "dialog_id": DIALOG_ID_NAMES,
}
_ABSENT = object()


class TurnListReader:
    def __init__(self, records: Records) -> None:
        self.records = records
        self.dialog_fields, self.turn_fields = FieldReader(records, DIALOG), FieldReader(records, TURN)

    def fields(self, record: Any) -> dict[str, Any]:
        return self.dialog_fields(record) if isinstance(record, dict) else {"turns": record}

    def has_objects(self, record: Any) -> bool:
        """Whether the turns are objects with a text, all of one dialog. In a bare list they also need roles."""
        turns = self.fields(record).get("turns")
        if not isinstance(turns, list):
            return False
        objects = [turn for turn in turns[:200] if isinstance(turn, dict)]
        needed = {"text"} if isinstance(record, dict) else {"text", "role"}
        # One turn of each set of keys tells their names.
        kinds = list(map(self.turn_fields, {tuple(turn): turn for turn in objects}.values()))
        numbered = objects if any("dialog_id" in kind for kind in kinds) else []
        dialog_ids = {str(self.turn_fields(turn).get("dialog_id")) for turn in numbered}
        return any(kind.keys() >= needed for kind in kinds) and len(dialog_ids) <= 1

    def has_texts(self, record: Any) -> bool:
        turns = self.fields(record).get("turns")
        return (
            isinstance(turns, list)
            and bool(turns)
            and all(type(turn) is not dict and text_of(turn) is not None for turn in turns)
        )

    def read(self) -> Iterator[tuple[Conversation, Any]]:
        """Each whole dialog, with the record that it was read from."""
        for place, record in self.records.values():
            if conversation := self._conversation(place, record):
                yield conversation, record

    def _conversation(self, place: int, record: Any) -> Conversation | None:
        """None for a damaged record, which is noted."""
        fields = self.fields(record)
        turns = fields.get("turns")
        if not isinstance(turns, list):
            self.records.skip(place, "expected a list of turns")
            return None
        conversation = Conversation(place, turns)
        if not all(type(turn) is str for turn in turns) and not self._read_turns(conversation, turns):
            self.records.skip(place, "a turn has no text")
            return None
        if len(fields) > 1:
            self._read_fields(conversation, fields)
        return conversation

    def _read_turns(self, conversation: Conversation, turns: list[Any]) -> bool:
        texts, roles, annotations = [], [], []
        for number, turn in enumerate(turns):
            turn, fields = (turn, self.turn_fields(turn)) if isinstance(turn, dict) else ({}, {"text": turn})
            role, text = role_of(fields.get("role") or _type_as_role(turn)), fields.get("text", _ABSENT)
            if not text or type(text) is not str:
                only_calls = (turn.get("tool_calls") or turn.get("function_call")) and not fields.get("text")
                role = "tool_call" if only_calls else role
                text = "" if role in UNSPOKEN_ROLES else text_of(text)
                if text is None:
                    return False
            # Spans count in the text as written.
            texts.append(text if fields.get("items") else spoken_part(text))
            roles.append("reasoning" if turn.get("channel") == "analysis" else role)
            if "items" in fields:
                annotations += annotations_of(number, fields["items"])
        conversation.texts, conversation.roles = texts, roles if any(roles) else ()
        conversation.extras = Extras(annotations=annotations) if annotations else NO_EXTRAS
        return True

    def _read_fields(self, conversation: Conversation, fields: dict[str, Any]) -> None:
        where = self.records.where(conversation.place)
        if fields.get("id") not in (None, ""):
            conversation.dialog_id = parse_id(fields["id"], where, "dialog id")
        conversation.split = fields.get("split")
        liked: dict[str, bool] = {}
        for key in ("liked", "disliked"):
            item_ids = fields.get(key) or []
            if not isinstance(item_ids, list):
                raise InputError(f'{where}: "{key}" is no list. Write a list of item ids, such as ["12"].')
            liked |= {parse_id(item_id, where, "item id"): key == "liked" for item_id in item_ids}
        if liked:
            conversation.extras = Extras(liked, annotations=conversation.extras.annotations)


def _type_as_role(turn: dict[str, Any]) -> str:
    """LangChain's messages, and the tool traffic of OpenAI's Responses, have a type in place of a role."""
    kind = str(turn.get("type"))
    return kind if kind in UNSPOKEN_ROLES or kind in ("human", "ai") else ""


def read_turn_lists(records: Records) -> Iterator[Conversation]:
    return (conversation for conversation, _ in TurnListReader(records).read())


def has_turn_objects(records: Records) -> bool:
    return not isinstance(records, TableRecords) and mostly(records, TurnListReader(records).has_objects)


def has_turn_texts(records: Records) -> bool:
    return not isinstance(records, TableRecords) and mostly(records, TurnListReader(records).has_texts)


TURNS = Format(
    "turns",
    "a list of objects with role and text in each record",
    has_turn_objects,
    read_turn_lists,
    wins_over=("catalogue", "lists"),
    needs={"turns": DIALOG["turns"], "role": (), "text": ()},
)
LISTS = Format(
    "lists", "a list of texts in each record", has_turn_texts, read_turn_lists, wins_over=("catalogue",)
)
