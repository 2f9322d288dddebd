from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

EXAMPLES = 5


@dataclass
class Drops:
    """How many triples were left out for each reason, and the first few in alphabetical order."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def note(self, reason: str, count: int, triples: pa.Table) -> None:
        if count:
            self.counts[reason] += count
            lines = pc.binary_join_element_wise(
                triples["subject"], triples["predicate"], triples["object"], " "
            )
            first = lines.take(pc.bottom_k_unstable(lines, EXAMPLES)).to_pylist()
            self.examples[reason] = sorted(self.examples.get(reason, []) + first)[:EXAMPLES]

    def remove(self, reason: str, triples: pa.Table, unwanted: pa.ChunkedArray | np.ndarray) -> pa.Table:
        removed = triples.filter(unwanted)
        self.note(reason, len(removed), removed)
        return triples.filter(pc.invert(unwanted))
