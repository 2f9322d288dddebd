"""The tables that `link-entities` writes, and a trained linker's as dictionaries that are quick to search."""

import json
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from dialoom.core.errors import InputError
from dialoom.core.tables import described_schema
from kg.languages.choice import language_for
from kg.languages.language import key_of, prefixes_of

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
    """A row of the names table."""

    words: str
    iri: str | None
    item_id: str | None
    year: int | None
    kind: str
    form: str
    uses: float
    logits: tuple[float, float, float]  # by shape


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
    def __init__(
        self, item_links: pa.Table, names: pa.Table, words: pa.Table, config: dict[str, Any]
    ) -> None:
        self.tables = {"item_links": item_links, "names": names, "words": words}
        self.config = config
        self.language = language_for(config.get("language", "en"))
        self.corrections = [Correction(*fields) for fields in config.get("corrections", ())]
        self.item_iris = dict(zip(*_lists(item_links, "item_id", "iri"), strict=True))
        self.entries: dict[str, Entry] = {}
        self.titles: dict[str, list[Entry]] = {}
        self.prefixes = prefixes_of(names["words"].to_pylist())
        logits = zip(*_lists(names, *LOGIT_COLUMNS), strict=True)
        for entry in map(Entry, *_lists(names, *Entry._fields[:-1]), logits, strict=False):
            key = key_of(entry.words)
            self.entries.setdefault(key, entry)
            if entry.item_id:
                self.titles.setdefault(key, []).append(entry)
        # Speakers cut a well-known title anywhere, as in "Avengers End Game".
        for key, (title, *_) in self.titles.items():
            if title.uses >= WELL_KNOWN_USES and " " in title.words:
                self.prefixes.update(accumulate(key))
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
        """Workers are sent the tables, which are far smaller than the dictionaries."""
        return Lexicon, (*self.tables.values(), self.config)


def _lists(table: pa.Table, *columns: str) -> list[list[Any]]:
    return [table[column].to_pylist() for column in columns]
