"""What a corpus itself says its messages name, as rows that point into the catalogue and the final text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpus.dialogs.catalogue import Item, parse_item
from corpus.dialogs.records import Dialog, Mention


def resolve_mentions(dialogs: Sequence[Dialog], items: dict[str, Item]) -> int:
    """Give each mention its item's id, and return how many name none and are left out.

    Where the format says so, a title that the catalogue lacks becomes an item, with that title as its id.
    """
    if not any(dialog.mentions for dialog in dialogs):
        return 0
    by_title: dict[tuple[str, int | None], list[str]] = {}
    for item in items.values():
        for year in {item.year, None}:
            by_title.setdefault((item.title.casefold(), year), []).append(item.item_id)
    exact = {(item.title, item.year): item.item_id for item in reversed(items.values())}

    def find(name: str, dialog: Dialog) -> str | None:
        adds = dialog.extras.adds_items
        if not adds and (item_id := name.removeprefix("@")) in items:
            return item_id
        item = parse_item(name, name, "", dialog.place)
        if (item.title, item.year) in exact:
            return exact[item.title, item.year]
        namesakes = by_title.get((item.title.casefold(), item.year), [])
        if len(namesakes) == 1:
            return namesakes[0]
        if not adds:
            return None
        item_id = f"title:{name}" if item.item_id in items else item.item_id  # "300" may be another item's id
        items[item_id], exact[item.title, item.year] = replace(item, item_id=item_id), item_id
        return item_id

    unknown = 0
    for dialog in dialogs:
        found = [(mention, find(mention.item, dialog)) for mention in dialog.mentions]
        dialog.mentions = [mention._replace(item=item_id) for mention, item_id in found if item_id]
        unknown += len(found) - len(dialog.mentions)
    return unknown


def annotation_rows(dialog: Dialog) -> Iterator[tuple[str, int, str, int | None, int | None]]:
    rows = (
        (
            dialog.dialog_id,
            mention.position,
            mention.item,
            *_span(mention, dialog.messages[mention.position][1]),
        )
        for mention in dialog.mentions
    )
    return iter(dict.fromkeys(rows))


def _span(mention: Mention, text: str) -> tuple[int | None, int | None]:
    """Cleaning and redaction move the words, so take them where they stand nearest to their old place."""
    starts = [found.start() for found in re.finditer(re.escape(mention.words), text)] if mention.words else []
    if not starts:
        return None, None
    start = min(starts, key=lambda start: abs(start - mention.near))
    return start, start + len(mention.words)
