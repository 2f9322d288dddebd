"""Dialogs as JSON Lines or a JSON list, in ReDial's layout or the plain one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson

from corpus.dialogs.records import Dialog, parse_item, parse_item_id, parse_messages, parse_split
from dialoom.core.delimited import match_names, parse_id
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

KEYS = {
    "id": ["dialog_id", "conversation_id"],
    "turns": ["messages"],
    "role": ["speaker"],
    "text": ["content", "utterance"],
    "split": [],
    "liked": [],
    "disliked": [],
}
REDIAL_OPINIONS = {0: False, 1: True}  # 2 is "did not say"


def read_json_dialogs(file: InputFile) -> Iterator[Dialog]:
    for count, (record, place) in enumerate(_records(file), 1):
        if isinstance(record, dict) and "respondentWorkerId" in record:
            yield _redial_dialog(record, place)
        else:
            yield _plain_dialog(_fields(record, place), f"{file.name}:{count}", place)


def _records(file: InputFile) -> Iterator[tuple[object, str]]:
    """Each dialog and its place: the members of a .json file's list, or else the lines."""
    if file.suffix == ".json" and next(filter(None, map(str.strip, file.lines())), "").startswith("["):
        for number, record in enumerate(_parsed("\n".join(file.lines()), file, 1), 1):
            yield record, f"{file}, dialog {number}"
    else:
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield _parsed(line, file, number), f"{file}, line {number}"


def _parsed(text: str, file: InputFile, first_line: int) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{file}, line {first_line + error.lineno - 1}, column {error.colno}: not JSON ({error.msg}). "
            "Put one whole dialog on each line, or one list of them in a .json file."
        ) from None


def _plain_dialog(record: dict[str, Any], default_id: str, place: str) -> Dialog:
    if not isinstance(record.get("turns"), list):
        raise InputError(f'{place}: found no list of turns. Write {{"turns": [{{"role": …, "text": …}}]}}.')
    turns = [_fields(turn, place) for turn in record["turns"]]
    liked: dict[str, bool] = {}
    for key in ("liked", "disliked"):
        item_ids = record.get(key) or []
        if not isinstance(item_ids, list):
            raise InputError(f'{place}: "{key}" is no list. Write a list of item ids, such as ["12"].')
        liked |= {parse_item_id(item_id, place): key == "liked" for item_id in item_ids}
    return Dialog(
        default_id if record.get("id") is None else parse_id(record["id"], place, "dialog id"),
        parse_split(record.get("split"), place),
        parse_messages([(turn.get("role"), turn.get("text"), place) for turn in turns]),
        liked,
        place=place,
        has_own_id=record.get("id") is not None,
    )


def _redial_dialog(record: dict[str, Any], place: str) -> Dialog:
    try:
        roles = {record["initiatorWorkerId"]: "seeker", record["respondentWorkerId"]: "recommender"}
        # An empty form is [] and not {}. The seeker's own answers win over the recommender's view of them.
        answers = (record.get("respondentQuestions") or {}) | (record.get("initiatorQuestions") or {})
        titles = record["movieMentions"] or {}
        return Dialog(
            str(record["conversationId"]),
            "",
            parse_messages([(roles.get(m["senderWorkerId"]), m["text"], place) for m in record["messages"]]),
            {
                item_id: REDIAL_OPINIONS[answer["liked"]]
                for item_id, answer in answers.items()
                if answer.get("liked") in REDIAL_OPINIONS
            },
            [parse_item(item_id, title, "", place) for item_id, title in titles.items() if title],
            int(record["conversationId"]),
            place,
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{place}: not a whole ReDial dialog ({cause}). Restore or remove the line."
        ) from None


def _fields(record: object, place: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError(
            f"{place}: expected a JSON object. Put one dialog a line, with an object for each turn."
        )
    values = list(record.values())
    return {name: values[at] for name, at in _positions(tuple(record)).items()}


@lru_cache(maxsize=64)
def _positions(keys: tuple[str, ...]) -> dict[str, int]:
    return match_names(keys, KEYS)
