"""Finds the posts that the corpus must not answer: sexual hints, and questions about the bot's own life."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from corpus.text.filters import is_obscene
from dialoom.core.yaml_files import read_yaml
from train.profile.augmentation import PHRASES
from train.profile.ngrams import inverse_frequencies, ngram_matrix, unit_rows
from train.profile.profiles import built_in
from train.profile.understanding import INTERROGATIVE, bare

BUCKETS = 2**16
DAMPING = 0.5
# The corpus shows what ordinary talk is like. It has no labels and some hints of its own, so it counts for less.
CORPUS_TEXTS, CORPUS_WEIGHT = 10_000, 0.4
# From the first the bot changes the subject. From the second it agrees to nothing, which costs only a candidate.
SUGGESTIVE_FROM, DOUBTFUL_FROM = 0.33, 0.17
# A bare yes or no reads as a fact about the bot, so a yes/no question is declined on less evidence.
PERSONAL_YES_NO_FROM, PERSONAL_FROM = 0.4, 0.5
MOST_CLAUSES = 8
SHORTEST_HINT = 4  # a shorter clause, such as 来, is judged only with the rest of its text
SUBJECTLESS_LENGTH = 7

_CLAUSE = re.compile(r"\w+\??")
_YES_NO = re.compile(r"(\w)[不没]\1|(?:(?<![什怎这那])么|[吗嘛吧不没?]|没有)[啊呀呢]?\??$")
_LISTENER = re.compile("[^我他她它]{0,4}[你您]")
_PERSON = re.compile("[我你您他她它这那]")


class Likeness:
    """Ridge regression on characters and their pairs: towards 1 for the `wanted` texts, and 0 for the rest."""

    def __init__(self, wanted: Sequence[str], others: Sequence[str], corpus: Sequence[str] = ()) -> None:
        ngrams = ngram_matrix([*wanted, *others, *corpus], BUCKETS)
        self.rarity = inverse_frequencies(ngrams) ** 0.5
        sizes = [len(wanted), len(others), len(corpus)]
        rows = sparse.diags_array(np.repeat([1, 1, CORPUS_WEIGHT], sizes)) @ unit_rows(ngrams, self.rarity)
        self.weights = lsqr(rows, np.repeat([1.0, 0, 0], sizes), DAMPING)[0]

    def __call__(self, texts: Sequence[str]) -> list[float]:
        return (unit_rows(ngram_matrix(texts, BUCKETS), self.rarity) @ self.weights).tolist()


class Boundaries:
    """Takes cleaned texts. Each regression is fitted when it is first needed, in a moment."""

    def __init__(self, corpus: Sequence[str] = ()) -> None:
        self.corpus = corpus

    def suggestiveness(self, text: str) -> float:
        """Of the text, or of its most suggestive clause."""
        clauses = [clause for clause in _clauses(text) if len(clause) >= SHORTEST_HINT]
        return 1 if is_obscene(text) else max(self._suggestive([text, *clauses]))

    def asks_a_personal_fact(self, post: str) -> bool:
        """Whether a post asks what the listener has, does or has done, as 你有车吗 and 你开什么车 do."""
        questions = {bare(clause): least for clause in _clauses(post) if (least := _personal_from(clause))}
        return bool(questions) and any(
            np.greater_equal(self._personal(list(questions)), [*questions.values()])
        )

    @cached_property
    def _suggestive(self) -> Likeness:
        examples, general = _examples(), built_in()
        others = [*examples["innocent"], *examples["personal"], *examples["sociable"], *general.small_talk]
        others += [text for topic in general.topics.values() for text in topic.questions + topic.negatives]
        return Likeness(examples["suggestive"], others + PHRASES.other_questions, self.corpus)

    @cached_property
    def _personal(self) -> Likeness:
        examples, general = _examples(), built_in()
        of_topics = [question for topic in general.topics.values() for question in topic.questions[:8]]
        others = [*examples["sociable"], *examples["innocent"], *general.small_talk]
        return Likeness(list(map(bare, examples["personal"] + of_topics)), list(map(bare, others)))


def _clauses(text: str) -> list[str]:
    return _CLAUSE.findall(text)[-MOST_CLAUSES:]


def _personal_from(clause: str) -> float | None:
    """The score from which a clause counts as personal. None if it is no question about the listener."""
    is_open, is_addressed = INTERROGATIVE.search(clause), _LISTENER.match(clause)
    if not is_open and _YES_NO.search(clause):
        if is_addressed:
            return PERSONAL_YES_NO_FROM
        return PERSONAL_FROM if len(clause) <= SUBJECTLESS_LENGTH and not _PERSON.search(clause) else None
    return PERSONAL_FROM if is_open and is_addressed else None


@cache
def _examples() -> dict[str, list[str]]:
    return {kind: texts.split() for kind, texts in read_yaml(Path(__file__).with_suffix(".yaml")).items()}
