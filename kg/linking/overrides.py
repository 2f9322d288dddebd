"""Reads the files in which users decide an item's entity and a mention's meaning."""

from collections.abc import Container
from pathlib import Path

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.records import parse_id
from dialoom.core.syntaxes import read_records
from kg.languages.choice import detect_language
from kg.languages.language import places
from kg.linking.domain import absolute_iri
from kg.linking.lexicon import Correction

COLUMNS = {"item_id": ["id", "movieId"], "iri": ["uri", "url", "entity"]}
CORRECTION_COLUMNS = {"text": ["message"], "words": ["mention", "phrase"], **COLUMNS}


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


def load_corrections(path: Path | None, item_ids: Container[str] | None = None) -> list[Correction]:
    corrections: dict[tuple[str, str], Correction] = {}
    for line, row in read_records(InputFile(path), CORRECTION_COLUMNS, ["words", "item_id"]) if path else ():
        place, text, words = f"{path}, line {line}", row["text"], row["words"]
        language = detect_language([text + words])
        if not language.fold_name(words):
            raise InputError(f"{place}: the row has no words. Write the words that name something, or don't.")
        if text and not any(places(language.read(text), words, language)):
            raise InputError(
                f"{place}: the text does not hold {words!r:.60}. Copy whole words from the text."
            )
        if row["item_id"] and row["iri"]:
            raise InputError(
                f"{place}: both an item and an IRI. Keep one; the overrides give an item its IRI."
            )
        item_id = _known_item(row["item_id"], item_ids, place) if row["item_id"] else None
        correction = Correction(text, words, item_id, _parse_iri(row["iri"], place))
        if corrections.setdefault((text, words), correction) != correction:
            raise InputError(f"{place}: an earlier line corrects {words!r:.60} otherwise. Keep one of them.")
    return list(corrections.values())
