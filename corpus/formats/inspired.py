"""INSPIRED, in its own table and as UniCRS stores it. Both say which films each message names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from corpus.formats import message_rows
from corpus.formats.conversation import Annotation, Conversation, Extras, annotations_of, mostly
from corpus.formats.turn_lists import TurnListReader
from dialoom.core.formats import Format
from dialoom.core.records import Records, cell_text

COLUMNS = message_rows.COLUMNS | {"utt_id": (), "movies": ()}
REQUIRED = (*message_rows.REQUIRED, "utt_id", "movies")


def _read_table(records: Records) -> Iterator[Conversation]:
    def rows() -> Iterator[tuple[int, dict[str, Any]]]:
        for place, row in records.select(COLUMNS, REQUIRED):
            row["text"] = cell_text(row["text"]).replace("QUOTATION_MARK", '"')
            row["position"] = row["utt_id"]
            row["items"] = row["movies"] and _titles(cell_text(row["movies"]).split(";"))
            yield place, row

    return message_rows.gather_messages(records, rows(), names_titles=True)


def _is_unicrs(record: Any) -> bool:
    return isinstance(record, list) and any(
        isinstance(turn, dict) and turn.keys() >= {"role", "text", "movie"} for turn in record
    )


def _read_unicrs(records: Records) -> Iterator[Conversation]:
    for conversation, record in TurnListReader(records).read():
        if _is_unicrs(record):
            turns = [turn if isinstance(turn, dict) else {} for turn in record]
            annotations = [found for number, turn in enumerate(turns) for found in _annotations(number, turn)]
            written = zip(turns, conversation.texts, strict=True)
            conversation.texts = [cell_text(turn.get("marked_text", text)) for turn, text in written]
            conversation.dialog_id = cell_text(turns[0].get("dialog_id"))
            conversation.extras = Extras(annotations=annotations, names_titles="item_id" not in turns[0])
        yield conversation


def _annotations(number: int, turn: dict[str, Any]) -> list[Annotation]:
    """`dialoom export unicrs` adds each item's id, and its span in `marked_text`, the text with its @id marks."""
    match turn:
        case {"item_id": [*item_ids], "item_span": [*spans]} if len(spans) == len(item_ids):
            return [
                _spanning(number, cell_text(item), span) for item, span in zip(item_ids, spans, strict=True)
            ]
        case {"movie": [*titles]}:
            return annotations_of(number, _titles(titles))
    return []


def _spanning(turn: int, item_id: str, span: Any) -> Annotation:
    match span:
        case [int(start), int(end)]:
            return Annotation(turn, item_id, start, end)
    return Annotation(turn, item_id)


def _titles(written: list[Any]) -> list[str]:
    """A film of unknown year is written `Title ()`."""
    return [cell_text(title).strip().removesuffix("()") for title in written]


INSPIRED = replace(
    Format.of_columns("inspired", COLUMNS, REQUIRED, _read_table, wins_over=("messages",)), needs={}
)
UNICRS = Format(
    "unicrs",
    "a list of turns with role, text and movie",
    lambda records: mostly(records, _is_unicrs),
    _read_unicrs,
    wins_over=("turns",),
)
