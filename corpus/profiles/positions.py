"""Labels the token of each response that a profile value replaces. No step loops over tokens in Python.

    paper    takes the highest cosine with one value of the key, and skips words without a vector.
    cosine   takes the nearest of all the key's values and synonyms, and makes vectors for numbers and unseen words.
    guided   also adds a bonus to the tokens in which mining found the value, and then labels that whole value.

A label is doubtful, and left out of training, if its margin is below `min_margin`, or if under `guided` the winner is
not in the mined value.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import dask
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from scipy import sparse

from corpus.languages.chinese import LANGUAGE
from corpus.profiles.schemas import POSITIONS, POSITIONS_FILE, TRIPLES_FILE
from corpus.profiles.settings import PositionSettings
from corpus.profiles.spec import ProfileSpec
from corpus.text.folding import ranges
from corpus.vectors.table import VECTORS_FILE, WordVectors, unit_rows
from dialoom.core.tables import written_by

COLUMNS = ["triple_id", "key", "value_start", "value_end", "response_tokens"]
# Added to the cosine of the tokens in which mining found the value.
MINED_BONUS = 0.6
# Stands in for the cosine of such a token when not even its characters have vectors.
NEUTRAL_COSINE = 0.3
SUFFIXED_COSINE = 0.95
TRIPLES_PER_TASK = 100_000
TASKS_AT_ONCE = 16
MEASURED_TRIPLES = 5000


class PositionLabeller:
    def __init__(self, spec: ProfileSpec, vectors: WordVectors, settings: PositionSettings) -> None:
        self.keys = pa.array(spec.keys)
        self.settings = settings
        self.guided = settings.method == "guided"
        self.cosines = (PaperCosines if settings.method == "paper" else GuidedCosines)(spec, vectors)
        self.remembered = np.full((len(vectors.words), len(spec.keys)), np.inf, np.float32)

    @classmethod
    def load(cls, mined: Path, vectors: Path, settings: PositionSettings) -> Self:
        return cls(ProfileSpec.load(mined), WordVectors.load(vectors), settings)

    def label(self, triples: pa.Table) -> pa.Table:
        """A row of POSITIONS for each row of `triples`, whose value span may be null. Ties go to the left."""
        responses = triples["response_tokens"].combine_chunks()
        tokens = responses.flatten().dictionary_encode()
        words = tokens.indices.to_numpy()
        lengths = responses.value_lengths().to_numpy()
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        keys = pc.index_in(triples["key"], self.keys).to_numpy()
        cosines = self._table(tokens.dictionary.to_pylist())[words, np.repeat(keys, lengths)]

        # Characters are counted through all responses, as if they were one text.
        edges = np.concatenate([[0], np.cumsum(pc.utf8_length(tokens.dictionary).to_numpy()[words])])
        origin = edges[offsets[:-1]]
        start, end = (origin + triples[name].fill_null(0).to_numpy() for name in ("value_start", "value_end"))
        was_mined = (end > start) & self.guided
        first, after = np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, end)

        scores = np.fmax(cosines, -np.inf)
        mined = ranges(first[was_mined], after[was_mined])
        scores[mined] = np.nan_to_num(cosines[mined], nan=NEUTRAL_COSINE) + MINED_BONUS
        best = _maxima(scores, offsets)
        found = np.isfinite(best)
        winners = np.flatnonzero(scores == np.repeat(best, lengths))
        winner = np.append(winners, 0)[np.searchsorted(winners, offsets[:-1])]

        confirmed = was_mined & (first <= winner) & (winner < after)
        first, after = np.where(confirmed, first, winner), np.where(confirmed, after, winner + found)
        start, end = np.where(confirmed, start, edges[first]), np.where(confirmed, end, edges[after])
        scores[ranges(first[found], after[found])] = -np.inf
        margin = np.where(found, best - np.maximum(_maxima(scores, offsets), 0), 0).round(4)

        spans = (first - offsets[:-1], after - offsets[:-1], start - origin, end - origin)
        columns = [
            triples["triple_id"],
            *(pa.array(span, pa.int32(), mask=~found) for span in spans),
            pa.ListArray.from_arrays(offsets, np.where(np.isnan(cosines), 0, cosines)),
            margin,
            ~found | (margin < self.settings.min_margin) | (self.guided & ~confirmed),
        ]
        return pa.table(columns, schema=POSITIONS)

    def _table(self, words: list[str]) -> np.ndarray:
        """[words, keys]. Batches share most words, so those of the vocabulary are worked out only once."""
        ids = self.cosines.vectors.ids(words)
        table = np.full((len(words), len(self.keys)), np.inf, np.float32)
        table[ids >= 0] = self.remembered[ids[ids >= 0]]
        new = np.flatnonzero(np.isinf(table).any(axis=1))
        table[new] = self.cosines.table([words[row] for row in new])
        self.remembered[ids[ids >= 0]] = table[ids >= 0]
        return table


def label_positions(mined: Path, vectors: Path, settings: PositionSettings, out: Path) -> Counter[str]:
    """Write the labels of the triples in the folder `mined` to the folder `out`, and count them by outcome."""
    path = written_by("mine-profiles", mined / TRIPLES_FILE).resolve()
    written_by("embed-words", vectors / VECTORS_FILE)
    # The vectors are too large to travel in the task graph, so a worker reads them.
    shared = dask.delayed(PositionLabeller.load)(mined.resolve(), vectors.resolve(), settings)
    tasks = [dask.delayed(_label_groups)(shared, path, groups) for groups in _runs(pq.read_metadata(path))]
    counts: Counter[str] = Counter()
    with pq.ParquetWriter(
        out / POSITIONS_FILE, POSITIONS, use_dictionary=False, write_statistics=False
    ) as writer:
        for first in range(0, len(tasks), TASKS_AT_ONCE):
            for labels in dask.compute(*tasks[first : first + TASKS_AT_ONCE]):
                writer.write_table(labels)
                doubtful, unlabelled = (
                    labels["doubtful"].combine_chunks().true_count,
                    labels["position"].null_count,
                )
                counts.update(
                    sure=len(labels) - doubtful, doubtful=doubtful - unlabelled, no_vector=unlabelled
                )
    return counts


def unaided_accuracy(mined: Path, vectors: Path) -> dict[str, float]:
    """For the methods that don't see the mined value: how often their token lies in it."""
    triples = ds.dataset(mined / TRIPLES_FILE).head(MEASURED_TRIPLES, columns=COLUMNS)
    spec, table = ProfileSpec.load(mined), WordVectors.load(vectors)
    accuracy = {}
    for method in ("paper", "cosine") if len(triples) else ():
        labels = PositionLabeller(spec, table, PositionSettings(method=method)).label(triples)
        right = pc.and_(
            pc.less(labels["start"], triples["value_end"]), pc.greater(labels["end"], triples["value_start"])
        )
        accuracy[method] = round(right.combine_chunks().true_count / len(triples), 3)
    return accuracy


def _label_groups(labeller: PositionLabeller, path: Path, groups: list[int]) -> pa.Table:
    return labeller.label(pq.ParquetFile(path).read_row_groups(groups, COLUMNS, use_threads=False))


def _runs(file: pq.FileMetaData) -> list[list[int]]:
    """Neighbouring row groups that are worth a task together."""
    runs: dict[int, list[int]] = {}
    rows = 0
    for group in range(file.num_row_groups):
        runs.setdefault(rows // TRIPLES_PER_TASK, []).append(group)
        rows += file.row_group(group).num_rows
    return list(runs.values())


def _maxima(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each response's best score; minus infinity for an empty response."""
    maxima = np.maximum.reduceat(np.append(scores, np.float32(-np.inf)), offsets[:-1])
    return np.where(np.diff(offsets) > 0, maxima, -np.inf)


class PaperCosines:
    """cos(word, v), where v is the agent's value: the key's first listed value that has a vector."""

    def __init__(self, spec: ProfileSpec, vectors: WordVectors) -> None:
        self.vectors = vectors
        self.anchors = [self._usable(key.values)[:1] for key in spec.keys.values()]

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """[words, width]: unit rows, and zeros for a word without a vector."""
        ids = self.vectors.ids(words)
        embedded = np.zeros((len(words), self.vectors.matrix.shape[1]), np.float32)
        embedded[ids >= 0] = self.vectors.matrix[ids[ids >= 0]]
        return embedded

    def table(self, words: Sequence[str]) -> np.ndarray:
        """[words, keys]: the cosine with the key's nearest anchor; NaN where either side has no vector."""
        embedded = self.embed(words).astype(np.float64)
        table = np.full((len(words), len(self.anchors)), np.nan)
        for column, anchors in enumerate(self.anchors):
            if len(anchors):
                table[:, column] = (embedded @ anchors.T).max(axis=1)
        table[~embedded.any(axis=1)] = np.nan
        # Rounding keeps the last bits of one BLAS or another out of the labels.
        return table.round(4).astype(np.float32)

    def _usable(self, values: Sequence[str]) -> np.ndarray:
        embedded = self.embed(values)
        return embedded[embedded.any(axis=1)].astype(np.float64)


class GuidedCosines(PaperCosines):
    """The cosine with the nearest of all the key's values, for any number and for unseen words too."""

    def __init__(self, spec: ProfileSpec, vectors: WordVectors) -> None:
        self.vectors = vectors
        numbers = np.array([LANGUAGE.is_number(word) for word in vectors.words], bool)
        self.number = vectors.matrix[numbers].sum(axis=0)
        code_points = _characters(vectors.words)
        self.alphabet = np.unique(code_points.indices)
        self.characters = unit_rows(code_points[:, self.alphabet].T @ vectors.matrix)
        values = [key.listed_values for key in spec.keys.values()]
        self.keys_of: dict[str, list[int]] = defaultdict(list)
        for column, words in enumerate(values):
            for word in words:
                self.keys_of[word].append(column)
        # A vector made from characters is rough, and as an anchor would draw in words that only share one.
        exact = [
            [word for word in words if word in vectors.index or LANGUAGE.is_number(word)] for words in values
        ]
        self.anchors = [self._usable(known or words) for known, words in zip(exact, values, strict=True)]

    def table(self, words: Sequence[str]) -> np.ndarray:
        """A listed value has cosine 1, whatever its vector. So nearly has one with a suffix, as 双鱼座 is."""
        table = super().table(words)
        for row, word in enumerate(words):
            for value, cosine in ((word[:-1], SUFFIXED_COSINE), (word, 1)):
                if value in self.keys_of:
                    table[row, self.keys_of[value]] = cosine
        return table

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """All numbers share one vector. An unseen word is the sum of its characters, each the mean of its words."""
        embedded = super().embed(words)
        unseen = np.flatnonzero(~embedded.any(axis=1)).tolist()
        embedded[unseen] = _characters([words[row] for row in unseen])[:, self.alphabet] @ self.characters
        embedded[np.array([LANGUAGE.is_number(word) for word in words], bool)] = self.number
        return unit_rows(embedded)


def _characters(words: Sequence[str]) -> sparse.csr_array:
    """[words, code points]: which characters each word holds."""
    points = np.frombuffer("".join(words).encode("utf-32-le"), np.int32)
    starts = np.cumsum([0, *map(len, words)])
    return sparse.csr_array((np.ones(len(points), np.float32), points, starts), shape=(len(words), 0x110000))
