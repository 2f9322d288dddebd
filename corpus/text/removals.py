"""The patterns of what cleaning removes. They see folded text: half-width, and one kind of space."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from corpus.languages.chinese import CUES

PERSONAL = ("email", "handle", "id_number", "phone", "user_id", "secret")
KINDS = ("repost_chain", "url", *PERSONAL, "template_mark", "boilerplate", "markup", "repeated_emoticon")


@dataclass(frozen=True)
class Removal:
    """`pattern` is tried only on lines that hold `hint`, which is far quicker to look for.

    A pattern that begins with a fixed character is as quick as any hint, and needs none.
    """

    kind: str
    hint: str | None
    pattern: str
    judge: Callable[[re.Match[str]], Iterator[tuple[str, int, int]]] | None = None

    def find(self, text: str, labels: bool = False) -> Iterator[tuple[str, int, int]]:
        """Kind, start and end of each match, or of its group `detail`; with `labels`, from its group `label` on.

        Every line of `text` ends in a line break.
        """
        groups = self._pattern.groupindex
        last = "detail" if "detail" in groups else 0
        first = "label" if labels and "label" in groups else last
        for match in self._matches(text):
            yield from self.judge(match) if self.judge else [(self.kind, match.start(first), match.end(last))]

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        if self.hint is None:
            yield from self._pattern.finditer(text)
            return
        hint, end = re.compile(self.hint), 0
        while found := hint.search(text, end):
            start, end = text.rfind("\n", 0, found.start()) + 1, text.index("\n", found.start())
            yield from self._pattern.finditer(text, start, end)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.IGNORECASE | re.MULTILINE)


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
_LINK_WORDS = Removal(
    "url", "alink|" + CUES.fill("link_word"), "(?<![a-z])alink(?![a-z])|" + CUES.fill("link_words")
)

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
    replace(_LINK_WORDS, hint=CUES.fill("link_word")),
)
HANDLES = (
    Removal("handle", None, CUES.fill("reply_to") + rf"(?=@(?!{_TAGGING}))"),
    Removal("handle", "via|Via|VIA", r"(?<![a-z])via[ .:]{0,3}(?=@)"),
    Removal("handle", None, rf"@(?!{_TAGGING})(?:{_HANDLE})"),
)

UNSPACED = (
    Removal("url", "://|http|HTTP", rf"{_LOCATION}(?:https?(?::?/+|:)|(?:ftp|h?ttps?)?://)(?:{_URL_REST})?"),
    Removal("url", r"\.[A-Za-z]|:\d+/", rf"(?<![a-z0-9#-])(?:{_BARE_ADDRESS})(?:{_URL_REST})?"),
    _LINK_WORDS,
    Removal("template_mark", None, r"\{(?:face:\d+|r[+-]|br)\}"),
    Removal(
        "boilerplate",
        CUES.fill("site_hint") + "|Repost|repost",
        f"{CUES.fill('site_words')}|^repost$|{CUES.fill('site_note')}",
    ),
)

# What the removals above leave behind, and rows of one emoticon.
LEFTOVERS = (
    Removal("markup", None, r"\(\)|【】"),
    Removal("repeated_emoticon", None, r"\[(\w{1,10}\])(?=\[\1)"),
)
