"""Measures of generated text. Each takes replies as lists of tokens, so it suits any language."""

import math
from collections.abc import Sequence

from sacrebleu.metrics import BLEU

Tokens = Sequence[str]


def ngrams(tokens: Tokens, n: int) -> list[tuple[str, ...]]:
    return [tuple(tokens[start : start + n]) for start in range(len(tokens) - n + 1)]


def share(part: float, whole: float) -> float:
    """`part / whole`, and 0 where there is nothing to count."""
    return part / whole if whole else 0.0


def distinct(replies: Sequence[Tokens], orders: Sequence[int] = (1, 2, 3, 4)) -> dict[str, float]:
    """Different n-grams over all n-grams (Li et al.) and over replies (KBRD), and different whole replies.

    All of these fall as the number of replies grows, so compare them only on sets of one size.
    """
    figures = {"distinct_replies_per_reply": share(len(set(map(tuple, replies))), len(replies))}
    for n in orders:
        found = [ngram for reply in replies for ngram in ngrams(reply, n)]
        different = len(set(found))
        figures[f"distinct_{n}_per_ngram"] = share(different, len(found))
        figures[f"distinct_{n}_per_reply"] = share(different, len(replies))
    return figures


def bleu(replies: Sequence[Tokens], references: Sequence[Tokens], order: int = 4) -> float:
    """Corpus BLEU from 0 to 100 on the given tokens, with one reference a reply and no smoothing."""
    if not replies:
        return 0.0
    scorer = BLEU(tokenize="none", smooth_method="none", max_ngram_order=order, force=True)
    return scorer.corpus_score(list(map(" ".join, replies)), [list(map(" ".join, references))]).score


def perplexity(total_loss: float, tokens: int) -> float:
    """From the summed negative log-likelihood, in nats, of `tokens` tokens."""
    return math.exp(share(total_loss, tokens))
