"""Scores rankers on held-out dialogs: recall, MRR and NDCG, with confidence intervals."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.errors import InputError
from dialoom.core.tables import described_schema, rows_table
from train.loop import OnProgress, silently
from train.recommender.catalogue import Catalogue
from train.recommender.data import Case, Context, find_cases
from train.recommender.settings import KbrdEvaluationSettings
from train.turns import Dialog, further_turns

CUTOFFS = (1, 10, 50)
MASKINGS = ("masked", "unmasked")
RANKS_FILE = "ranks.parquet"
RANKS = described_schema(
    ("system", pa.string(), "The ranker."),
    ("case", pa.string(), "The dialog's id, a colon, and the number of turns in the context."),
    ("dialog_id", pa.string(), "The dialog."),
    ("item_id", pa.string(), "The target."),
    ("source", pa.string(), "Where the target is from: mark, annotation, correction or linker."),
    ("new", pa.bool_(), "Whether it was no target of an earlier turn."),
    (
        "masked",
        pa.int32(),
        "Its rank, from 1, among the items that the context does not name; null if it has none.",
    ),
    ("unmasked", pa.int32(), "Its rank among all items; null if the ranker does not offer it."),
)


class Ranker(Protocol):
    """Whatever orders a catalogue for a conversation: a trained recommender, a baseline, or your own."""

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        """Higher is better, and -inf is never offered. [contexts, items], in the catalogue's order."""


class Popularity:
    """Items by the number of recommender turns that name them."""

    def __init__(self, catalogue: Catalogue, dialogs: Sequence[Dialog]) -> None:
        require_known_items(dialogs, catalogue)
        turns = ((dialog, turn) for dialog in dialogs for turn in dialog.turns if turn.role == "recommender")
        columns = [catalogue.index[item] for dialog, turn in turns for item in dialog.targets(turn)]
        self.counts = np.bincount(np.array(columns, np.int64), minlength=len(catalogue)).astype(np.float32)

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        return np.tile(self.counts, (len(contexts), 1))


@dataclass(frozen=True)
class CopyContext:
    """The items that the dialog has named, latest first, and then the others by popularity."""

    catalogue: Catalogue
    popularity: Popularity

    def scores(self, contexts: Sequence[Context]) -> np.ndarray:
        scores, places = self.popularity.scores(contexts) - self.popularity.counts.max(), count(1)
        for row, (shared, turns) in enumerate(further_turns(contexts)):
            if shared:
                scores[row] = scores[row - 1]
            for item in (mention.item_id for turn in turns for mention in turn.mentions if mention.item_id):
                scores[row, self.catalogue.index[item]] = next(places)
        return scores


def baselines(catalogue: Catalogue, training_dialogs: Sequence[Dialog]) -> dict[str, Ranker]:
    popularity = Popularity(catalogue, training_dialogs)
    return {"popularity": popularity, "copy_context": CopyContext(catalogue, popularity)}


def evaluate_rankers(
    rankers: Mapping[str, Ranker],
    catalogue: Catalogue,
    dialogs: Sequence[Dialog],
    settings: KbrdEvaluationSettings | None = None,
) -> dict[str, Any]:
    """Metrics by case set (new_items, standard), masking and ranker."""
    require_known_items(dialogs, catalogue)
    cases = scored_cases(dialogs)
    return summarise(rank_all(rankers, catalogue, cases), cases, settings or KbrdEvaluationSettings())


def scored_cases(dialogs: Sequence[Dialog]) -> list[Case]:
    return [case for case in find_cases(dialogs) if case.by_recommender]


def rank_all(
    rankers: Mapping[str, Ranker],
    catalogue: Catalogue,
    cases: Sequence[Case],
    on_progress: OnProgress = silently,
) -> pa.Table:
    """The RANKS of each ranker."""
    tables = [RANKS.empty_table()]
    for system, ranker in rankers.items():
        tables.append(rank_targets(system, partial(_scores, ranker), catalogue, cases))
        on_progress(len(tables) - 1, len(rankers))
    return pa.concat_tables(tables)


def _scores(ranker: Ranker, cases: Sequence[Case]) -> np.ndarray:
    return np.asarray(ranker.scores([case.context for case in cases]))


def rank_targets(
    system: str, score: Callable[[Sequence[Case]], np.ndarray], catalogue: Catalogue, cases: Sequence[Case]
) -> pa.Table:
    found = []
    for start in range(0, len(cases), catalogue.batch):
        batch = cases[start : start + catalogue.batch]
        scores, named = score(batch), catalogue.named([case.context for case in batch])
        if scores.shape != named.shape or np.isnan(scores).any():
            raise InputError(
                f"The ranker '{system}' must give a number for each context and item, {named.shape}, and no NaN."
            )
        targets = [(row, item) for row, case in enumerate(batch) for item in case.items]
        rows, columns = np.array([(row, catalogue.index[item]) for row, item in targets]).T
        masked = target_ranks(np.where(named, -np.inf, scores), rows, columns)
        for (row, item), *both in zip(targets, masked, target_ranks(scores, rows, columns), strict=True):
            case, ranks = batch[row], [int(rank) if rank < np.inf else None for rank in both]
            found.append(
                (system, case.id, case.dialog_id, item, case.items[item], item in case.new_items, *ranks)
            )
    return rows_table(found, RANKS)


def summarise(ranks: pa.Table, cases: Sequence[Case], settings: KbrdEvaluationSettings) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for name, table, targets in [
        (
            "new_items",
            ranks.filter(pc.field("new")),
            [[case.items[i] for i in case.new_items] for case in cases],
        ),
        ("standard", ranks, [list(case.items.values()) for case in cases]),
    ]:
        sources = Counter(source for of_case in targets for source in of_case)
        report[name] = {
            "turns": sum(map(bool, targets)),
            "targets": sources.total(),
            "targets_from": dict(sorted(sources.items())),
        }
        for masking, system in product(MASKINGS, pc.unique(table["system"]).to_pylist()):
            own = table.filter(pc.field("system") == system)
            dialogs = own["dialog_id"].combine_chunks().dictionary_encode().indices.to_numpy()
            report[name].setdefault(masking, {})[system] = ranking_metrics(
                ranks_of(own, masking), dialogs, settings.resamples, settings.seed
            )
    return report


def headline(report: dict[str, Any], system: str) -> str:
    new = report["new_items"]
    if not new["targets"]:
        return "No test turn names a new item."
    recalls = [
        " / ".join(f"{new[masking][system][f'recall@{k}']:.3f}" for k in CUTOFFS) + f" {masking}"
        for masking in MASKINGS
    ]
    sources = ", ".join(f"{total:,} from {source}" for source, total in new["targets_from"].items())
    return f"Recall@1 / 10 / 50 on new items: {', '.join(recalls)}. Targets: {sources}."


def ranks_of(ranks: pa.Table, masking: str) -> np.ndarray:
    """A miss is infinity."""
    return ranks[masking].cast(pa.float64()).fill_null(np.inf).to_numpy()


def require_known_items(dialogs: Sequence[Dialog], catalogue: Catalogue) -> None:
    mentions = (mention for dialog in dialogs for turn in dialog.turns for mention in turn.mentions)
    for mention in mentions:
        if mention.item_id and mention.item_id not in catalogue.index:
            raise InputError(
                f"The dialogs name item {mention.item_id}, which the recommender lacks. Train it on this release."
            )


def target_ranks(scores: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The rank, from 1, of each target in its row of `scores`.

    Among equal scores the earlier column comes first, as in `top_columns`. A masked target has rank infinity.
    """
    candidates, own = scores[rows], scores[rows, columns][:, None]
    earlier = np.arange(scores.shape[1]) < columns[:, None]
    ranks = 1.0 + np.count_nonzero((candidates > own) | ((candidates == own) & earlier), axis=1)
    return np.where(np.isneginf(own[:, 0]), np.inf, ranks)


def _target_scores(ranks: np.ndarray) -> dict[str, np.ndarray]:
    """Each metric's value for each target. A target is a case of its own, so the ideal DCG is 1."""
    gains = {"recall": np.ones(len(ranks)), "mrr": 1 / ranks, "ndcg": 1 / np.log2(ranks + 1)}
    return {
        f"{name}@{k}": np.where(ranks <= k, gain, 0.0)
        for name, gain in gains.items()
        for k in CUTOFFS
        if k > 1 or name == "recall"  # at 1 the three are equal
    }


def ranking_metrics(ranks: np.ndarray, dialogs: np.ndarray, resamples: int, seed: int) -> dict[str, float]:
    """Each metric's mean over the targets, with the `_low` and `_high` ends of a 95% percentile interval.

    Whole dialogs are resampled, because the targets of one are not independent.
    """
    names, sums, sizes = dialog_sums(ranks, dialogs)
    lows, highs = intervals(sums, sizes, resamples, seed)
    return {
        name + suffix: round(float(value), 5)
        for name, mean, low, high in zip(names, sums.sum(0) / len(ranks), lows, highs, strict=True)
        for suffix, value in (("", mean), ("_low", low), ("_high", high))
    }


def dialog_sums(ranks: np.ndarray, dialogs: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The metrics' names, their sums over each dialog's targets, [dialogs, metrics], and the targets' numbers."""
    _, groups, sizes = np.unique(dialogs, return_inverse=True, return_counts=True)
    scores = _target_scores(ranks)
    return list(scores), np.stack([np.bincount(groups, values) for values in scores.values()], axis=1), sizes


def intervals(sums: np.ndarray, sizes: np.ndarray, resamples: int, seed: int) -> np.ndarray:
    """The low and the high ends of each metric's 95% bootstrap interval, [2, metrics]."""
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(resamples))
    return np.percentile([sums[drawn].sum(0) / sizes[drawn].sum() for drawn in draws], [2.5, 97.5], axis=0)
