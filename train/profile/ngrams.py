"""The runs of tokens that occur in the training replies.

A small decoder knows what to talk about sooner than it knows grammar. Keeping each run of a few
tokens to those that somebody wrote makes its replies fluent, and it still chooses and joins them.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from train.profile.vocabulary import END, START

MOST_NGRAMS = 5_000_000
RADIX = 1_000_003  # codes of long runs wrap around, which makes them hashes


def _codes(runs: np.ndarray) -> np.ndarray:
    """[..., order] token ids to [...] numbers."""
    return runs.astype(np.int64) @ RADIX ** np.arange(runs.shape[-1] - 1, -1, -1, dtype=np.int64)


class KnownNgrams:
    def __init__(self, codes: np.ndarray, order: int) -> None:
        self.codes, self.order = codes, order

    @classmethod
    def count(cls, replies: Iterable[pa.ListArray], order: int) -> KnownNgrams:
        """A reply is taken with START repeated before it and END after it."""
        codes = np.empty(0, np.int64)
        for part in filter(len, replies):
            lengths = part.value_lengths().to_numpy()
            padded = np.full((len(part), order + lengths.max()), START, np.int32)
            body = padded[:, order - 1 :]
            steps = np.arange(body.shape[1])
            body[steps < lengths[:, None]] = part.flatten().to_numpy()
            body[steps == lengths[:, None]] = END
            runs = np.lib.stride_tricks.sliding_window_view(padded, order, axis=1)[steps <= lengths[:, None]]
            codes = np.union1d(codes, _codes(runs))
            if len(codes) >= MOST_NGRAMS:
                break
        return cls(codes, order)

    def allow(self, written: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """Which of [B, K] next tokens may follow the [B, T] tokens written so far."""
        history = np.pad(written, ((0, 0), (self.order - 1, 0)), constant_values=START)[:, written.shape[1] :]
        codes = _codes(history)[:, None] * RADIX + choices
        return self.codes.take(self.codes.searchsorted(codes), mode="clip") == codes
