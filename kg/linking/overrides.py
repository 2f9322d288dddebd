"""Reads the file in which users decide an item's entity."""

from collections.abc import Container
from pathlib import Path

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.records import parse_id
from dialoom.core.syntaxes import read_records
from kg.linking.domain import absolute_iri

COLUMNS = {"item_id": ["id", "movieId"], "iri": ["uri", "url", "entity"]}


def load_overrides(path: Path | None, item_ids: Container[str] | None = None) -> dict[str, str | None]:
    """Each item's IRI, or None where an empty cell says that the graph lacks it."""
    overrides: dict[str, str | None] = {}
    for line, row in read_records(InputFile(path), COLUMNS, COLUMNS) if path else ():
        place = f"{path}, line {line}"
        item_id = _known_item(row["item_id"], item_ids, place)
        iri = _parse_iri(row["iri"], place)
        if overrides.setdefault(item_id, iri) != iri:
            raise InputError(f"{place}: item {item_id} has another IRI on an earlier line. Keep one of them.")
    return overrides


def _known_item(cell: str, item_ids: Container[str] | None, place: str) -> str:
    item_id = parse_id(cell.removeprefix("@"), place, "item id")
    if item_ids is not None and item_id not in item_ids:
        raise InputError(
            f"{place}: the catalogue has no item {item_id!r:.40}. Correct the id or remove the row."
        )
    return item_id


def _parse_iri(cell: str, place: str) -> str | None:
    try:
        return absolute_iri(cell) if cell else None
    except ValueError as error:
        raise InputError(f"{place}: {error}.") from None
