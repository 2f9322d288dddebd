"""Mixes 64-bit hashes in NumPy, where sums and products wrap around."""

import numpy as np

MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


def scramble(values: np.ndarray) -> np.ndarray:
    """SplitMix64: hashes that are next to each other come out unrelated."""
    values = values + MIXER
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))
