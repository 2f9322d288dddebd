"""The sample's films and the other facts of its graph."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Film:
    page: str
    released: str
    genres: tuple[str, ...]
    directors: tuple[str, ...] = ()
    stars: tuple[str, ...] = ()
    studio: str = ""


def plain_name(page: str) -> str:
    """A page title without its bracketed qualifier."""
    return re.sub(r" \(.*\)$", "", page)


def read_yaml(name: str) -> Any:
    return YAML(typ="safe").load(HERE / name)


def read_films() -> list[Film]:
    with (HERE / "films.csv").open(encoding="utf-8", newline="") as file:
        return [
            Film(
                page=row["page"],
                released=row["released"],
                genres=tuple(row["genres"].split(";")),
                directors=tuple(row["directors"].split(";")),
                stars=tuple(row["stars"].split(";")),
                studio=row["studio"],
            )
            for row in csv.DictReader(file, delimiter="|")
        ]
