"""Step 1 of the import: stream a source into parts of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpus.pairs.parts import write_part
from corpus.pairs.records import NO_DETAILS, Details, RawPair
from corpus.pairs.schema import PAIRS
from corpus.pairs.sources import Source
from dialoom.core.errors import InputError

PART_ROWS = 100_000
PART_CHARS = 2_000_000
DETAIL_COLUMNS = Details._fields[1:]


@dataclass(frozen=True)
class SourceParts:
    paths: list[Path]
    rows: int
    malformed: int
    malformed_places: list[int]


def read_source(source: Source, prefix: Path, max_malformed_share: float) -> SourceParts:
    pairs = source.read()
    paths: list[Path] = []
    rows, malformed, places = 0, 0, list[int]()
    while True:
        part, bad_places = _next_part(pairs)
        if not len(part) and not bad_places:
            break
        rows += len(part) + len(bad_places)
        malformed += len(bad_places)
        places = (places + bad_places)[:3]
        if malformed > PART_ROWS:  # no need to read the rest of a large file in the wrong format
            refuse_if_malformed(source, rows, malformed, places, max_malformed_share)
        if len(part):
            paths.append(prefix.with_name(f"{prefix.name}-{len(paths)}"))
            write_part(part, paths[-1])
    refuse_if_malformed(source, rows, malformed, places, max_malformed_share)
    return SourceParts(paths, rows, malformed, places)


def refuse_if_malformed(
    source: Source, rows: int, malformed: int, places: list[int], max_share: float
) -> None:
    if not rows and source.format == "JSON":
        raise InputError(f"{source.file}: holds no list of records. Each should be {source.expected}.")
    if malformed > max_share * rows:
        raise InputError(
            f"{source.file}, {source.unit} {places[0]}: expected {source.expected}. {malformed:,} of {rows:,} rows "
            "are unreadable. Fix them, or raise import_pairs.max_malformed_share to skip them."
        )


def _next_part(pairs: Iterator[RawPair]) -> tuple[pa.Table, list[int]]:
    """Both text columns index one dictionary, so each distinct text is stored and cleaned once."""
    text_ids: dict[str, int] = {}
    numbers: list[int] = []
    detailed: dict[int, Details] = {}
    bad_places = []
    chars, last_post, post_id = 0, None, 0
    for _, (place, post, response, details) in zip(range(PART_ROWS), pairs, strict=False):
        if post is None or response is None:
            bad_places.append(place)
            continue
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
    return pa.table(columns | _detail_columns(detailed, len(places))), bad_places


def _detail_columns(detailed: dict[int, Details], rows: int) -> dict[str, pa.Array]:
    choices = np.zeros(rows, np.int32)
    choices[list(detailed)] = np.arange(1, len(detailed) + 1)
    types = [pa.uint64(), *(PAIRS.field(name).type for name in DETAIL_COLUMNS)]
    values = zip(NO_DETAILS, *detailed.values(), strict=True)
    return {
        name: pa.array(column, kind).take(choices)
        for name, kind, column in zip(Details._fields, types, values, strict=True)
    }
