"""The responder's words. It reads them in lower case and writes each in its usual case."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

from train.responder.tokens import NAMED_ITEM, NEW_ITEM, SENTENCE_MARKS, TokenizedTurn

SPECIAL = ("<rare>", "<end>", NEW_ITEM, NAMED_ITEM)
RARE, END, ITEM, NAMED = range(len(SPECIAL))
UNKNOWN_WORD = "<unknown>"


class Vocabulary:
    """Ids: the special tokens, the words by their frequency in replies, and last the unknown word."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word.lower(): index for index, word in enumerate(self.words)}
        self.unknown = self.ids[UNKNOWN_WORD]

    @classmethod
    def build(cls, turns: Iterable[TokenizedTurn], min_count: int, max_words: int) -> Self:
        counts: Counter[str] = Counter()
        in_replies: Counter[str] = Counter()
        inside_sentences: Counter[str] = Counter()
        for role, words, _ in turns:
            folded = [word.lower() for word in words]
            counts.update(folded)
            if role == "recommender":
                in_replies.update(folded)
            inside_sentences.update(word for before, word in pairwise(words) if before not in SENTENCE_MARKS)
        kept = [word for word, count in counts.items() if count >= min_count and word not in SPECIAL]
        kept = sorted(kept, key=lambda word: (-counts[word], word))[: max_words - len(SPECIAL) - 1]
        kept.sort(key=lambda word: -in_replies[word])
        rising = sorted(inside_sentences, key=lambda word: (inside_sentences[word], word))
        usual_case = {word.lower(): word for word in rising}
        return cls([*SPECIAL, *(usual_case.get(word, word) for word in kept), UNKNOWN_WORD])

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self.ids.get(word.lower(), self.unknown) for word in words]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.words[index] for index in ids]
