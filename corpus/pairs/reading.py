"""Step 1 of the import: turn conversations into pairs, and stream them into parts of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import ne
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from corpus.formats.conversation import NO_EXTRAS, UNSPOKEN_ROLES, Conversation
from corpus.formats.sources import FORMATS, find_sources
from corpus.pairs.schema import PAIRS, PairSettings
from dialoom.core.errors import InputError
from dialoom.core.formats import Recogniser, Source

PART_ROWS = 100_000
PART_CHARS = 2_000_000
PLACES_PER_SOURCE = 2**40  # a part's rows may come from several sources, so a row's place holds both numbers
_GENDERS = {"male": "男", "m": "男", "男": "男", "female": "女", "f": "女", "女": "女"}
_NO_PLACE = ("", "其他", "海外", "海外 其他")


class Details(NamedTuple):
    """What only some formats know about a pair. Pairs with one `thread` number share a split."""

    thread: int = 0
    dialog_id: int | None = None
    turn: int = 0
    given_key: str | None = None
    given_positive: bool | None = None
    speaker_gender: str | None = None
    speaker_city: str | None = None


NO_DETAILS = Details()
DETAIL_COLUMNS = Details._fields[1:]

RawPair = tuple[int, str, str, Details]  # place, post, response


@dataclass(frozen=True)
class Parts:
    paths: list[Path]
    rows: int
    damage: list[tuple[int, str]]  # the place and cause of each record that was left out


def find_pair_sources(
    paths: Iterable[Path], settings: PairSettings | None = None
) -> list[Source[Conversation]]:
    settings = settings or PairSettings()
    paths = [path.absolute() for path in paths]
    recogniser = Recogniser(FORMATS, "import_pairs", "pairs", settings.files, settings.max_malformed_share)
    if sources := find_sources(paths, recogniser):
        return sources
    raise InputError(
        f"{', '.join(map(str, paths))}: no pairs here. Add a CSV file with columns post,response."
    )


def read_pairs(source: Source[Conversation], first_place: int = 0) -> Iterator[RawPair]:
    """Each turn with the next. A dialog of one turn gives a pair without a response."""
    begun: dict[int, tuple[int, int, int]] = {}
    for conversation in source.read():
        texts, place = conversation.texts, first_place + conversation.place
        if conversation.is_part:
            yield place, texts[0], texts[1], _continuing(conversation, begun)
        elif len(texts) == 2 and not conversation.roles and conversation.extras is NO_EXTRAS:
            yield place, texts[0], texts[1], NO_DETAILS
        else:
            yield from _dialog_pairs(conversation, first_place)


def _continuing(row: Conversation, begun: dict[int, tuple[int, int, int]]) -> Details:
    """For a row with a dialog's id. `begun` has each dialog's number, last turn and last response's hash.

    Two files may give one id to different dialogs, so the number also depends on the first post.
    """
    thread, post, response = map(_hash, (row.dialog_id, *row.texts))
    number, turn, last_response = begun.get(thread, (_hash(row.dialog_id + row.texts[0]), -1, post))
    turn += 1 if post == last_response else 2
    begun[thread] = number, turn, response
    return Details(thread, number >> 1, turn)


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


def _dialog_pairs(conversation: Conversation, first_place: int) -> Iterator[RawPair]:
    texts, extras = conversation.texts, conversation.extras
    places = conversation.places or [conversation.place] * len(texts)
    roles = conversation.roles
    if roles and not (
        UNSPOKEN_ROLES.isdisjoint(roles) and all(map(ne, roles, roles[1:], strict=False)) and all(texts)
    ):
        places, texts = _spoken_turns(places, roles, texts)
    if len(texts) < 2:
        yield first_place + conversation.place, "".join(texts), "", NO_DETAILS
        return
    if len(texts) == 2 and not (extras.profiles or extras.given_positive is not None):
        yield first_place + places[0], texts[0], texts[1], NO_DETAILS
        return
    thread = _hash("\n".join(texts)) if len(texts) > 2 else 0
    for turn in range(len(texts) - 1):
        speaker = _speaker(extras.profiles[turn + 1]) if extras.profiles else (None, None)
        details = Details(
            thread, thread >> 1 or None, turn, extras.given_key, extras.given_positive, *speaker
        )
        yield first_place + places[turn], texts[turn], texts[turn + 1], details


def _spoken_turns(
    places: Sequence[int], roles: Sequence[str], texts: Sequence[str]
) -> tuple[list[int], list[str]]:
    """One speaker's messages in a row are one turn: the second is no response to the first."""
    spoken = [at for at, role in enumerate(roles) if role not in UNSPOKEN_ROLES and texts[at].strip()]
    runs = [list(run) for _, run in groupby(spoken, roles.__getitem__)]
    return [places[run[0]] for run in runs], [" ".join(texts[at] for at in run) for run in runs]


def _speaker(profile: Any) -> tuple[str | None, str | None]:
    """Gender and city."""
    if not isinstance(profile, dict):
        return None, None
    place = " ".join(str(profile.get("loc") or "").split())
    return _GENDERS.get(str(profile.get("gender")).lower()), None if place in _NO_PLACE else place


def read_parts(sources: dict[int, Source[Conversation]], prefix: Path) -> Parts:
    """`sources` are keyed by their numbers."""
    pairs = (
        pair for number, source in sources.items() for pair in read_pairs(source, number * PLACES_PER_SOURCE)
    )
    paths: list[Path] = []
    rows = 0
    while len(part := _next_part(pairs)):
        rows += len(part)
        paths.append(prefix.with_name(f"{prefix.name}-{len(paths)}"))
        write_part(part, paths[-1])
    damage = [
        (number * PLACES_PER_SOURCE + place, cause)
        for number, source in sources.items()
        for place, cause in sorted(source.records.damage.items())
    ]
    return Parts(paths, rows, damage)


def _next_part(pairs: Iterator[RawPair]) -> pa.Table:
    """Both text columns index one dictionary, so each distinct text is stored and cleaned once."""
    text_ids: dict[str, int] = {}
    numbers: list[int] = []
    detailed: dict[int, Details] = {}
    chars, last_post, post_id = 0, None, 0
    for place, post, response, details in islice(pairs, PART_ROWS):
        if post != last_post:  # comparing is quicker than hashing, and a thread repeats its post
            last_post, post_id = post, text_ids.setdefault(post, len(text_ids))
            chars += len(post)
        if details is not NO_DETAILS:
            detailed[len(numbers) // 3] = details
        numbers += place, post_id, text_ids.setdefault(response, len(text_ids))
        chars += len(response)
        if chars > PART_CHARS:
            break

    places, posts, responses = np.array(numbers, np.int64).reshape(-1, 3).T
    texts = pa.array(list(text_ids), pa.string())
    columns = {
        "place": places,
        "post": pa.DictionaryArray.from_arrays(posts, texts),
        "response_id": responses,
    }
    return pa.table(columns | _detail_columns(detailed, len(places)))


def _detail_columns(detailed: dict[int, Details], rows: int) -> dict[str, pa.Array]:
    choices = np.zeros(rows, np.int32)
    choices[list(detailed)] = np.arange(1, len(detailed) + 1)
    types = [pa.uint64(), *(PAIRS.field(name).type for name in DETAIL_COLUMNS)]
    values = zip(NO_DETAILS, *detailed.values(), strict=True)
    return {
        name: pa.array(column, kind).take(choices)
        for name, kind, column in zip(Details._fields, types, values, strict=True)
    }


def write_part(table: pa.Table, path: Path) -> None:
    """Whole or not at all: a cluster may run a task again while another task reads its file."""
    draft = path.with_name(f"{path.name}.{uuid4().hex}")
    with pa.OSFile(str(draft), "wb") as sink, pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    draft.replace(path)


def read_part(path: Path) -> pa.Table:
    """Mapped, so that only the rows and columns in use take memory."""
    with pa.memory_map(str(path)) as source:
        return pa.ipc.open_file(source).read_all()
