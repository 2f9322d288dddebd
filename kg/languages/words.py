"""The words of many messages as arrays, so that a question about a million of them is one NumPy call."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# The shapes of a phrase: written as other words are, in a way that says little, or as names are.
PLAIN, UNCLEAR, NAME_LIKE = range(3)
# The ids of the empty word that ends each message, and of the two commonest gaps.
END, NO_GAP, SPACE = 0, 0, 1


@dataclass(eq=False)
class Words(ABC):
    """Word `at` is `typed[ids[at]]`, and `gaps[gap_ids[at]]` stands before it. A run is words `start` to `end`.

    An empty word ends each message, so the word before or after a run always exists. A gap at a message's edge
    may have one space more than was typed.
    """

    typed: list[str]
    folded: list[str]  # each of `typed`
    ids: np.ndarray
    gaps: list[str]
    gap_ids: np.ndarray
    starts: np.ndarray  # in the characters of all messages
    message_starts: np.ndarray

    def __post_init__(self) -> None:
        self.lengths, self.lasts = lengths_of(self.typed), (self.ids == END).nonzero()[0]

    @classmethod
    def of_all(
        cls, messages: Sequence[str], split: Callable[[str], list[str]], fold: Callable[[str], str]
    ) -> Self:
        """`split` gives a text's gaps and words in turn. It is given each distinct piece between spaces only once."""
        text = "  ".join([*messages, ""])
        distinct, pieces = _pieces(text)
        sizes = lengths_of([*distinct, ""]) + 1
        piece_starts, message_starts = _edges(sizes[pieces])[:-1], _edges(lengths_of(messages) + 2)
        pieces[piece_starts.searchsorted(message_starts[1:] - 1)] = len(distinct)

        parts = [*split(" ".join([*distinct, ""])), ""]
        typed, ids = _numbered(parts[1::2], "")
        places, bounds = _edges(lengths_of(parts))[1::2], _edges(sizes)
        firsts = places.searchsorted(bounds).astype(np.int32)
        counts = firsts[1:] - firsts[:-1]
        offsets = places - bounds[:-1].repeat(counts)

        sources = places_in(firsts[pieces], firsts[1:][pieces])
        ids, offsets = ids[sources], offsets[sources]
        starts = piece_starts.repeat(counts[pieces]) + offsets
        gaps, gap_ids = _gaps(text, starts, starts + lengths_of(typed)[ids], offsets == 0)
        return cls(typed, ["", *map(fold, typed[1:])], ids, gaps, gap_ids, starts, message_starts)

    @classmethod
    def of_one(cls, parts: list[str], folded: list[str]) -> Self:
        """From a message that is split already."""
        places, starts = np.arange(len(folded) + 1), _edges(lengths_of(parts))[1::2]
        ids = (places + 1) % len(places)
        return cls(["", *parts[1::2]], ["", *folded], ids, parts[::2], places, starts, places[:1])

    def spans(self, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each run's message, and its start and end in that message's characters."""
        messages = self.lasts.searchsorted(starts)
        origins = self.message_starts[messages]
        stops = self.starts[ends - 1] + self.lengths[self.ids[ends - 1]]
        return messages, self.starts[starts] - origins, stops - origins

    def first_from(self, messages: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The first word that starts at or after each character."""
        return self.starts.searchsorted((self.message_starts[messages] + offsets).astype(np.int32))

    def of_messages(self, values: np.ndarray) -> np.ndarray:
        """A value for each message, as one for each word."""
        return values.repeat(np.diff(self.lasts, prepend=-1))

    def joined(self, starts: np.ndarray, ends: np.ndarray, separator: str) -> list[str]:
        """Each run's folded words."""
        edges = _edges(ends - starts)
        words = list(map(self.folded.__getitem__, self.ids[places_in(starts, ends)].tolist()))
        runs = map(slice, edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        return list(map(separator.join, map(words.__getitem__, runs)))

    def count_typed(self, counted: np.ndarray) -> list[int]:
        """How often each of `typed` is among the counted words."""
        return np.bincount(self.ids[counted], minlength=len(self.typed)).tolist()

    def count(self, counted: np.ndarray) -> Counter[str]:
        """The dictionary words among those counted."""
        counts: Counter[str] = Counter()
        for word, number in zip(self.folded, self.count_typed(counted), strict=True):
            if word and number:
                counts[word] += number
        return counts

    @cached_property
    def capitals(self) -> np.ndarray:
        """Whether each of `typed` starts with one."""
        return flags(lambda word: word[:1].isupper(), self.typed)

    @cached_property
    def adjoins(self) -> np.ndarray:
        """For each word, whether it follows another with no punctuation between them."""
        adjoins = flags(self.is_blank, self.gaps)[self.gap_ids]
        adjoins[self.lasts] = adjoins[self.lasts[:-1] + 1] = adjoins[:1] = False
        return adjoins

    def neighbours(self, starts: np.ndarray, ends: np.ndarray) -> tuple[list[str], list[str]]:
        """The dictionary words just before and after each run, or "" where punctuation stands."""
        before, after = self.ids[starts - 1] * self.adjoins[starts], self.ids[ends] * self.adjoins[ends]
        word = self.folded.__getitem__
        return list(map(word, before.tolist())), list(map(word, after.tolist()))

    @staticmethod
    @abstractmethod
    def is_blank(gap: str) -> bool: ...

    @abstractmethod
    def hold_together(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether each run can be one name."""

    @abstractmethod
    def shapes(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """PLAIN, UNCLEAR or NAME_LIKE for each run."""

    @abstractmethod
    def are_quoted(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray: ...


def flags(test: Callable[[str], object], texts: Collection[str]) -> np.ndarray:
    return np.fromiter(map(test, texts), bool, len(texts))


def lengths_of(texts: Collection[str]) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int32, len(texts))


def places_in(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The ranges from each start to its end, one after another."""
    sizes = ends - starts
    places = (ends - sizes.cumsum(dtype=sizes.dtype)).repeat(sizes)
    places += np.arange(len(places), dtype=places.dtype)
    return places


def _edges(sizes: np.ndarray) -> np.ndarray:
    """Where things of these sizes start when laid end to end, and where the last one ends."""
    edges = np.zeros(len(sizes) + 1, sizes.dtype)
    sizes.cumsum(out=edges[1:])
    return edges


def _pieces(text: str) -> tuple[list[str], np.ndarray]:
    """The distinct pieces that stand before a space, and the place of each piece among them."""
    data = text.encode(errors="surrogatepass")
    # `pa.array` and `to_numpy` would import pandas, which takes longer than loading a linker.
    whole = pa.Array.from_buffers(
        pa.large_binary(), 1, [None, *map(pa.py_buffer, (np.array([0, len(data)]), data))]
    )
    pieces = pc.split_pattern(whole, " ").values[:-1].dictionary_encode()
    distinct = [piece.decode(errors="surrogatepass") for piece in pieces.dictionary.to_pylist()]
    return distinct, np.from_dlpack(pieces.indices).copy() if distinct else np.zeros(0, np.int32)


def _gaps(
    text: str, starts: np.ndarray, ends: np.ndarray, follows_space: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """The distinct gaps, and the place among them of the one before each word."""
    gap_starts = np.concatenate([np.zeros(1, np.int32), ends])[:-1]
    sizes = starts - gap_starts
    gap_ids, other = np.minimum(sizes, SPACE), (sizes > follows_space).nonzero()[0]
    cuts = map(slice, gap_starts[other].tolist(), starts[other].tolist(), strict=True)
    gaps, gap_ids[other] = _numbered(list(map(text.__getitem__, cuts)), "", " ")
    return gaps, gap_ids


def _numbered(texts: list[str], *first: str) -> tuple[list[str], np.ndarray]:
    """The distinct texts, beginning with `first`, and the place of each text among them."""
    numbers = defaultdict(count(len(first)).__next__, {text: at for at, text in enumerate(first)})
    places = np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts))
    return list(numbers), places
