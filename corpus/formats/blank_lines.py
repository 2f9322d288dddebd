"""A turn a line, and a blank line between dialogs."""

from collections.abc import Iterable, Iterator
from itertools import chain

from corpus.formats.conversation import Conversation
from corpus.formats.pair_rows import is_prose
from dialoom.core.errors import InputError
from dialoom.core.formats import Format
from dialoom.core.records import Records
from dialoom.core.syntaxes import TextRecords

MAX_TURNS = 10_000


def gather_lines(records: Records, turns: Iterable[tuple[int, str | None]]) -> Iterator[Conversation]:
    """A turn of None ends a dialog."""
    places: list[int] = []
    texts: list[str] = []
    for place, text in chain(turns, [(0, None)]):
        if text is not None:
            places.append(place)
            texts.append(text)
            if len(texts) > MAX_TURNS:
                raise InputError(
                    f"{records.where(place)}: a dialog of over {MAX_TURNS:,} turns. Mark where each ends."
                )
        elif texts:
            yield Conversation(places[0], texts, places=places)
            places, texts = [], []


def _fits(records: Records) -> bool:
    if not (isinstance(records, TextRecords) and records.file.suffix in (".txt", "") and records.has_gaps):
        return False
    blocks = "\n".join(map(str.strip, records.first_lines)).split("\n\n")
    lengths = [len(block.strip().split("\n")) for block in blocks if block.strip()]
    return 2 * lengths.count(1) <= len(lengths) and is_prose(records)


def _read(records: Records) -> Iterator[Conversation]:
    assert isinstance(records, TextRecords)
    # A damaged line stays as an empty turn, so that its neighbours don't become a pair.
    turns = (
        (place, "" if line is None else line if line.strip() else None) for place, line in records.lines()
    )
    return gather_lines(records, turns)


BLANK_LINES = Format(
    "blank-lines", "a turn on each line", _fits, _read, lambda records: isinstance(records, TextRecords)
)
