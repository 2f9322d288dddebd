"""Finds the runs of words whose letters spell a name, in all messages at once.

Names are held as sorted 64-bit hashes, so a million take little memory and no dictionary has to be filled.
The hash of the bytes b1 b2 ... is b1 * BASE + b2 * BASE**2 + ..., so a run's hash follows from those of its words.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kg.languages.words import END, Words

BASE = np.uint64(0x9E3779B97F4A7C15)
BATCH = 50_000  # names
# The filter before the binary search has about 2**4 places for each hash, up to 2**26 in all.
SPARE_BITS, MAX_BITS = 4, 26


class Runs(NamedTuple):
    """Words `starts` to `ends`, and the row of the name that each run spells."""

    starts: np.ndarray
    ends: np.ndarray
    rows: np.ndarray

    def where(self, chosen: np.ndarray) -> Runs:
        return Runs(self.starts[chosen], self.ends[chosen], self.rows[chosen])

    def unbroken(self, words: Words) -> Runs:
        """Without the runs of several words that can't be one name."""
        whole = self.ends - self.starts == 1
        whole[~whole] = words.hold_together(self.starts[~whole], self.ends[~whole])
        return self.where(whole)


def joined(*runs: Runs) -> Runs:
    return Runs(*map(np.concatenate, zip(*runs, strict=True)))


class NameIndex:
    def __init__(self, names: Sequence[str], cut_anywhere: np.ndarray | None = None) -> None:
        """Words may be run together. A name may be typed with one more space, and with any if `cut_anywhere`."""
        keys, beginnings = [], []
        for first in range(0, len(names) or 1, BATCH):
            spelt = _Spelt(names[first : first + BATCH])
            cuts = ~spelt.is_letter
            if cut_anywhere is not None:
                cuts |= cut_anywhere[first : first + BATCH].repeat(spelt.sizes)
            keys.append(spelt.hashes[spelt.stops])
            beginnings.append(spelt.hashes[cuts])
        hashes = np.concatenate(keys)
        self._rows = hashes.argsort(kind="stable")
        self._keys = _Hashes(hashes[self._rows])
        self._beginnings = _Hashes(np.sort(np.concatenate(beginnings)))
        # For each row, the first that has its letters; and whether that is itself.
        self.preferred_rows = np.empty_like(self._rows)
        self.preferred_rows[self._rows] = self._rows[self._keys.sorted.searchsorted(self._keys.sorted)]
        self.preferred = self.preferred_rows == np.arange(len(names))

    def rows_of(self, key: str) -> list[int]:
        hashes, wanted = self._keys.sorted, _hash_of(key)
        rows: list[int] = self._rows[
            hashes.searchsorted(wanted) : hashes.searchsorted(wanted, "right")
        ].tolist()
        return rows

    def begins_name(self, key: str) -> bool:
        """Whether these are the letters of a name, or of its first words."""
        hashes, wanted = self._beginnings.sorted, _hash_of(key)
        place = hashes.searchsorted(wanted)
        return bool(place < len(hashes) and hashes[place] == wanted)

    def runs(self, words: Words) -> Runs:
        """Every run that spells a name, whatever punctuation it holds, with the preferred row."""
        spelt, ids = _Spelt(words.folded), words.ids
        hashes, scales = spelt.hashes[spelt.stops], spelt.scales[spelt.stops]
        named, places = self._keys.find(hashes)
        rows = np.full(len(hashes), -1)
        rows[named] = self._rows[places]
        rows[END] = -1
        starts = (rows >= 0)[ids].nonzero()[0]
        found = [Runs(starts, starts + 1, rows[ids[starts]])]

        starts, size = ids.nonzero()[0], 1
        keys, scale = hashes[ids[starts]], scales[ids[starts]]
        while len(starts):
            following = ids[starts + size]
            keys, size = keys + scale * hashes[following], size + 1
            going = self._beginnings.find(keys)[0]
            going = going[following[going] != END]
            starts, keys, scale = starts[going], keys[going], scale[going] * scales[following[going]]
            named, places = self._keys.find(keys)
            found.append(Runs(starts[named], starts[named] + size, self._rows[places]))
        return joined(*found)


def _hash_of(key: str) -> np.uint64:
    """For one key, this is twenty times as quick as `_Spelt`."""
    value, base = 0, int(BASE)
    for byte in reversed(key.encode()):
        value = (value + byte) * base % 2**64
    return np.uint64(value)


class _Hashes:
    def __init__(self, hashes: np.ndarray) -> None:
        self.sorted = hashes
        bits = min(len(hashes).bit_length() + SPARE_BITS, MAX_BITS)
        self._shift = np.uint64(64 - bits)
        self._filter = np.zeros(2**bits, bool)
        self._filter[(hashes >> self._shift).view(np.int64)] = True

    def find(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of `wanted` are here, and the first place of each in `sorted`."""
        likely = self._filter[(wanted >> self._shift).view(np.int64)].nonzero()[0]
        places = self.sorted.searchsorted(wanted[likely])
        present = self.sorted.take(places, mode="clip") == wanted[likely]
        return likely[present], places[present]


class _Spelt:
    """Names as bytes, each closed by a line break. `hashes` has, at each byte, that of its name's letters so far."""

    def __init__(self, names: Sequence[str]) -> None:
        data = np.frombuffer("\n".join([*names, ""]).encode(), np.uint8)
        self.is_letter = data > ord(" ")
        self.stops = (data == ord("\n")).nonzero()[0]
        self.sizes = self.stops - np.concatenate([[-1], self.stops[:-1]])
        places = self._sums(self.is_letter.astype(np.int64))
        powers = np.full(places.max(initial=0) + 1, BASE)
        powers[0] = 1
        self.scales = powers.cumprod()[places]
        self.hashes = self._sums(data * self.is_letter * self.scales)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Running sums that start anew with each name."""
        sums = values.cumsum()
        firsts = self.stops + 1 - self.sizes
        sums -= (sums[firsts] - values[firsts]).repeat(self.sizes)
        return sums
