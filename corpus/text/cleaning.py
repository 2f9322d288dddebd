"""Cleans Chinese microblog text, and remembers where each remaining character came from."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.text.folding import INVISIBLE, SPACE, fold_table
from corpus.text.removals import KINDS, LEFTOVERS, PERSONAL, UNSPACED, WHILE_SPACED, Removal
from corpus.text.settings import TextSettings
from corpus.text.sheet import BREAK, Sheet

LONGEST_RUN = 3
_ENTITY = re.compile(r"& ?(?:amp ?; ?){0,3}(# ?[0-9]{1,7}|# ?[xX][0-9A-Fa-f]{1,6}|[A-Za-z]{2,8}) ?;")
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

    def remove(sheet: Sheet, removals: Sequence[Removal]) -> Sheet:
        wanted = [r for r in removals if settings.remove_personal_details or r.kind not in PERSONAL]
        return _remove(sheet, wanted, removed)

    sheet = Sheet.folded(texts, table)
    sheet = _join_spelt_out(sheet.without(sheet.codes == INVISIBLE))
    sheet, entity_ends = _decode_entities(sheet, table)
    sheet = _drop_spaces(remove(sheet, WHILE_SPACED))
    sheet = remove(remove(sheet, UNSPACED), LEFTOVERS)
    sheet = _shorten_runs(_drop_spaces(sheet))
    return Cleaned(sheet.lines(), removed, sheet.origins, entity_ends)


def _remove(sheet: Sheet, removals: Sequence[Removal], removed: np.ndarray) -> Sheet:
    unwanted = bytearray(len(sheet.codes))
    for removal in removals:
        starts = []
        for start, end in removal.spans(sheet.text):
            if not unwanted[start]:  # a handle inside a repost chain counts as the chain
                starts.append(start)
            unwanted[start:end] = b"\1" * (end - start)
        if starts:
            removed[sheet.line_numbers(starts), KINDS.index(removal.kind)] = True
    return sheet.without(np.frombuffer(unwanted, bool))


def _decode_entities(sheet: Sheet, table: np.ndarray) -> tuple[Sheet, dict[int, int]]:
    matches = list(_ENTITY.finditer(sheet.text))
    if not matches:
        return sheet, {}
    decoded = Sheet(sheet.codes.copy(), sheet.origins)
    ends = {}
    for match in matches:
        character = html.unescape(f"&{match[1].replace(' ', '')};")
        if len(character) == 1:
            start, end = match.span()
            decoded.codes[start:end] = INVISIBLE
            decoded.codes[start] = table[ord(character)]
            ends[int(sheet.origins[start])] = int(sheet.origins[end - 1]) + 1
    return decoded.without(decoded.codes == INVISIBLE), ends


def _alphanumeric(codes: np.ndarray) -> np.ndarray:
    return _ALPHANUMERIC.take(codes, mode="clip")


def _join_spelt_out(sheet: Sheet) -> Sheet:
    """Join `1 8` and `q q . c o m`, as corpora that put a space after every character write them."""
    spaces = np.flatnonzero(sheet.codes == SPACE)
    for side in (-1, 1):
        near, far = sheet.around(spaces, side), sheet.around(spaces, 2 * side)
        spaces = spaces[(near > SPACE) & (near < 128) & ~(_alphanumeric(near) & _alphanumeric(far))]
    return sheet.without(spaces)


def _drop_spaces(sheet: Sheet) -> Sheet:
    """Keep one space between Latin words or numbers. Others may be a segmenter's, so all of them go."""
    spaces = np.flatnonzero(sheet.codes == SPACE)
    if not len(spaces):
        return sheet
    gaps = np.diff(spaces) > 1
    first, last = np.flatnonzero(np.r_[True, gaps]), np.flatnonzero(np.r_[gaps, True])
    between_words = _alphanumeric(sheet.around(spaces[first], -1)) & _alphanumeric(
        sheet.around(spaces[last], 1)
    )
    return sheet.without(np.delete(spaces, first[between_words]))


def _shorten_runs(sheet: Sheet) -> Sheet:
    """哈哈哈哈哈 and !!!!! teach a model to loop. Numbers and Latin words keep their spelling."""
    repeats = np.flatnonzero(sheet.codes[1:] == sheet.codes[:-1]) + 1
    for distance in range(2, LONGEST_RUN + 1):
        repeats = repeats[sheet.around(repeats, -distance) == sheet.codes[repeats]]
    codes = sheet.codes[repeats]
    return sheet.without(repeats[(codes != BREAK) & ~_alphanumeric(codes)])
