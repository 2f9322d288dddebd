"""Links every message of a corpus."""

import gc
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.tables import rows_table
from kg.languages.language import MARK
from kg.linking.annotations import Annotated, Span
from kg.linking.corpus import Part, dialog_starts
from kg.linking.frames import among, as_table, mapped
from kg.linking.lexicon import MENTIONS
from kg.linking.linker import NOTHING, Linker, Mention, Reading, marking


def link_messages(linker: Linker, corpus: Sequence[Part], annotated: Annotated | None = None) -> pa.Table:
    """The MENTIONS of the messages."""
    spans: dict[str, list[list[Span]]] = defaultdict(list)
    for (dialog_id, _), message in (annotated or {}).items():
        spans[dialog_id].append(message.spans)
    with _without_collector():
        tables = [_link_part(linker, part, spans) for part in corpus]
    return pa.concat_tables([MENTIONS.empty_table(), *tables]).combine_chunks()


def count_unknown_marks(linker: Linker, corpus: Sequence[Part]) -> int:
    count = 0
    for part in corpus:
        marks = np.bincount(part.marks["number"].to_numpy(), minlength=len(part.texts))
        unmarked = pc.count_substring(part.texts, MARK).to_numpy() - marks
        numbers = unmarked.nonzero()[0]
        unknown = np.fromiter(map(linker.marks.count_unknown, part.texts.take(numbers).to_pylist()), int)
        count += int(unknown @ np.bincount(part.numbers)[numbers])
    return count


@contextmanager
def _without_collector() -> Iterator[None]:
    """Mentions form no cycles, and looking for some would take a quarter of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _link_part(linker: Linker, part: Part, spans: Mapping[str, list[list[Span]]]) -> pa.Table:
    """Three messages in four hold marks at most, and bear on no other. Those need not pass through Python."""
    spotted, namesakes = linker.narrowed(linker.spotter.read(part.words))
    is_followed = np.full(len(part.texts), bool(spans or linker.lexicon.corrections))
    is_followed[[*spotted.spots, *spotted.loose]] = True
    is_followed[part.marks.filter(among("item_id", namesakes))["number"].to_numpy()] = True
    in_followed = is_followed[part.marks["number"].to_numpy()]
    readings = linker.read(spotted, part.marks.filter(in_followed).iter_rows())
    followed = _follow(linker, part, np.flatnonzero(is_followed[part.numbers]), readings, spans)

    marks = part.marks.filter(~in_followed)
    marks = marks.with_columns(iri=mapped(marks["item_id"], linker.lexicon.iri_of))
    marks = (
        pl.DataFrame({"number": part.numbers})
        .with_row_index("row")
        .join(marks, "number", maintain_order="left_right")
    )
    example = pl.DataFrame(_as_table([marking(0, 0, None, None)])).drop("start", "end", "iri", "item_id")
    mentions = pl.concat(
        [followed, marks.join(example, how="cross", maintain_order="left").select(followed.columns)]
    )
    mentions = mentions.sort("row", maintain_order=True)
    return as_table(pl.DataFrame(part.places)[mentions["row"]].hstack(mentions), MENTIONS)


def _follow(
    linker: Linker,
    part: Part,
    rows: np.ndarray,
    readings: Mapping[int, Reading],
    spans: Mapping[str, list[list[Span]]],
) -> pl.DataFrame:
    """The mentions in these rows of the part, with the `row` of each."""
    numbers, firsts = part.numbers[rows], dialog_starts(part.places)
    texts, own = (
        part.texts.take(numbers).to_pylist(),
        [readings.get(number, NOTHING) for number in numbers.tolist()],
    )
    bounds = pairwise([*rows.searchsorted(firsts).tolist(), len(rows)])
    linked: list[list[Mention]] = []
    for dialog_id, (start, end) in zip(
        part.places["dialog_id"].take(firsts).to_pylist(), bounds, strict=True
    ):
        linked += linker.follow(texts[start:end], own[start:end], spans.get(dialog_id))
    table = pl.DataFrame(_as_table(chain.from_iterable(linked)))
    return table.with_columns(row=pl.Series(rows.repeat(list(map(len, linked))), dtype=pl.UInt32))


def _as_table(mentions: Iterable[Mention]) -> pa.Table:
    return rows_table(mentions, pa.schema(map(MENTIONS.field, Mention._fields)))
