"""Takes personal details out of dialogs, and leaves the catalogue's marks and titles as they are."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from corpus.dialogs.catalogue import Item
from corpus.dialogs.records import Dialog
from corpus.text.personal import PLACEHOLDERS, redact

_CONTACT_COLUMN = re.compile(
    r"phone|mobile|\btel\b|fax|contact|account|card|电话|手机|联系|账号", re.IGNORECASE
)
_BARE_PHONE = re.compile(r"\d{10,11}")


def redact_messages(dialogs: Sequence[Dialog], items: Mapping[str, Item]) -> int:
    """Returns how many messages changed."""
    suspects = _holding_details(text for dialog in dialogs for _, text in dialog.messages)
    if not suspects:
        return 0
    # Split by the pattern, a message has its marks and titles at the odd places.
    protected = _protected_pattern(suspects, items)
    split_texts = {text: protected.split(text) for text in suspects}
    redacted = iter(redact([piece for pieces in split_texts.values() for piece in pieces[::2]]))
    new_texts = {
        text: "".join(piece if at % 2 else next(redacted) for at, piece in enumerate(pieces))
        for text, pieces in split_texts.items()
    }
    changed = sum(new_texts.get(text, text) != text for dialog in dialogs for _, text in dialog.messages)
    for dialog in dialogs:
        dialog.messages = [(role, new_texts.get(text, text)) for role, text in dialog.messages]
    return changed


def redact_ids(dialogs: Sequence[Dialog]) -> int:
    """Number the dialogs whose id is an e-mail address or a phone. A hash of a phone could be tried out."""
    ids = list(dict.fromkeys(dialog.dialog_id for dialog in dialogs))
    taken = set(ids)
    numbered = (name for number in count(1) if (name := f"dialog-{number}") not in taken)
    new_ids = {
        old: next(numbered)
        for old, redacted in zip(ids, redact(ids), strict=True)
        if PLACEHOLDERS["email"] in redacted
        or PLACEHOLDERS["phone"] in redacted
        or _BARE_PHONE.fullmatch(old)
    }
    for dialog in dialogs:
        dialog.dialog_id = new_ids.get(dialog.dialog_id, dialog.dialog_id)
    return len(new_ids)


def redact_facts(facts: Sequence[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """For item, column and value. A cell that is one number is a budget or an ISBN, unless its header says phone.

    A cell that is nothing but a detail goes, or its placeholder would become an entity that items share.
    """
    values = list(dict.fromkeys(value for *_, value in facts))
    redacted = dict(zip(values, redact(values), strict=True))
    kept = []
    for item_id, column, value in facts:
        is_amount = value.replace(".", "", 1).isdecimal() and not _CONTACT_COLUMN.search(column)
        if is_amount or redacted[value] not in PLACEHOLDERS.values():
            kept.append((item_id, column, value if is_amount else redacted[value]))
    return kept


def _holding_details(texts: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(texts))
    return [text for text, redacted in zip(distinct, redact(distinct), strict=True) if redacted != text]


def _protected_pattern(texts: Sequence[str], items: Mapping[str, Item]) -> re.Pattern[str]:
    """Only titles that look like a detail themselves: to spare "2001" everywhere would break up card numbers."""
    written = {word for text in texts for word in re.findall(r"@([\w.:/-]*\w)", text)}
    names = [f"@{item_id}" for item_id in written & items.keys()]
    names += _holding_details(item.title for item in items.values())
    choices = "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name)))) or "(?!)"
    return re.compile(rf"(?<![a-z0-9])(?<![0-9][.-])({choices})(?![.-]?[a-z0-9])", re.IGNORECASE)
