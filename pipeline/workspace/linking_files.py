"""Reads the domain file and the overrides, which the linker and the SPARQL source both follow."""

from pathlib import Path

from corpus.dialogs.records import parse_item_id
from dialoom.core.delimited import read_records
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.yaml_files import read_yaml, validate
from kg.linking.domain import FILMS, Domain, absolute_iri
from pipeline.workspace.params import Params


def load_domain(params: Params, given: Path | None = None) -> Domain:
    path = params.config_file("domain", given) or FILMS
    return validate(Domain, read_yaml(path, numbers_as_text=True), path)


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
