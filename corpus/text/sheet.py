"""Many texts as one array of code points, so that an edit is one pass over all of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from corpus.text.folding import INVISIBLE, fold_table, in_context

BREAK = ord("\n")


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class Sheet:
    """Texts on one line each. `origins[i]` is where character i stood before any edit."""

    def __init__(self, codes: np.ndarray, origins: np.ndarray) -> None:
        self.codes = codes
        self.origins = origins

    @classmethod
    def folded(cls, texts: Sequence[str], simplify: bool) -> Sheet:
        """The texts' own line breaks become spaces, and invisible characters go."""
        joined = "\n".join([in_context(text, simplify) for text in texts]) + "\n"
        codes = fold_table(simplify).take(code_points(joined))
        codes[np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1) - 1] = BREAK
        return cls(codes, np.arange(len(codes), dtype=np.int32)).without(codes == INVISIBLE)

    @cached_property
    def text(self) -> str:
        return str(self.codes.data, "utf-32-le")

    @cached_property
    def _line_ends(self) -> np.ndarray:
        return np.flatnonzero(self.codes == BREAK)

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def line_numbers(self, positions: Sequence[int]) -> np.ndarray:
        return np.searchsorted(self._line_ends, positions)

    def around(self, positions: np.ndarray, distance: int) -> np.ndarray:
        """The code points at `distance` from each position. Both ends of the sheet read as a line break."""
        return self.codes.take(positions + distance, mode="wrap")

    def without(self, unwanted: np.ndarray) -> Sheet:
        """A sheet without the characters at these positions, or under this mask."""
        keep = np.ones(len(self.codes), bool)
        keep[unwanted] = False
        return self if keep.all() else Sheet(self.codes[keep], self.origins[keep])
