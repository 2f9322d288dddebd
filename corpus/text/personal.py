"""Finds phone, card, account and id numbers, e-mail addresses and secrets, in any language."""

import re
from collections.abc import Sequence
from itertools import batched, groupby

import numpy as np

from corpus.text.emails import EMAILS
from corpus.text.folding import TextBatch
from corpus.text.numbers import NUMBERS
from corpus.text.passwords import SECRETS, TOKEN
from corpus.text.removals import find_spans
from corpus.text.said_numbers import SAID_NUMBER

DETAILS = (*SECRETS, *EMAILS, *NUMBERS, SAID_NUMBER, TOKEN)
PLACEHOLDERS = {
    "email": "[email]",
    "phone": "[phone]",
    "id_number": "[number]",
    "user_id": "[id]",
    "secret": "[secret]",
}
_TEXTS_PER_BATCH = 20_000


def redact(texts: Sequence[str]) -> list[str]:
    """The texts with a placeholder for each personal detail, and no other change."""
    return [text for batch in batched(texts, _TEXTS_PER_BATCH, strict=False) for text in _redacted(batch)]


def has_personal_detail(text: str) -> bool:
    """Also true where a tokenizer has put spaces into the number or address."""
    closed_up = re.sub(r" ?([_=&?/#()*~-]) ?|(?<=[^ -~]) | (?=[^ -~])", r"\1", text)
    closed_up = re.sub(r" ?@ (\S+) \. ", r"@\1.", closed_up)
    return redact([text, closed_up]) != [text, closed_up]


def _redacted(texts: Sequence[str]) -> list[str]:
    batch = TextBatch.folded(texts, simplify=False)
    found = sorted(find_spans(batch, DETAILS), key=lambda detail: (detail[1], -detail[2]))
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    redacted = list(texts)
    for line, details in groupby(found, lambda detail: int(batch.line_numbers([detail[1]])[0])):
        pieces, done = [], 0
        for kind, start, end in details:
            first, last = batch.origins[[start, end - 1]] - text_starts[line]
            if first >= done:
                pieces += [texts[line][done:first], PLACEHOLDERS[kind]]
            done = max(done, last + 1)
        redacted[line] = "".join([*pieces, texts[line][done:]])
    return redacted
