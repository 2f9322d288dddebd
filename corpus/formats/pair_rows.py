"""A post and its response a row: under named columns, or as the only two."""

from collections.abc import Iterator

from corpus.formats.conversation import DIALOG_ID_NAMES, Conversation, text_of
from dialoom.core.errors import InputError
from dialoom.core.formats import Format
from dialoom.core.records import Header, Records, TableRecords, filled_width, parse_id
from dialoom.core.syntaxes import TextRecords

PLAIN_NAMES = {
    "post": ("question", "query", "prompt", "q", "问题", "提问", "问句", "问", "帖子", "微博"),
    "response": ("resp", "reply", "answer", "a", "回答", "回复", "答案", "答句", "答", "评论"),
}
# Beside a plain name, these are something else, such as the site that a row came from.
_VAGUE_NAMES = {
    "post": ("instruction", "input", "source", "src", "prev", "context", "原文", "上文"),
    "response": ("output", "target", "tgt", "next", "completion", "comment", "下文"),
}
COLUMNS = {name: PLAIN_NAMES[name] + _VAGUE_NAMES[name] for name in PLAIN_NAMES} | {
    "dialog_id": DIALOG_ID_NAMES,
    "split": (),
}
REQUIRED = ("post", "response")
_OTHER_HEADINGS = {
    "role": ("speaker",),
    "text": ("content", "message", "utterance", "label"),
    "id": ("title",),
}
_FEWEST_REGULAR_LINES = 10


def _read_named(records: Records) -> Iterator[Conversation]:
    if header := records.header(COLUMNS, REQUIRED):
        _refuse_rivals(records, header)
    for place, row in records.select(COLUMNS, REQUIRED):
        post, response = text_of(row["post"]), text_of(row["response"])
        if post is None or response is None:
            records.skip(place, "the post or the response is no text")
        elif row.get("dialog_id") in (None, ""):
            yield Conversation(place, (post, response), split=row.get("split"))
        else:
            dialog_id = parse_id(row["dialog_id"], records.where(place), "dialog id")
            yield Conversation(place, (post, response), (), dialog_id, row.get("split"), is_part=True)


def _refuse_rivals(records: Records, header: Header) -> None:
    for name in PLAIN_NAMES.keys() - records.settings.columns.keys():
        for first, *others in ((name,), PLAIN_NAMES[name], _VAGUE_NAMES[name]):
            rivals = [cell for cell in header.cells if records.match([cell], {first: others})]
            if len(rivals) > 1:
                raise InputError(
                    f"{records}: both {rivals[0]!r} and {rivals[1]!r} could be the {name}. "
                    f"Name only the right one {name}."
                )
            if rivals:
                break


def _has_two_columns(records: Records) -> bool:
    if not isinstance(records, TableRecords):
        return False
    widths = [width for _, cells in records.head if (width := filled_width(cells)) > 1]
    return 2 * widths.count(2) > len(widths)


def _fits_bare(records: Records) -> bool:
    """A first row that names any column is a header, and its order can't be trusted."""
    if not _has_two_columns(records) or (isinstance(records, TextRecords) and is_prose(records)):
        return False
    first = next(cells for _, cells in records.head if filled_width(cells) > 1)
    return not records.match(first, COLUMNS | _OTHER_HEADINGS)


def is_prose(records: TextRecords) -> bool:
    """Sentences hold commas and semicolons too, but not on every line of a file, nor just one on nearly all."""
    if records.file.suffix in (".csv", ".tsv") or records.settings.separator:
        return False
    if records.dialect is None:
        return True
    counts = [line.count(records.dialect.separator) for line in records.first_lines if line.strip()]
    return not (
        records.dialect.separator not in ",;"
        or (all(counts) and not records.has_gaps)
        or (len(counts) >= _FEWEST_REGULAR_LINES and counts.count(1) >= 0.8 * len(counts))
    )


def _read_bare(records: Records) -> Iterator[Conversation]:
    first = next(place for place, cells in records.head if any(cells[1:]))  # below any title
    for place, cells in records.values():
        if place < first:
            continue
        if len(cells) == 2:
            yield Conversation(place, cells)
        elif len(cells) > 2 >= filled_width(cells):
            yield Conversation(place, cells[:2])
        else:
            records.skip(place, f"expected two cells, not {len(cells)}")


PAIRS = Format.of_columns(
    "pairs", COLUMNS, REQUIRED, _read_named, wins_over=("two-columns", "blank-lines", "turns", "lists")
)
TWO_COLUMNS = Format("two-columns", "two cells in a row", _fits_bare, _read_bare, can_read=_has_two_columns)
