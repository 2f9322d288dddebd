"""What a trained linker knows, as dictionaries that are quick to search."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from kg.linking.words import key_of, openings_of

TABLES = {
    "item_links": "item_links.parquet",
    "names": "linker_names.parquet",
    "words": "linker_words.parquet",
}
CONFIG = "linker.json"
FORMAT = 1


class Entry(NamedTuple):
    """A row of the names table."""

    words: str
    iri: str | None
    item_id: str | None
    year: int | None
    kind: str
    form: str
    uses: float
    odds: tuple[float, float, float]  # by shape


class Lexicon:
    def __init__(
        self, item_links: pa.Table, names: pa.Table, words: pa.Table, config: dict[str, Any]
    ) -> None:
        self.tables = {"item_links": item_links, "names": names, "words": words}
        self.config = config
        self.item_iris = dict(zip(*_lists(item_links, "item_id", "iri"), strict=True))
        self.entries: dict[str, Entry] = {}
        self.titles: dict[str, list[Entry]] = {}
        self.openings = openings_of(names["words"].to_pylist())
        odds = zip(*_lists(names, "odds_lower", "odds_initial", "odds_capital"), strict=True)
        for entry in map(Entry, *_lists(names, *Entry._fields[:-1]), odds, strict=False):
            key = key_of(entry.words)
            self.entries.setdefault(key, entry)
            if entry.item_id:
                self.titles.setdefault(key, []).append(entry)
        # Kinds that the graph credits items with, such as people; not those that only the domain file lists.
        self.credited_kinds = {
            entry.kind for entry in self.entries.values() if entry.form in ("person", "name")
        }
        spelt, counts, everyday, before, after = _lists(words, *words.column_names)
        self.counts: dict[str, int] = dict(zip(spelt, counts, strict=True))
        self.everyday = {word for word, flag in zip(spelt, everyday, strict=True) if flag}
        self.before_title: dict[str, float] = dict(zip(spelt, before, strict=True))
        self.after_title: dict[str, float] = dict(zip(spelt, after, strict=True))

    @classmethod
    def load(cls, folder: Path) -> Lexicon:
        for name in (CONFIG, *TABLES.values()):
            if not (folder / name).is_file():
                raise InputError(
                    f"{folder / name}: no such file. Run `dvc repro` or `dialoom link-entities` first."
                )
        config = json.loads((folder / CONFIG).read_bytes())
        if config["format"] != FORMAT:
            raise InputError(
                f"{folder / CONFIG}: written by another version of dialoom. Run link-entities again."
            )
        return cls(
            **{table: pq.ParquetFile(folder / name).read() for table, name in TABLES.items()}, config=config
        )

    def save(self, folder: Path) -> None:
        for table, name in TABLES.items():
            pq.write_table(self.tables[table], folder / name, compression="zstd")
        (folder / CONFIG).write_bytes(json.dumps(self.config, indent=2).encode() + b"\n")

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers are sent the tables, which are far smaller than the dictionaries."""
        return Lexicon, (*self.tables.values(), self.config)


def _lists(table: pa.Table, *columns: str) -> list[list[Any]]:
    return [table[column].to_pylist() for column in columns]
