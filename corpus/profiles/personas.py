"""Finds the persona of another bot whose replies are in the corpus: its names and its stock lines."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
from pydantic import BaseModel

from corpus.languages.language import any_of

PERSONAS_FILE = "personas.json"
NAME_KEY = "name"
FEWEST_REPEATS = 3
# A persona's name is given this many times as often as the usual name, and in this share of all introductions.
NAME_EXCESS, NAME_SHARE = 3, 0.02
SHORTEST_LINE, SHORTEST_FRAME = 8, 6


class Personas(BaseModel, frozen=True):
    names: list[str] = []
    lines: list[str] = []

    @classmethod
    def find(cls, pairs: ds.Dataset, triples: pa.Table) -> Self:
        """People differ, so a name or a long line that the corpus's speakers keep repeating is one speaker's."""
        names = _dominant(triples.filter(pc.field("key") == NAME_KEY)["value"].to_pylist())
        if not names:
            return cls()
        return cls(names=names, lines=sorted(_stock_lines(pairs, names) | _stock_answers(triples)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / PERSONAS_FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        (folder / PERSONAS_FILE).write_bytes(self.model_dump_json(indent=1).encode() + b"\n")

    def speaks_in(self, text: str) -> bool:
        return text in self.lines or any(name in text for name in self.names)

    def rows(self) -> pc.Expression:
        """The pairs that it speaks in. The reply to a post that calls it by name is its own too."""
        if not self.names:
            return pc.scalar(False)  # which spares a scan of the corpus
        return _naming(self.names) | pc.field("response").isin(pa.array(self.lines, pa.string()))


def _dominant(given: list[str]) -> list[str]:
    """A name also counts where it is part of a longer one, as 小通 is of 小通仔."""
    counts = Counter(given)
    candidates = [name for name, count in counts.most_common(100) if count > 1 and len(name) > 1]
    dominant = []
    for name in candidates:
        total = sum(count for other, count in counts.items() if name in other)
        usual = median([count for other, count in counts.items() if name not in other] or [0])
        if total >= max(FEWEST_REPEATS, NAME_SHARE * len(given)) and total > NAME_EXCESS * usual:
            dominant.append(name)
    return sorted(name for name in dominant if not any(other in name for other in dominant if other != name))


def _naming(names: list[str]) -> pc.Expression:
    pattern = any_of(names)
    return pc.match_substring_regex(pc.field("post"), pattern) | pc.match_substring_regex(
        pc.field("response"), pattern
    )


def _stock_lines(pairs: ds.Dataset, names: list[str]) -> set[str]:
    """Long, repeated responses that at least once answer a post that the persona is in."""
    posts = pairs.to_table(["post"], filter=_naming(names))["post"].unique()
    is_long = pc.utf8_length(pc.field("response")) >= SHORTEST_LINE
    suspects = pairs.to_table(["response"], filter=pc.field("post").isin(posts) & is_long)[
        "response"
    ].unique()
    uses = Counter(
        pairs.to_table(["response"], filter=pc.field("response").isin(suspects))["response"].to_pylist()
    )
    return {line for line, count in uses.items() if count >= FEWEST_REPEATS}


def _stock_answers(triples: pa.Table) -> set[str]:
    """Repeated responses whose many words around the value are never used with another value."""
    by_frame = defaultdict(list)
    for row in triples.select(["response", "value_start", "value_end"]).to_pylist():
        text = row["response"]
        by_frame[text[: row["value_start"]], text[row["value_end"] :]].append(text)
    return {
        texts[0]
        for (before, after), texts in by_frame.items()
        if len(before + after) >= SHORTEST_FRAME and len(texts) >= FEWEST_REPEATS and len(set(texts)) == 1
    }
