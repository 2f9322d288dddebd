"""Rules that find spans in a batch of texts. Arrow screens the batch, so Python's patterns see few of its lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpus.text.folding import TextBatch

# Below this, compiling the screen takes longer than it saves.
SCREENED_CHARACTERS = 20_000

Span = tuple[str, int, int]  # kind, start, end


@dataclass(frozen=True)
class Removal:
    """`pattern` is tried only on lines that hold `hint`, which is far quicker to look for. Both ignore case.

    Any line in which the rule finds something must hold the hint. RE2 reads it too, so it has no look-around or `\\w`.
    """

    kind: str
    hint: str
    pattern: str
    judge: Callable[[re.Match[str]], Iterator[Span]] | None = None

    def find(self, text: str, labels: bool = False) -> Iterator[Span]:
        """Every line of `text` ends in a line break."""
        end = 0
        while hinted := self._hint.search(text, end):
            start, end = text.rfind("\n", 0, hinted.end()) + 1, text.index("\n", hinted.end())
            yield from self.find_in_line(text, start, end, labels)

    def find_in_line(self, text: str, start: int, end: int, labels: bool = False) -> Iterator[Span]:
        """Each match, or its group `detail`; with `labels`, from its group `label` on."""
        for match in self._pattern.finditer(text, start, end):
            if self.judge:
                yield from self.judge(match)
            else:
                last = "detail" if "detail" in match.re.groupindex else 0
                first = "label" if labels and "label" in match.re.groupindex else last
                yield self.kind, match.start(first), match.end(last)

    @cached_property
    def _hint(self) -> re.Pattern[str]:
        return re.compile(self.hint, re.IGNORECASE | re.MULTILINE)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE | re.MULTILINE)


def loosely(pattern: str) -> str:
    """The pattern without its look-arounds, which may hold no group. It matches wherever the pattern does."""
    return re.sub(r"\(\?<?[=!][^()]*\)", "", pattern)


def find_spans(batch: TextBatch, removals: Sequence[Removal], labels: bool = False) -> Iterator[Span]:
    """What each rule finds in turn, at its place in `batch`."""
    if len(batch.codes) < SCREENED_CHARACTERS:
        for removal in removals:
            yield from removal.find(batch.text, labels)
        return
    for removal, lines in zip(removals, _hinted_lines(batch, removals), strict=True):
        for start, end in batch.line_spans(lines):
            yield from removal.find_in_line(batch.text, start, end, labels)


def _hinted_lines(batch: TextBatch, removals: Sequence[Removal]) -> Iterator[np.ndarray]:
    """One pass for all the hints leaves few lines for each one's own."""
    import pyarrow.compute as pc

    texts = batch.strings
    if "İ" in batch.text or "ı" in batch.text:  # Python takes them for cases of i, and RE2 doesn't
        texts = pc.replace_substring_regex(texts, "[İı]", "i")
    hints = [removal.hint.replace(r"\d", r"\p{Nd}") for removal in removals]
    lines = np.flatnonzero(pc.match_substring_regex(texts, "|".join(hints), ignore_case=True))
    texts = texts.take(lines)
    for hint in hints:
        yield lines[np.flatnonzero(pc.match_substring_regex(texts, hint, ignore_case=True))]
