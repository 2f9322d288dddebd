"""How well cosines agree with people's ratings of word pairs."""

import math
import re

import numpy as np

from corpus.vectors.table import WordVectors
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile

Rating = tuple[str, str, float]
_ROW = re.compile(r'"?([^\s,;"|]+)[\s,;"|]+([^\s,;"|]+)[\s,;"|]+(-?[0-9]+(?:[.,][0-9]+)?)[\s,;"|]*')


def read_ratings(file: InputFile) -> list[Rating]:
    """Lines of word, word and rating. Lines above the first of them are a title or header."""
    ratings = []
    for number, line in enumerate(file.lines(), 1):
        if row := _ROW.fullmatch(line.strip()):
            ratings.append((row[1], row[2], float(row[3].replace(",", "."))))
        elif ratings and line.strip(" \t,;"):
            raise InputError(
                f"{file}, line {number}: expected two words and a number. Fix or remove the line."
            )
    if not ratings:
        raise InputError(f"{file}: no ratings here. Write two words and a number on each line.")
    return ratings


def correlate(vectors: WordVectors, ratings: list[Rating]) -> dict[str, float | None]:
    """Spearman's rho over the pairs whose words both have a vector; None if it is undefined."""
    first, second, rated = zip(*ratings, strict=True)
    left, right = vectors.ids(first), vectors.ids(second)
    known = (left >= 0) & (right >= 0)
    cosines = (vectors.matrix[left[known]] * vectors.matrix[right[known]]).sum(axis=1)
    rho = math.nan
    if len(set(cosines)) > 1 and len(set(np.array(rated)[known])) > 1:
        from scipy.stats import spearmanr

        rho = float(spearmanr(cosines, np.array(rated)[known]).statistic)
    return {
        "spearman": None if math.isnan(rho) else round(rho, 4),
        "pairs": len(rated),
        "covered": int(known.sum()),
    }
