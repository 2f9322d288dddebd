"""Cleans Chinese microblog text, and remembers where each remaining character came from."""

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.languages.chinese import CUES
from corpus.text.folding import BREAK, INVISIBLE, SPACE, TextBatch, code_points, fold_table
from corpus.text.personal import DETAILS, EMAIL
from corpus.text.removals import HANDLES, KINDS, LEFTOVERS, MARKUP, PERSONAL, UNSPACED, Removal
from corpus.text.settings import TextSettings

LONGEST_RUN = 3
_ENTITY = re.compile(r"& ?(?:amp ?; ?){0,3}(# ?[0-9]{1,7}|# ?[xX][0-9A-Fa-f]{1,6}|[A-Za-z]{2,8}) ?;")
_SPELT_OUT = re.compile(r"\n(?=[^\n]{0,3} )(?:\[\w{1,10}\]|\w(?!\w)|[^\w\n])++(?=\n)")
_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)] + [False])


@dataclass(frozen=True)
class Cleaned:
    """`removed[i, k]` says that text i lost something of kind `KINDS[k]`.

    Offsets are into the given texts joined by line breaks. `entity_ends` maps the start of each
    HTML entity to its end, since that is the one case where several characters give one.
    """

    texts: list[str]
    removed: np.ndarray
    origins: np.ndarray
    entity_ends: dict[int, int]


def clean_texts(texts: Sequence[str], settings: TextSettings) -> Cleaned:
    table = fold_table(settings.simplify)
    removed = np.zeros((len(texts), len(KINDS)), bool)
    if not texts:
        return Cleaned([], removed, np.zeros(0, np.int32), {})

    def remove(batch: TextBatch, removals: Sequence[Removal]) -> TextBatch:
        wanted = [r for r in removals if settings.remove_personal_details or r.kind not in PERSONAL]
        return _remove(batch, wanted, removed)

    batch, entity_ends = _decode_entities(_join_spelt_out(TextBatch.folded(texts, settings.simplify)), table)
    for removals in ((*MARKUP, EMAIL, *HANDLES), (*UNSPACED, *DETAILS), LEFTOVERS):
        batch = _drop_spaces(remove(batch, removals))
    batch = _shorten_runs(batch)
    return Cleaned(batch.lines(), removed, batch.origins, entity_ends)


def _remove(batch: TextBatch, removals: Sequence[Removal], removed: np.ndarray) -> TextBatch:
    """Spaces take the place of what is removed, so that the numbers or words on its two sides stay apart."""
    unwanted = bytearray(len(batch.codes))
    for removal in removals:
        starts = defaultdict(list)
        for kind, start, end in removal.find(batch.text, labels=True):
            if not unwanted[start]:  # a handle inside a repost chain counts as the chain
                starts[kind].append(start)
            unwanted[start:end] = b"\1" * (end - start)
        for kind, places in starts.items():
            removed[batch.line_numbers(places), KINDS.index(kind)] = True
    return TextBatch(np.where(np.frombuffer(unwanted, bool), SPACE, batch.codes), batch.origins)


def _decode_entities(batch: TextBatch, table: np.ndarray) -> tuple[TextBatch, dict[int, int]]:
    matches = list(_ENTITY.finditer(batch.text))
    if not matches:
        return batch, {}
    decoded = TextBatch(batch.codes.copy(), batch.origins)
    ends = {}
    for match in matches:
        character = html.unescape(f"&{match[1].replace(' ', '')};")
        if len(character) == 1:
            start, end = match.span()
            decoded.codes[start:end] = INVISIBLE
            decoded.codes[start] = table[ord(character)]
            ends[int(batch.origins[start])] = int(batch.origins[end - 1]) + 1
    return decoded.without(decoded.codes == INVISIBLE), ends


def _alphanumeric(codes: np.ndarray) -> np.ndarray:
    return _ALPHANUMERIC.take(codes, mode="clip")


def _join_spelt_out(batch: TextBatch) -> TextBatch:
    """Join `1 8` and `q q . c o m`, but only in texts that keep all their characters apart."""
    spelt_out = np.zeros(len(batch.codes), bool)
    for line in _SPELT_OUT.finditer("\n" + batch.text):
        if not re.fullmatch(r"[\d\s]{1,11}", line[0]):  # `3 2 1` is no more than that
            spelt_out[line.start() : line.end() - 1] = True
    spaces = np.flatnonzero((batch.codes == SPACE) & spelt_out)
    before, after = batch.around(spaces, -1), batch.around(spaces, 1)
    return batch.without(spaces[(np.minimum(before, after) > SPACE) & (np.maximum(before, after) < 128)])


def _drop_spaces(batch: TextBatch) -> TextBatch:
    """Keep one space between Latin words or numbers. Others may be a segmenter's, so all of them go."""
    spaces = np.flatnonzero(batch.codes == SPACE)
    if not len(spaces):
        return batch
    gaps = np.diff(spaces) > 1
    first, last = np.flatnonzero(np.r_[True, gaps]), np.flatnonzero(np.r_[gaps, True])
    before, after = batch.around(spaces[first], -1), batch.around(spaces[last], 1)
    needed = _alphanumeric(before) & _alphanumeric(after)
    # `1. 5` and `10 -5` are two numbers each. A segmenter would have put a space on both sides of the sign.
    needed |= _digit(batch.around(spaces[first], -2)) & np.isin(before, code_points(".:")) & _digit(after)
    needed |= _digit(before) & np.isin(after, code_points(".-")) & _digit(batch.around(spaces[last], 2))
    return batch.without(np.delete(spaces, first[needed]))


def _digit(codes: np.ndarray) -> np.ndarray:
    return (codes >= ord("0")) & (codes <= ord("9"))


def _shorten_runs(batch: TextBatch) -> TextBatch:
    """哈哈哈哈哈 and !!!!! teach a model to loop. Numbers and Latin words keep their spelling."""
    repeats = np.flatnonzero(batch.codes[1:] == batch.codes[:-1]) + 1
    for distance in range(2, LONGEST_RUN + 1):
        repeats = repeats[batch.around(repeats, -distance) == batch.codes[repeats]]
    codes = batch.codes[repeats]
    kept = [code for code in np.unique(codes).tolist() if code == BREAK or CUES.numeral.match(chr(code))]
    return batch.without(repeats[~_alphanumeric(codes) & ~np.isin(codes, kept)])
