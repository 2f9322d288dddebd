"""Draws random samples of a release's links and triples, and turns the verdicts on one into a precision.

A row's id is a hash of its content, and a sample takes the rows in the order of their ids. That order is random,
and a rebuild that leaves the judged rows alone leaves the sample as it was.
"""

from collections import Counter, defaultdict
from math import sqrt
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xxhash import xxh3_64_intdigest

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.syntaxes import read_records
from pipeline.execution.console import say
from pipeline.release.manifest import Precision

type Kind = Literal["catalogue", "mentions", "triples"]

COLUMNS: dict[str, list[str]] = {"kind": [], "sample": [], "row": [], "verdict": []}
VERDICTS = ("right", "wrong", "unsure")
# A rebuild may add rows that the sample would have taken. Past this share of it, they must be judged first.
MOST_PASSED_OVER = 0.1
Z_95 = 1.959964


class Population(NamedTuple):
    what: str
    table: str
    identity: tuple[str, ...]  # the columns that a verdict is about


POPULATIONS: dict[Kind, Population] = {
    "catalogue": Population("catalogue links", "item_links", ("item_id", "iri")),
    "mentions": Population(
        "typed mentions", "mentions", ("dialog_id", "position", "start", "end", "iri", "item_id")
    ),
    "triples": Population("profile triples", "triples", ("post", "response", "key", "value")),
}


def is_typed(mentions: pa.Table) -> pa.ChunkedArray:
    """Marks and annotations are the corpus's own, and no work of the linker's."""
    if "source" not in mentions.column_names:
        return pc.invert(mentions["marked"])
    return pc.is_in(mentions["source"], pa.array(["linker", "correction"]))


class Sample:
    """`rows` are numbers of the table's rows in the order in which to judge them, and `ids` their names."""

    def __init__(self, kind: Kind, table: pa.Table, number: int) -> None:
        self.kind, self.number = kind, number
        rows = np.arange(len(table))
        if kind != "triples":
            rows = rows[is_typed(table) if kind == "mentions" else table["iri"].is_valid()]
        cells = [
            table[name].take(rows).cast(pa.string()).fill_null("") for name in POPULATIONS[kind].identity
        ]
        copies: Counter[bytes] = Counter()  # equal rows are drawn one by one
        hashes = np.empty(len(rows), np.uint64)
        for at, content in enumerate(pc.binary_join_element_wise(*cells, "\t").cast(pa.binary()).to_pylist()):
            copies[content] += 1
            hashes[at] = xxh3_64_intdigest(b"%d %s" % (copies[content], content), seed=number)
        order = np.argsort(hashes)
        self.rows, self._hashes = rows[order], hashes[order]

    def id_at(self, place: int) -> str:
        return f"r{self._hashes[place]:016x}"  # the letter keeps a spreadsheet from taking it for a number

    def place_of(self, row_id: str) -> int | None:
        try:
            place = int(np.searchsorted(self._hashes, np.uint64(int(row_id[1:], 16))))
        except ValueError, OverflowError:
            return None
        return place if place < len(self.rows) and self.id_at(place) == row_id else None

    def has_changed(self, verdicts: dict[str, str]) -> bool:
        """Without the rows that were corrected since, the rest would look better than the table is."""
        return any(self.place_of(row_id) is None for row_id in verdicts)

    def precision(self, verdicts: dict[str, str]) -> Precision | None:
        counts = Counter(verdicts.values())
        right, judged = counts["right"], counts["right"] + counts["wrong"]
        if not judged or self.has_changed(verdicts):
            return None
        reached = 1 + max(self.place_of(row_id) or 0 for row_id in verdicts)
        if reached - len(verdicts) > MOST_PASSED_OVER * reached:
            return None
        low, high = wilson_interval(right, judged)
        return Precision(
            what=POPULATIONS[self.kind].what,
            rows=len(self.rows),
            right=right,
            judged=judged,
            unsure=counts["unsure"],
            low=round(low, 4),
            high=round(high, 4),
        )


def wilson_interval(right: int, judged: int) -> tuple[float, float]:
    centre = right + Z_95**2 / 2
    spread = Z_95 * sqrt(right * (judged - right) / judged + Z_95**2 / 4)
    return max(0.0, centre - spread) / (judged + Z_95**2), (centre + spread) / (judged + Z_95**2)


def read_verdicts(path: Path | None) -> dict[str, tuple[int, dict[str, str]]]:
    """For each kind, the number of its latest sample and the verdict on each row of it."""
    samples: defaultdict[tuple[int, str], dict[str, str]] = defaultdict(dict)
    for line, row in read_records(InputFile(path), COLUMNS, COLUMNS) if path else ():
        if row["kind"] not in POPULATIONS or not row["sample"].isdecimal() or row["verdict"] not in VERDICTS:
            raise InputError(
                f"{path}, line {line}: expected a kind ({', '.join(POPULATIONS)}), a sample's number "
                f"and a verdict ({', '.join(VERDICTS)}). Correct the row or remove it."
            )
        samples[int(row["sample"]), row["kind"]][row["row"]] = row["verdict"]
    return {kind: (number, samples[number, kind]) for number, kind in sorted(samples)}


def measure(release: Path, judged: Path | None) -> list[Precision]:
    """For each of the release's tables that has verdicts which still fit it."""
    verdicts, found = read_verdicts(judged), []
    for kind, population in POPULATIONS.items():
        if kind in verdicts and (table := release / f"{population.table}.parquet").exists():
            number, rows = verdicts[kind]
            if precision := Sample(kind, pq.read_table(table), number).precision(rows):
                found.append(precision)
            else:
                say(
                    f"{judged}: the verdicts no longer fit the {population.what}, so the release states no "
                    "precision for them. Measure again in `dialoom serve`."
                )
    return found
