"""Cleans text and cuts it into words, at import and in just the same way for new text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpus.languages.chinese import LANGUAGE
from corpus.text.cleaning import clean_texts
from corpus.text.folding import BREAK, code_points
from corpus.text.settings import TextSettings

EMOTICON = re.compile(r"\[\w{1,10}\]")
_TEXTS_PER_CALL = 2000


@dataclass(frozen=True)
class Prepared:
    """A cleaned text. Its character i came from `starts[i]:ends[i]` of the text as given."""

    text: str
    tokens: list[str]
    starts: list[int]
    ends: list[int]

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]`, which is not empty, stands in the text as given."""
        return self.starts[start], self.ends[end - 1]


class TextPreparer:
    FILES = ("text.json",)

    def __init__(self, settings: TextSettings | None = None) -> None:
        self.settings = settings or TextSettings()

    @classmethod
    def load(cls, folder: Path) -> TextPreparer:
        return cls(TextSettings.model_validate_json((folder / cls.FILES[0]).read_bytes()))

    def save(self, folder: Path) -> None:
        text = self.settings.model_dump_json(include=set(TextSettings.model_fields), indent=2)
        (folder / self.FILES[0]).write_bytes(text.encode() + b"\n")

    def clean(self, texts: Sequence[str]) -> list[str]:
        return clean_texts(texts, self.settings).batch.lines()

    def segment(self, cleaned: Sequence[str]) -> list[list[str]]:
        return segment_texts(cleaned, self.settings.segmenter).to_pylist()

    def prepare(self, text: str) -> Prepared:
        """Clean and segment one text, keeping its offsets. `clean` and `segment` are faster for many."""
        cleaned = clean_texts([text], self.settings)
        lines, starts = cleaned.batch.lines(), cleaned.batch.origins[:-1].tolist()
        ends = [cleaned.entity_ends.get(start, start + 1) for start in starts]
        return Prepared(lines[0], self.segment(lines)[0], starts, ends)


def segment_texts(texts: Sequence[str], segmenter: str) -> pa.ListArray:
    """The tokens of each text. The texts hold no line break."""
    batches = [
        _segment(texts[start : start + _TEXTS_PER_CALL], LANGUAGE.segmenter(segmenter))
        for start in range(0, len(texts), _TEXTS_PER_CALL)
    ]
    return pa.chunked_array(batches, pa.list_(pa.string())).combine_chunks()


def _segment(texts: Sequence[str], cut: Callable[[str], list[str]]) -> pa.ListArray:
    """One call of the segmenter for all texts; the tokens are then offsets into the texts' own bytes."""
    joined = "\n".join(texts) + "\n"
    words = cut(joined)
    starts_token = np.zeros(len(joined) + 1, bool)
    starts_token[0] = True
    starts_token[np.fromiter(map(len, words), np.int32, len(words)).cumsum()] = True
    for emoticon in EMOTICON.finditer(joined):
        start, end = emoticon.span()
        starts_token[start + 1 : end] = False
        starts_token[start] = starts_token[end] = True

    in_text = code_points(joined) != BREAK
    starts_token = starts_token[:-1] & in_text
    tokens_before = starts_token.cumsum(dtype=np.int32)[~in_text]

    data = "".join(texts).encode()
    character_starts = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)
    offsets = np.append(character_starts[starts_token[in_text]], len(data)).astype(np.int32)
    tokens = pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    list_offsets = pa.py_buffer(np.pad(tokens_before, (1, 0)))
    return pa.Array.from_buffers(pa.list_(pa.string()), len(texts), [None, list_offsets], children=[tokens])
