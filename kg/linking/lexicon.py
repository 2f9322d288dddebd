"""The tables that `link-entities` writes, and a trained linker's in a form that is quick to search."""

import json
from functools import cached_property, lru_cache
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.tables import described_schema
from kg.languages.choice import language_for
from kg.languages.language import key_of
from kg.languages.words import lengths_of
from kg.linking.index import BATCH, NameIndex

TABLES = {
    "item_links": "item_links.parquet",
    "names": "linker_names.parquet",
    "words": "linker_words.parquet",
}
# A name that is expected this often in the training dialogs is worth finding in worse spellings.
WELL_KNOWN_USES = 1.0
CONFIG = "linker.json"
FORMAT = 2  # format 1 is English and has no corrections

ITEM, UNKNOWN_KIND = "item", "entity"
FORMS = ("title", "person", "part", "name", "alias", "adjective")
REMEMBERED = 2**16

ITEM_LINKS = described_schema(
    ("item_id", pa.string(), "The catalogue item."),
    ("iri", pa.string(), "Its entity; the best guess if ambiguous, null if absent."),
    ("status", pa.string(), "linked, ambiguous or absent."),
    ("score", pa.float64(), "How well the best candidate's name, kind and year fit, from 0 to 1."),
    ("runners_up", pa.list_(pa.string()), "The best candidates that were not chosen."),
    ("runner_up_scores", pa.list_(pa.float64()), "Their scores."),
    ("overridden", pa.bool_(), "Whether the overrides file decided the link."),
    ("year", pa.int16(), "The entity's year in the graph, if it has one."),
)
MENTIONS = described_schema(
    ("dialog_id", pa.string(), "The dialog."),
    ("position", pa.int32(), "The message's place in its dialog."),
    (
        "start",
        pa.int32(),
        "Offset of the first character. An annotation whose words were not found is empty, at the end.",
    ),
    ("end", pa.int32(), "Offset just past the last character."),
    ("iri", pa.string(), "The entity; null for an item that is absent from the graph."),
    ("item_id", pa.string(), "The catalogue item, if the mention is of one."),
    ("kind", pa.string(), "item, or a kind of entity such as person, genre or studio."),
    ("marked", pa.bool_(), "Whether it is written as @id, not typed out."),
    (
        "source",
        pa.string(),
        "mark, annotation (the corpus's own), correction (a user's) or linker (a guess).",
    ),
    (
        "confidence",
        pa.float32(),
        "How likely the words are a name, from 0 to 1. Only a guess has less than 1.",
    ),
    (
        "alternatives",
        pa.list_(pa.string()),
        "Other catalogue items that a guessed title may mean, best first.",
    ),
)
NAMES = described_schema(
    ("words", pa.string(), "The name as folded words. Of rows with equal letters, the first is preferred."),
    ("iri", pa.string(), "The entity; null for an item that is absent from the graph."),
    ("item_id", pa.string(), "The catalogue item, if the name is a title."),
    ("year", pa.int16(), "That item's year."),
    ("kind", pa.string(), "item, or a kind of entity."),
    ("form", pa.string(), "title, person, part (of a person's name), name, alias or adjective."),
    ("uses", pa.float64(), "Estimated uses of the name for its entity in the training dialogs."),
    (
        "odds_lower",
        pa.float64(),
        "Log odds that the words mean the entity when in lower case; in Chinese, when nothing points to a name.",
    ),
    (
        "odds_initial",
        pa.float64(),
        "The same when a capital says little, as at the start of a sentence; in Chinese, beside a cue word.",
    ),
    ("odds_capital", pa.float64(), "The same when capitalised as a name; in Chinese, when in quotes."),
)
LOGIT_COLUMNS = ("odds_lower", "odds_initial", "odds_capital")
WORDS = described_schema(
    (
        "word",
        pa.string(),
        "A folded word of the training dialogs, the domain file or the everyday word list. Empty for punctuation.",
    ),
    ("count", pa.int64(), "Occurrences in the training dialogs."),
    ("everyday", pa.bool_(), "Whether it is an ordinary word, not a name."),
    ("before_title", pa.float64(), "Log odds that it adds to a title just after it."),
    ("after_title", pa.float64(), "Log odds that it adds to a title just before it."),
)


class Entry(NamedTuple):
    """What a row of the names table means."""

    words: str
    iri: str | None
    item_id: str | None
    year: int | None
    kind: str
    form: str


class Correction(NamedTuple):
    """In a message that holds `text`, `words` mean this item or entity. With neither, they are no name."""

    text: str  # empty for every message
    words: str
    item_id: str | None
    iri: str | None
    kind: str = ""

    @property
    def is_name(self) -> bool:
        return bool(self.item_id or self.iri)


class Lexicon:
    """A name is known by its row. Only the rows that some text has used become Python objects."""

    def __init__(
        self, item_links: pa.Table, names: pa.Table, words: pa.Table, config: dict[str, Any]
    ) -> None:
        self.tables = {"item_links": item_links, "names": names, "words": words}
        self.config = config
        self.language = language_for(config.get("language", "en"))
        self.corrections = [Correction(*fields) for fields in config.get("corrections", ())]
        self.item_rows = {item_id: row for row, item_id in enumerate(item_links["item_id"].to_pylist())}

        self.names: list[str] = names["words"].to_pylist()
        self.lengths = lengths_of(self.names)
        self.sizes = np.array([name.count(" ") + 1 for name in self.names], np.int32)  # in words
        self.uses = _numbers(names["uses"])
        self.logits = np.column_stack([_numbers(names[column]) for column in LOGIT_COLUMNS])  # by shape
        forms, numbers = _encoded(names["form"])
        self.are = {form: np.array([own == form for own in forms], bool)[numbers] for form in FORMS}
        # Speakers cut a well-known title anywhere, as in "Avengers End Game".
        self.index = NameIndex(
            self.names, self.are["title"] & (self.uses >= WELL_KNOWN_USES) & (self.sizes > 1)
        )
        # Kinds that the graph credits items with, such as people; not those that only the domain file lists.
        kinds, numbers = _encoded(names["kind"])
        credited = numbers[self.index.preferred & (self.are["person"] | self.are["name"])]
        self.credited_kinds = {kinds[number] for number in np.bincount(credited).nonzero()[0]}

        self._iris, self._columns = item_links["iri"], [names[column] for column in Entry._fields]
        self.iri_of, self.entry_at = (
            lru_cache(REMEMBERED)(self._iri_of),
            lru_cache(REMEMBERED)(self._entry_at),
        )
        self.rows_of = lru_cache(REMEMBERED)(self.index.rows_of)
        self.begins_name = lru_cache(REMEMBERED)(self.index.begins_name)
        spelt, counts, everyday, before, after = _lists(words, *words.column_names)
        self.counts: dict[str, int] = dict(zip(spelt, counts, strict=True))
        self.everyday = {word for word, flag in zip(spelt, everyday, strict=True) if flag}
        self.before_title: dict[str, float] = dict(zip(spelt, before, strict=True))
        self.after_title: dict[str, float] = dict(zip(spelt, after, strict=True))

    def entry(self, key: str) -> Entry | None:
        """The preferred meaning of a name. See `key_of`."""
        return next(map(self.entry_at, self.rows_of(key)), None)

    def titled(self, words: str) -> list[Entry]:
        """The items that have a title, best known first."""
        return [self.entry_at(row) for row in self.rows_of(key_of(words)) if self.are["title"][row]]

    def names_with(self, logits: np.ndarray) -> pa.Table:
        """The names table, with other log odds."""
        columns = self.tables["names"].drop_columns(list(LOGIT_COLUMNS)).columns
        return pa.table([*columns, *logits.T], schema=NAMES)

    @cached_property
    def name_words(self) -> set[str]:
        words: set[str] = set()
        for names in batched(self.names, BATCH, strict=False):
            words.update(" ".join(names).split(" "))
        return words

    @property
    def item_iris(self) -> dict[str, str | None]:
        """All of them at once. `iri_of` gives one."""
        return dict(zip(self.item_rows, self._iris.to_pylist(), strict=True))

    def _iri_of(self, item_id: str) -> str | None:
        iri: str | None = self._iris[self.item_rows[item_id]].as_py()
        return iri

    def _entry_at(self, row: int) -> Entry:
        return Entry(*[column[row].as_py() for column in self._columns])

    @classmethod
    def load(cls, folder: Path) -> Lexicon:
        for name in (CONFIG, *TABLES.values()):
            if not (folder / name).is_file():
                raise InputError(
                    f"{folder / name}: no such file. Run `dvc repro` or `dialoom link-entities` first."
                )
        config = json.loads((folder / CONFIG).read_bytes())
        if config["format"] not in (1, FORMAT):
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
        """The tables are all that a copy needs."""
        return Lexicon, (*self.tables.values(), self.config)


def _lists(table: pa.Table, *columns: str) -> list[list[Any]]:
    return [table[column].to_pylist() for column in columns]


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    """`to_numpy` would import pandas, which takes longer than loading the linker."""
    return np.from_dlpack(column.combine_chunks()) if len(column) else np.zeros(0, np.int32)


def _encoded(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """The distinct values, and each row's place among them."""
    encoded = column.combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), _numbers(pa.chunked_array([encoded.indices]))
