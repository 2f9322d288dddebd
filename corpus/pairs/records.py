"""What every format is read into: pairs as written, with their place in the file."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from xxhash import xxh3_64_intdigest

from corpus.pairs.columns import find_columns
from corpus.roles import UNSPOKEN_ROLES

_GENDERS = {"male": "男", "m": "男", "男": "男", "female": "女", "f": "女", "女": "女"}
_NO_PLACE = ("", "其他", "海外", "海外 其他")


class Details(NamedTuple):
    """What only some formats know about a pair. Pairs with one `dialog` number are of one dialog."""

    dialog: int = 0
    given_key: str | None = None
    given_positive: bool | None = None
    speaker_gender: str | None = None
    speaker_city: str | None = None


NO_DETAILS = Details()

# Line or record number, post, response. A row that can't be read has None for both texts.
RawPair = tuple[int, str | None, str | None, Details]


def malformed(place: int) -> RawPair:
    return place, None, None, NO_DETAILS


def in_dialog(name: str) -> Details:
    return Details(xxh3_64_intdigest(name.encode())) if name else NO_DETAILS


def dialog_pairs(place: int, turns: Sequence[str], speakers: Sequence[Any] = ()) -> Iterator[RawPair]:
    """Each turn with the next. `speakers` holds a PersonalDialog profile for each turn, if there are any."""
    if len(turns) < 2:
        yield place, "".join(turns), "", NO_DETAILS
        return
    details = in_dialog("\n".join(turns)) if len(turns) > 2 else NO_DETAILS
    for at in range(1, len(turns)):
        yield place, turns[at - 1], turns[at], _with_speaker(details, speakers[at]) if speakers else details


def record_pairs(place: int, record: Any) -> Iterator[RawPair]:
    """The pairs of a JSON value or Parquet row: a list of turns, a post and response, or a PersonalDialog."""
    fields = _fields(record) if isinstance(record, dict) else {"dialog": record}
    if "post" in fields and "response" in fields:
        post, response = _text(fields["post"]), _text(fields["response"])
        if post is not None and response is not None:
            dialog = fields.get("dialog_id")
            return iter([(place, post, response, NO_DETAILS if dialog is None else in_dialog(str(dialog)))])
    elif isinstance(turns := fields.get("dialog"), list):
        turns = [turn for turn in turns if _is_spoken(turn)]
        speakers = _speakers(record, len(turns))
        if isinstance(record, dict) and "golden_response" in record:
            turns.append(record["golden_response"])
            speakers.append(record.get("responder_profile"))
        texts = [text for text in map(_text, turns) if text is not None]
        if len(texts) == len(turns):
            return dialog_pairs(place, texts, speakers)
    return iter([malformed(place)])


def _is_spoken(turn: Any) -> bool:
    if not isinstance(turn, dict):
        return True
    role = str(turn.get("role") or turn.get("from") or turn.get("speaker")).strip().lower()
    only_calls_a_tool = ("tool_calls" in turn or "function_call" in turn) and not _text(turn.get("content"))
    return role not in UNSPOKEN_ROLES and not only_calls_a_tool


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {name: record[key] for name, key in _field_keys(tuple(record))}


@lru_cache(maxsize=100)
def _field_keys(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(name, keys[at]) for name, at in find_columns(keys).items()]


def _text(value: Any) -> str | None:
    """PersonalDialog wraps a turn in a list, and chat logs in an object. A spreadsheet makes 18 a number."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    elif isinstance(value, dict):
        value = value.get("content", value.get("text", value))
    if value is None:
        return ""
    return str(value) if type(value) in (str, int, float) else None


def _speakers(record: Any, turns: int) -> list[Any]:
    """`uid` gives each turn's speaker as an index into `profile`."""
    uids, profiles = (record.get("uid"), record.get("profile")) if isinstance(record, dict) else (None, None)
    if not (isinstance(uids, list) and isinstance(profiles, list) and len(uids) == turns):
        return [None] * turns
    return [profiles[uid] if type(uid) is int and 0 <= uid < len(profiles) else None for uid in uids]


def _with_speaker(details: Details, profile: Any) -> Details:
    if not isinstance(profile, dict):
        return details
    place = " ".join(str(profile.get("loc") or "").split())
    return details._replace(
        speaker_gender=_GENDERS.get(str(profile.get("gender")).lower()),
        speaker_city=None if place in _NO_PLACE else place,
    )
