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
    """`pattern` is tried only on lines that hold `hint`, which is far quicker to look for.

    The hint is case-sensitive and is read by RE2 too, so it has no look-around and no `\\w`.
    """

    kind: str
    hint: str
    pattern: str
    judge: Callable[[re.Match[str]], Iterator[Span]] | None = None

    def find(self, text: str, labels: bool = False) -> Iterator[Span]:
        """Each match, or its group `detail`; with `labels`, from its group `label` on.

        Every line of `text` ends in a line break.
        """
        end = 0
        while hinted := self._hint.search(text, end):
            start, end = text.rfind("\n", 0, hinted.end()) + 1, text.index("\n", hinted.end())
            for match in self._pattern.finditer(text, start, end):
                if self.judge:
                    yield from self.judge(match)
                else:
                    last = "detail" if "detail" in match.re.groupindex else 0
                    first = "label" if labels and "label" in match.re.groupindex else last
                    yield self.kind, match.start(first), match.end(last)

    @cached_property
    def _hint(self) -> re.Pattern[str]:
        return re.compile(self.hint, re.MULTILINE)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE | re.MULTILINE)


def hinted_lines(batch: TextBatch, removals: Sequence[Removal]) -> TextBatch:
    """At least the lines that hold one of the hints. Their origins are positions in `batch`."""
    if len(batch.codes) < SCREENED_CHARACTERS:
        return batch.whole
    import pyarrow.compute as pc

    hints = "|".join(removal.hint for removal in removals).replace(r"\d", r"\p{Nd}")
    return batch.lines_at(np.flatnonzero(pc.match_substring_regex(batch.strings, hints)))
