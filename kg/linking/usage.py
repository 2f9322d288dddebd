"""Learns from the training dialogs which words are everyday words, and which stand next to titles.

With few dialogs, the built-in word list and the domain file's cues decide.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

import numpy as np
import pyarrow as pa

from dialoom.core.tables import rows_table
from kg.languages.language import MARK, Language, key_of
from kg.languages.words import SPACE
from kg.linking.corpus import Part
from kg.linking.domain import Domain
from kg.linking.index import NameIndex, Runs
from kg.linking.lexicon import WORDS

CUE_WEIGHT = 1.2
# Occurrences after which what the dialogs show of a word counts as much as what was assumed.
PRIOR_COUNT = 30
# Below this share of all words, there are too few marks or capitals to learn from.
MIN_SHARE = 0.005


class Usage:
    """Counts of the words in the training messages. A message that is repeated counts once."""

    def __init__(self, corpus: Sequence[Part], language: Language) -> None:
        self.corpus, self.language = corpus, language
        self.counts, self.marks = Counter[str](), Counter[str]()
        self.before_mark, self.after_mark = Counter[str](), Counter[str]()
        inside = Counter[str]()  # as typed, after another word and a plain space
        for part in corpus:
            words, counted = part.words, part.words.of_messages(part.counted)
            self.counts.update(words.count(counted))
            is_inside = counted & (words.gap_ids == SPACE) & words.adjoins
            inside.update(dict(zip(words.typed, words.count_typed(is_inside), strict=True)))
            self._count_marks(part)
        del inside[""], self.before_mark[""], self.after_mark[""]

        enough = MIN_SHARE * self.counts.total()
        self.has_marks = self.marks.total() > enough
        self.has_capitals = sum(count for word, count in inside.items() if word[0].isupper()) > enough
        # Lower case counts for a word being everyday, and a capital six times against it.
        lower_case_lead: Counter[str] = Counter()
        for word, count in inside.items() if self.has_capitals else ():
            lower_case_lead[language.fold(word)] += -6 * count if word[0].isupper() else count
        self.listed = language.everyday_words()
        self.everyday = self.listed | {word for word, lead in lower_case_lead.items() if lead >= 4}

    def shapes(self, names: Sequence[str]) -> dict[str, list[int]]:
        """For the key of each name that occurs outside longer ones, how often it does in each shape."""
        index = NameIndex(names)
        shapes: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for part in self.corpus:
            runs = index.runs(part.words)
            runs = runs.where(part.words.of_messages(part.counted)[runs.starts]).unbroken(part.words)
            starts, ends, rows = _outermost(runs, len(part.words.ids))
            counts = np.bincount(3 * rows + part.words.shapes(starts, ends))
            for cell in counts.nonzero()[0].tolist():
                shapes[key_of(names[cell // 3])][cell % 3] += int(counts[cell])
        return dict(shapes)

    def words_table(self, domain: Domain) -> pa.Table:
        cues = {key_of(self.language.fold_name(cue)) for cue in domain.title_cues}
        mark_rate = self.marks.total() / max(1, self.counts.total())

        def weight(word: str, beside_mark: Counter[str], assumed: float) -> float:
            """The log of how much likelier a mark is beside this word than elsewhere, damped."""
            count = self.counts[word] * self.has_marks
            trust = count / (count + PRIOR_COUNT)
            seen = 0.7 * max(-3.0, log((beside_mark[word] + 0.5) / (count * mark_rate + 0.5)))
            return round(trust * seen + (1 - trust) * assumed, 2)

        rows = [
            (
                word,
                self.counts[word],
                word in self.everyday,
                weight(word, self.before_mark, CUE_WEIGHT * (word in cues)),
                weight(word, self.after_mark, 0.0),
            )
            for word in sorted({*self.counts, *self.everyday, *cues} - {MARK, ""})
        ]
        return rows_table(rows, WORDS)

    def _count_marks(self, part: Part) -> None:
        marks = part.marks.filter(part.counted[part.marks["number"].to_numpy()])
        numbers, *edges = (marks[column].to_numpy() for column in ("number", "start", "end"))
        before, after = part.words.neighbours(*(part.words.first_from(numbers, edge) for edge in edges))
        self.marks.update(dict(marks["item_id"].value_counts().iter_rows()))
        self.before_mark.update(before)
        self.after_mark.update(after)


def _outermost(runs: Runs, words: int) -> Runs:
    """Those that lie within no other."""
    reach = np.zeros(words + 1, runs.ends.dtype)  # at a word, the last end of the runs that start before it
    np.maximum.at(reach, runs.starts + 1, runs.ends)
    np.maximum.accumulate(reach, out=reach)
    return runs.where((runs.ends > reach[runs.starts]) & (runs.ends == reach[runs.starts + 1]))
