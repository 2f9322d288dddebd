"""Cleans Chinese microblog text, and remembers where each remaining character came from."""

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.text.folding import INVISIBLE, SPACE, fold_table
from corpus.text.personal import DETAILS, EMAIL
from corpus.text.removals import HANDLES, KINDS, LEFTOVERS, MARKUP, PERSONAL, UNSPACED, Removal
from corpus.text.settings import TextSettings
from corpus.text.sheet import BREAK, Sheet, code_points

LONGEST_RUN = 3
_ENTITY = re.compile(r"& ?(?:amp ?; ?){0,3}(# ?[0-9]{1,7}|# ?[xX][0-9A-Fa-f]{1,6}|[A-Za-z]{2,8}) ?;")
_SPELT_OUT = re.compile(r"\n(?=[^\n]{0,3} )(?:\[\w{1,10}\]|\w(?!\w)|[^\w\n])++(?=\n)")
_NUMERALS = code_points("〇零一二三四五六七八九")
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

    sheet, entity_ends = _decode_entities(_join_spelt_out(Sheet.folded(texts, settings.simplify)), table)
    for removals in ((*MARKUP, EMAIL, *HANDLES), (*UNSPACED, *DETAILS), LEFTOVERS):
        sheet = _drop_spaces(remove(sheet, removals))
    sheet = _shorten_runs(sheet)
    return Cleaned(sheet.lines(), removed, sheet.origins, entity_ends)


def _remove(sheet: Sheet, removals: Sequence[Removal], removed: np.ndarray) -> Sheet:
    """Spaces take the place of what is removed, so that the numbers or words on its two sides stay apart."""
    unwanted = bytearray(len(sheet.codes))
    for removal in removals:
        starts = defaultdict(list)
        for kind, start, end in removal.find(sheet.text, labels=True):
            if not unwanted[start]:  # a handle inside a repost chain counts as the chain
                starts[kind].append(start)
            unwanted[start:end] = b"\1" * (end - start)
        for kind, places in starts.items():
            removed[sheet.line_numbers(places), KINDS.index(kind)] = True
    return Sheet(np.where(np.frombuffer(unwanted, bool), SPACE, sheet.codes), sheet.origins)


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
    """Join `1 8` and `q q . c o m`, but only in texts that keep all their characters apart."""
    spelt_out = np.zeros(len(sheet.codes), bool)
    for line in _SPELT_OUT.finditer("\n" + sheet.text):
        if not re.fullmatch(r"[\d\s]{1,11}", line[0]):  # `3 2 1` is no more than that
            spelt_out[line.start() : line.end() - 1] = True
    spaces = np.flatnonzero((sheet.codes == SPACE) & spelt_out)
    before, after = sheet.around(spaces, -1), sheet.around(spaces, 1)
    return sheet.without(spaces[(np.minimum(before, after) > SPACE) & (np.maximum(before, after) < 128)])


def _drop_spaces(sheet: Sheet) -> Sheet:
    """Keep one space between Latin words or numbers. Others may be a segmenter's, so all of them go."""
    spaces = np.flatnonzero(sheet.codes == SPACE)
    if not len(spaces):
        return sheet
    gaps = np.diff(spaces) > 1
    first, last = np.flatnonzero(np.r_[True, gaps]), np.flatnonzero(np.r_[gaps, True])
    before, after = sheet.around(spaces[first], -1), sheet.around(spaces[last], 1)
    needed = _alphanumeric(before) & _alphanumeric(after)
    # `1. 5` and `10 -5` are two numbers each. A segmenter would have put a space on both sides of the sign.
    needed |= _digit(sheet.around(spaces[first], -2)) & np.isin(before, code_points(".:")) & _digit(after)
    needed |= _digit(before) & np.isin(after, code_points(".-")) & _digit(sheet.around(spaces[last], 2))
    return sheet.without(np.delete(spaces, first[needed]))


def _digit(codes: np.ndarray) -> np.ndarray:
    return (codes >= ord("0")) & (codes <= ord("9"))


def _shorten_runs(sheet: Sheet) -> Sheet:
    """哈哈哈哈哈 and !!!!! teach a model to loop. Numbers and Latin words keep their spelling."""
    repeats = np.flatnonzero(sheet.codes[1:] == sheet.codes[:-1]) + 1
    for distance in range(2, LONGEST_RUN + 1):
        repeats = repeats[sheet.around(repeats, -distance) == sheet.codes[repeats]]
    codes = sheet.codes[repeats]
    return sheet.without(repeats[(codes != BREAK) & ~_alphanumeric(codes) & ~np.isin(codes, _NUMERALS)])
