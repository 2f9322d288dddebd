"""PersonalDialog: turns in `dialog`, and in `uid` each one's speaker as an index into `profile`."""

from collections.abc import Iterator
from typing import Any

from corpus.formats.conversation import Conversation, Extras, text_of
from corpus.formats.turn_lists import TurnListReader, has_turn_texts
from dialoom.core.formats import Format
from dialoom.core.records import Records


def _fits(records: Records) -> bool:
    keys = {key for _, record in records.head if isinstance(record, dict) for key in record}
    return (keys >= {"uid", "profile"} or "golden_response" in keys) and has_turn_texts(records)


def _read(records: Records) -> Iterator[Conversation]:
    for conversation, record in TurnListReader(records).read():
        if isinstance(record, dict):
            profiles = _profiles(record, len(conversation.texts))
            if "golden_response" in record:
                conversation.texts = [*conversation.texts, text_of(record["golden_response"]) or ""]
                profiles.append(record.get("responder_profile"))
            conversation.extras = Extras(profiles=profiles)
        yield conversation


def _profiles(record: dict[str, Any], turns: int) -> list[Any]:
    uids, profiles = record.get("uid"), record.get("profile")
    if not (isinstance(uids, list) and isinstance(profiles, list) and len(uids) == turns):
        return [None] * turns
    return [profiles[uid] if type(uid) is int and 0 <= uid < len(profiles) else None for uid in uids]


PERSONALDIALOG = Format(
    "personaldialog", "the keys dialog, uid and profile", _fits, _read, wins_over=("lists",)
)
