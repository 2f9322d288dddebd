"""Prepares new text exactly as the import prepared the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus.text.cleaning import clean_texts
from corpus.text.segmenting import segment_texts
from corpus.text.settings import TextSettings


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
        return clean_texts(texts, self.settings).texts

    def segment(self, cleaned: Sequence[str]) -> list[list[str]]:
        return segment_texts(cleaned, self.settings.segmenter).to_pylist()

    def prepare(self, text: str) -> Prepared:
        """Clean and segment one text, keeping its offsets. `clean` and `segment` are faster for many."""
        cleaned = clean_texts([text], self.settings)
        starts = cleaned.origins[:-1].tolist()
        ends = [cleaned.entity_ends.get(start, start + 1) for start in starts]
        return Prepared(cleaned.texts[0], self.segment(cleaned.texts)[0], starts, ends)
