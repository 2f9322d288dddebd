"""Cleans Chinese microblog text, and remembers where each remaining character came from.

Raw text and text with spaces between its words or characters give the same result, except where segmenting lost
information: English words spelt out letter by letter, the end of a handle that no colon follows, and a text of
nothing but a few digits.
"""

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpus.languages.chinese import CUES
from corpus.text.emails import EMAIL
from corpus.text.folding import BREAK, INVISIBLE, SPACE, TextBatch, code_points, fold_table
from corpus.text.personal import DETAILS
from corpus.text.removals import Removal, find_spans
from corpus.text.settings import TextSettings

# The patterns of what is removed see folded text: half-width, and one kind of space.
PERSONAL = ("email", "handle", "id_number", "phone", "user_id", "secret")
KINDS = ("repost_chain", "url", *PERSONAL, "template_mark", "boilerplate", "markup", "repeated_emoticon")


_NAME = r"[\w·-]"
_HANDLE = "|".join(
    [
        rf"(?!_@){_NAME}{{1,30}}(?: ?:)?",
        # A segmenter has put a space after the @, and maybe more inside the name.
        rf" (?:{_NAME} ?){{1,30}}:",
        rf" (?:{_NAME}{{1,30}} ){{1,5}} ",
        rf" (?:{_NAME} ){{2,30}}{_NAME}(?!{_NAME})",
        rf" {_NAME}{{1,30}}(?: [a-z0-9_-]{{1,30}}){{0,4}}",
    ]
)
_TAGGING = " ?" + CUES.fill("tagging")
_PRICE_OR_TIME = r" ?\d{1,2}[.:]\d\d(?!\d)"

_IN_URL = r"[a-z0-9/._?=&%#~+:@-]"
_URL_PIECES = [
    _IN_URL,
    rf"[,;!*'$|](?={_IN_URL}{{0,200}}?(?:[/=&]|\.[a-z])|\d+(?: |$))",  # punctuation that more address follows
    rf"\({_IN_URL}{{1,200}}\)|\[\w{{0,30}}\](?==)",
    r"(?<=[/=_+#-])[一-鿿]{1,50}(?=[/&=]|[.?#_+-][a-z0-9])",  # and so for Chinese
]
_URL_REST = rf"(?:{'|'.join(_URL_PIECES)})*(?<![.?:])"
# Only a space or the end of the text shows where Chinese at the end of an address stops.
_CHINESE_END = r"(?:(?<=[/=#])[一-鿿]{1,30}(?= |$))?"
_HOST = r"(?:[a-z0-9-]{1,63}\.){1,5}"
_BARE_ADDRESS = "|".join(
    [
        r"www\.",
        rf"(?!(?:asp|vb|ado)\.net){_HOST}(?:com|cn|net|org|edu|gov|cc|tv|io|hk|tw)(?![a-z])",
        rf"{_HOST}(?:[a-z]{{2,6}}|\d+:\d+)/(?=[a-z0-9])",
    ]
)
_LOCATION = CUES.fill("link_label") + "?"
_LINK_WORDS = Removal("url", CUES.fill("link_word"), CUES.fill("link_words"))

# Spaces end a handle or an address, so these run while the spaces are still there.
MARKUP = (
    Removal("markup", "<", r"< ?/? ?(?:br|p|a|b|i|span|div|img|font)(?: [a-z -]{1,30}=[^<>]{0,500})? ?/? ?>"),
    Removal(
        "repost_chain",
        "/ ?/",
        rf"(?<![:p])(?<!: )/ ?/ ?(?:@|{_NAME}{{2,30}} ?:(?! ?/)).*|/ ?/ ?@.*|(?:/ ?){{2,9}}$",
    ),
    Removal(
        "url",
        "//",
        rf"{_LOCATION}(?:https?|ftp):?//{_IN_URL}{{3,200}}?/(?=[a-z0-9?#]){_URL_REST}{_CHINESE_END}",
    ),
    Removal("boilerplate", CUES.fill("site_word"), CUES.fill("site_words")),
    _LINK_WORDS,
)
HANDLES = (
    Removal("handle", CUES.fill("reply_to") + "@", CUES.fill("reply_to") + rf"(?=@(?!{_TAGGING}))"),
    Removal("handle", "via[ .:]{0,3}@", r"(?<![a-z])via[ .:]{0,3}(?=@)"),
    Removal("handle", "@", rf"@(?!{_TAGGING}|{_PRICE_OR_TIME})(?:{_HANDLE})"),
)

UNSPACED = (
    Removal("url", "://|http", rf"{_LOCATION}(?:https?(?::?/+|:)|(?:ftp|h?ttps?)?://)(?:{_URL_REST})?"),
    Removal("url", r"\.[a-z]|:\d+/|www\.", rf"(?<![a-z0-9#-])(?:{_BARE_ADDRESS})(?:{_URL_REST})?"),
    _LINK_WORDS,
    Removal("url", "alink", "(?<![a-z])alink(?![a-z])"),
    Removal("template_mark", r"\{", r"\{(?:face:\d+|r[+-]|br)\}"),
    Removal(
        "boilerplate",
        CUES.fill("site_hint") + "|repost",
        f"{CUES.fill('site_words')}|^repost$|{CUES.fill('site_note')}",
    ),
)

# What the removals above leave behind, and rows of one emoticon.
LEFTOVERS = (
    Removal("markup", r"\(\)|【】", r"\(\)|【】"),
    Removal("repeated_emoticon", r"\]\[", r"\[(\w{1,10}\])(?=\[\1)"),
)


LONGEST_RUN = 3
_ENTITY = re.compile(r"& ?(?:amp ?; ?){0,3}(# ?[0-9]{1,7}|# ?[xX][0-9A-Fa-f]{1,6}|[A-Za-z]{2,8}) ?;")
_SPELT_OUT = re.compile(r"(?=.{0,3} )(?:\[\w{1,10}\]|\w(?!\w)|\W)++")
# `3 2 1` is no more than that, and `3:2 1:0` is two scores.
_SEPARATE_NUMBERS = re.compile(r"\A[\d ]{1,10}\Z|\d[:/-]\d")
_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)] + [False])


@dataclass(frozen=True)
class Cleaned:
    """`removed[i, k]` says that text i lost something of kind `KINDS[k]`.

    Offsets are into the given texts joined by line breaks. `entity_ends` maps the start of each
    HTML entity to its end, since that is the one case where several characters give one.
    """

    batch: TextBatch
    removed: np.ndarray
    entity_ends: dict[int, int]


def clean_texts(texts: Sequence[str], settings: TextSettings) -> Cleaned:
    table = fold_table(settings.simplify)
    removed = np.zeros((len(texts), len(KINDS)), bool)
    if not texts:
        return Cleaned(TextBatch(code_points(""), np.zeros(0, np.int32)), removed, {})

    def remove(batch: TextBatch, removals: Sequence[Removal]) -> TextBatch:
        wanted = [r for r in removals if settings.remove_personal_details or r.kind not in PERSONAL]
        return _remove(batch, wanted, removed)

    batch, entity_ends = _decode_entities(_join_spelt_out(TextBatch.folded(texts, settings.simplify)), table)
    for removals in ((*MARKUP, EMAIL, *HANDLES), (*UNSPACED, *DETAILS), LEFTOVERS):
        batch = _drop_spaces(remove(batch, removals))
    return Cleaned(_shorten_runs(batch), removed, entity_ends)


def _remove(batch: TextBatch, removals: Sequence[Removal], removed: np.ndarray) -> TextBatch:
    """Spaces take the place of what is removed, so that the numbers or words on its two sides stay apart."""
    unwanted, starts = bytearray(len(batch.codes)), defaultdict(list)
    for kind, start, end in find_spans(batch, removals, labels=True):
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
    visible_ascii = (batch.codes > SPACE) & (batch.codes < 128)
    spaces = np.flatnonzero(visible_ascii[:-2] & (batch.codes[1:-1] == SPACE) & visible_ascii[2:]) + 1
    lines, line_of_space = np.unique(batch.line_numbers(spaces), return_inverse=True)
    spelt_out = [
        bool(_SPELT_OUT.fullmatch(line)) and not _SEPARATE_NUMBERS.search(line)
        for line in (batch.text[start:end] for start, end in batch.line_spans(lines))
    ]
    return batch.without(spaces[np.array(spelt_out, bool)[line_of_space]])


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
