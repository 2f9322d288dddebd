"""Step 3 of the import: the choices that need the whole corpus, made on hashes and never on input order.

Two pairs are near copies if their posts differ only in case, punctuation or emoticons, or if both their posts and
their responses begin alike or end alike. A corpus's own splits are ignored, since they may share posts.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from corpus.hashing import scramble
from corpus.pairs.schema import PairSettings

# A group this large would swamp a held-out split. Short posts such as 哈哈 chain many dialogs into one.
LARGEST_HELD_OUT_SHARE = 0.002
LARGEST_HELD_OUT_FLOOR = 50
MAX_POSTS_WITH_ENDS = 5  # more pairs that begin or end alike follow a template, and are no copies


@dataclass(frozen=True)
class Selection:
    """The kept rows in output order, their splits as indices into SPLITS, and the dropped rows by reason."""

    rows: np.ndarray
    splits: np.ndarray
    dropped: dict[str, np.ndarray]
    near_copies: int  # posts that are kept in one split with another that is nearly the same


def select_pairs(column: Callable[[str], np.ndarray], settings: PairSettings) -> Selection:
    """`column` loads one column of all the screened parts."""
    posts, responses = column("post_hash"), column("response_hash")
    pair_hashes = scramble(scramble(posts) + responses)
    order = _order_by(posts, pair_hashes, ~column("precedence"))
    posts, responses, pair_hashes = posts[order], responses[order], pair_hashes[order]
    new_post = _starts_run(posts)
    duplicate = ~(new_post | _starts_run(responses))

    # A bot's stock phrase answers anything. Which of its pairs stay is a lottery on their hashes.
    candidates = np.flatnonzero(column("long_response")[order] & ~duplicate)
    candidates = candidates[_order_by(responses[candidates], pair_hashes[candidates])]
    stock = np.zeros(len(order), bool)
    stock[candidates[_rank_in_run(responses[candidates]) >= settings.max_response_repeats]] = True
    kept = ~(duplicate | stock)
    del responses, pair_hashes, candidates

    post_ids = np.cumsum(new_post) - 1
    alike = [_links(post_ids, column(name)[order], MAX_POSTS_WITH_ENDS) for name in ("start_key", "end_key")]
    copies = np.hstack([_links(post_ids[new_post], column("letters_key")[order][new_post]), *alike])
    links = np.hstack([copies, _links(post_ids, column("thread")[order])])
    groups = _first_connected_post(links, int(post_ids[-1]) + 1)[post_ids[kept]]
    lots = scramble(posts[new_post][groups] + np.uint64(settings.seed)) / 2.0**64
    splits = np.select(
        [lots < settings.test_share, lots < settings.test_share + settings.valid_share], [2, 1]
    )
    largest = max(LARGEST_HELD_OUT_FLOOR, LARGEST_HELD_OUT_SHARE * len(groups))
    splits[np.bincount(groups)[groups] > largest] = 0
    dropped = {"duplicate": np.sort(order[duplicate]), "stock_response": np.sort(order[stock])}
    return Selection(order[kept], splits.astype(np.int8), dropped, len(np.unique(copies)))


def _links(post_ids: np.ndarray, keys: np.ndarray, most_posts: float = np.inf) -> np.ndarray:
    """Two rows of posts, whose columns chain the different posts that share a key other than 0."""
    rows = np.flatnonzero(keys)
    rows = rows[_order_by(keys[rows], post_ids[rows])]
    rows = rows[_starts_run(keys[rows]) | _starts_run(post_ids[rows])]
    new_key = _starts_run(keys[rows])
    runs = np.cumsum(new_key)
    continues = np.flatnonzero(~new_key & (np.bincount(runs)[runs] <= most_posts))
    return np.stack([post_ids[rows[continues - 1]], post_ids[rows[continues]]])


def _first_connected_post(links: np.ndarray, count: int) -> np.ndarray:
    """For each post, the lowest post that a chain of links reaches."""
    lowest = np.arange(count)
    while (apart := lowest[links[0]] != lowest[links[1]]).any():
        links = lowest[links[:, apart]]
        np.minimum.at(lowest, links.max(axis=0), links.min(axis=0))
        while ((further := lowest[lowest]) != lowest).any():
            lowest = further
    return lowest


def _order_by(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """np.lexsort, but the other keys are sorted only where the first has ties."""
    order = np.argsort(first)
    alone = _starts_run(first[order])
    tied = np.flatnonzero(~(alone & np.roll(alone, -1)))
    rows = order[tied]
    order[tied] = rows[np.lexsort([key[rows] for key in (*reversed(others), first)])]
    return order


def _starts_run(values: np.ndarray) -> np.ndarray:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _rank_in_run(values: np.ndarray) -> np.ndarray:
    positions = np.arange(len(values))
    return positions - np.maximum.accumulate(np.where(_starts_run(values), positions, 0))
