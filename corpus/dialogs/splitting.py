"""Gives every dialog a split, so that a dialog and its copies never stand in two."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from corpus.dialogs.records import Dialog, DialogSettings
from corpus.hashing import MIXER
from dialoom.core.tables import SPLITS

# A phrase that more dialogs share is a greeting or a template, and no sign of copying.
MAX_DIALOGS_WITH_PHRASE = 10
MIN_SHARED_PHRASES = 5
MIN_SHARED_PART = 0.6

_CHINESE = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHINESE}]|[^\W_{_CHINESE}]+")


def assign_splits(
    dialogs: Sequence[Dialog], settings: DialogSettings
) -> tuple[list[Dialog], dict[str, list[Dialog]], int]:
    """The kept dialogs in the order of their splits, the others by reason, and the number of copies found.

    A split that the files give is never added to. Test dialogs stay, and their copies elsewhere go.
    """
    dialogs = sorted(dialogs, key=lambda dialog: dialog.extras.age_rank)
    groups: dict[int, list[Dialog]] = {}
    for label, dialog in zip(copy_groups(dialogs).tolist(), dialogs, strict=True):
        groups.setdefault(label, []).append(dialog)
    dropped: dict[str, list[Dialog]] = {"copy_of_held_out": [], "repeated_dialog": []}
    training = []
    for group in groups.values():
        split = max((dialog.split for dialog in group), key=SPLITS.index)
        dropped["copy_of_held_out"] += [dialog for dialog in group if dialog.split != split]
        dropped["repeated_dialog"] += _exported_again([dialog for dialog in group if dialog.split == split])
        if split == "train":
            training.append(group)
    _cut_missing_splits(training, {dialog.split for dialog in dialogs}, settings)
    left_out = {dialog.dialog_id for group in dropped.values() for dialog in group}
    kept = [dialog for dialog in dialogs if dialog.dialog_id not in left_out]
    return (
        sorted(kept, key=lambda dialog: SPLITS.index(dialog.split)),
        dropped,
        len(dialogs) - len(groups),
    )


def _exported_again(group: Sequence[Dialog]) -> list[Dialog]:
    """Those without an id that repeat a dialog of another file word for word."""
    if len(group) < 2:
        return []
    first_files: dict[tuple[tuple[str, str], ...], str] = {}
    return [
        dialog
        for dialog in group
        if first_files.setdefault(tuple(dialog.messages), dialog.source) != dialog.source
        and not dialog.has_own_id
    ]


def _cut_missing_splits(training: list[list[Dialog]], given: set[str], settings: DialogSettings) -> None:
    """Cut them from the latest groups of training dialogs, which are most like new ones."""
    total = len(training)
    for split, share in (("test", settings.test_share), ("valid", settings.valid_share)):
        if share and split not in given:
            for _ in range(min(max(1, round(share * total)), len(training) - 1)):
                for dialog in training.pop():
                    dialog.split = split


def copy_groups(dialogs: Sequence[Dialog]) -> np.ndarray:
    """A label for each dialog, which its copies share. Case, punctuation and the speakers don't count.

    A phrase is three words in a row. Of two near copies, one has most of its rare phrases in the other.
    """
    words, owners = _words([" ".join(text for _, text in dialog.messages) for dialog in dialogs])
    wordings = np.split(words, np.searchsorted(owners, np.arange(1, len(dialogs))))
    firsts: dict[bytes, int] = {}
    original = np.array([firsts.setdefault(wording.tobytes(), at) for at, wording in enumerate(wordings)])

    phrases = ((words[:-2] * MIXER + words[1:-1]) * MIXER + words[2:]) * MIXER
    counted = (owners[:-2] == owners[2:]) & (original[owners[2:]] == owners[2:])
    sizes, holders = _rare_phrases(phrases[counted], owners[2:][counted], len(dialogs))
    shared = sparse.triu(holders.T @ holders, k=1).tocoo()
    needed = np.maximum(
        MIN_SHARED_PHRASES, MIN_SHARED_PART * np.minimum(sizes[shared.row], sizes[shared.col])
    )
    shared.data = shared.data >= needed
    shared.eliminate_zeros()
    return connected_components(shared, directed=False)[1][original]


def _words(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """A number for each word, and the text that it stands in. A Chinese character counts as a word."""
    chunks = pc.ascii_split_whitespace(pa.array(texts, pa.large_string()))
    distinct = chunks.flatten().dictionary_encode()
    in_chunk = [_WORD.findall(chunk.casefold()) for chunk in distinct.dictionary.to_pylist()]
    listed = pa.array(in_chunk, pa.list_(pa.string()))
    numbered = pa.ListArray.from_arrays(listed.offsets, listed.flatten().dictionary_encode().indices)
    words = numbered.take(distinct.indices)
    owners = pc.list_parent_indices(chunks).take(pc.list_parent_indices(words))
    return words.flatten().to_numpy().astype(np.uint64), owners.to_numpy()


def _rare_phrases(
    phrases: np.ndarray, owners: np.ndarray, dialogs: int
) -> tuple[np.ndarray, sparse.csr_array]:
    """How many each dialog has, and a matrix of phrase by dialog for those that are shared."""
    # With the dialog in a hash's lowest bits, one plain sort brings a phrase's dialogs together.
    bits = np.uint64(dialogs.bit_length())
    entries = np.sort((phrases >> bits << bits) | owners.astype(np.uint64))
    entries = entries[np.diff(entries, prepend=~entries[:1]) != 0]
    phrases, owners = entries >> bits, (entries - (entries >> bits << bits)).astype(np.int64)
    rows = np.cumsum(np.diff(phrases, prepend=phrases[:1]) != 0)
    frequencies = np.bincount(rows)[rows]
    rare = frequencies <= MAX_DIALOGS_WITH_PHRASE
    shared = rare & (frequencies > 1)
    holders = sparse.csr_array(
        (np.ones(shared.sum(), np.int32), (rows[shared], owners[shared])), shape=(len(rows) + 1, dialogs)
    )
    return np.bincount(owners[rare], minlength=dialogs), holders
