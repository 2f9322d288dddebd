"""ChatterBot's corpus files: under `conversations`, lists of texts."""

from corpus.formats.turn_lists import has_turn_texts, read_turn_lists
from dialoom.core.formats import Format
from dialoom.core.records import Records


def _fits(records: Records) -> bool:
    return has_turn_texts(records) and records.section(records.head[0][0]) == "conversations"


CHATTERBOT = Format(
    "chatterbot", "lists of texts under conversations", _fits, read_turn_lists, wins_over=("lists",)
)
