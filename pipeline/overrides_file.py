"""Reads the catalogue links that the user decides."""

from pathlib import Path

from corpus.dialogs.records import parse_item_id
from dialoom.core.delimited import read_records
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from kg.linking.domain import absolute_iri
from pipeline.params import Params

COLUMNS = {"item_id": ["id", "movieId"], "iri": ["uri", "url", "entity"]}


def load_overrides(
    params: Params, given: Path | None = None, item_ids: set[str] | None = None
) -> dict[str, str | None]:
    """Each item's IRI, or None where an empty cell says that the graph lacks it."""
    path = params.config_file("overrides", given)
    overrides: dict[str, str | None] = {}
    for line, row in read_records(InputFile(path), COLUMNS, COLUMNS) if path else ():
        place = f"{path}, line {line}"
        item_id = parse_item_id(row["item_id"], place)
        if item_ids is not None and item_id not in item_ids:
            raise InputError(
                f"{place}: the catalogue has no item {item_id!r:.40}. Correct the id or remove the row."
            )
        try:
            iri = absolute_iri(row["iri"]) if row["iri"] else None
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
        if overrides.setdefault(item_id, iri) != iri:
            raise InputError(f"{place}: item {item_id} has another IRI on an earlier line. Keep one of them.")
    return overrides
