"""The patterns of what cleaning removes. They see folded text: half-width, and one kind of space."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

PERSONAL = ("email", "handle", "id_number", "phone", "user_id")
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

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Kind, start and end of each match, or of its group `detail`. Every line of `text` ends in a line break."""
        for match in self._matches(text):
            if self.judge:
                yield from self.judge(match)
            else:
                yield self.kind, *match.span("detail" if "detail" in match.re.groupindex else 0)

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return map(re.Match.span, self._matches(text))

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
_DOMAINS = "com|cn|net|org|edu|gov|cc|tv|io|info|hk|tw|me|ly"
_MAIL_HOST = rf"(?:[a-z0-9-]{{1,63}}(?: ?\. ?|。|点)){{1,5}}(?:{_DOMAINS})(?![a-z])"
_IN_URL = r"[a-z0-9/._?=&%#~+:@-]"
_ACCOUNT = (
    r"qq|扣扣|企鹅|q号|q群|群号|加q|微信|威信|薇信|v信|vx|wx|"
    r"weixin|wechat|uid|user_?id|id|[账帐]号|(?:学|工|卡|抖音|快手|小红书|陌陌)号"
)
_LABEL_END = r"(?:号码|号|群)?(?:是|为)?[:= ]?"
_DASH = "[ –—-]"
_DIGITS = "[0-9][0-9 .()/–—-]{6}"

# Spaces end a handle, so these run while the spaces are still there.
WHILE_SPACED = (
    Removal("markup", "<", r"< ?/? ?(?:br|p|a|b|i|span|div|img|font)(?: [^<>]{0,500})?/? ?>"),
    Removal(
        "repost_chain",
        "/ ?/",
        rf"(?<!:)(?<!: )/ ?/ ?(?:@|{_NAME}{{2,30}} ?:(?! ?/)).*|/ ?/ ?@.*|(?:/ ?){2, 9}$",
    ),
    Removal(
        "email",
        "@ ?[A-Za-z0-9]",
        rf"(?:[a-z0-9]{{1,64}}+ ?[._+-]{{1,2}} ?){{0,5}}[a-z0-9]{{1,64}}+[_-]? ?@ ?"
        rf"(?:{_MAIL_HOST}|[a-z0-9-]{{1,63}}(?: ?\. ?[a-z]{{2,63}}){{1,5}})|(?<=[^\W_])@{_MAIL_HOST}",
    ),
    Removal("handle", None, r"回 ?[复覆] ?(?=@)"),
    Removal("handle", "via|Via|VIA", r"(?<![a-z])via[ .:]{0,3}(?=@)"),
    Removal("handle", None, rf"@(?:{_HANDLE})"),
)

UNSPACED = (
    Removal("url", "://|http", rf"(?:我在这里:|我在:|详情:)?(?:https?:|(?:ftp)?://){_IN_URL}*"),
    Removal("email", "#", rf"[a-z0-9._-]{{3,64}}+#{_MAIL_HOST}"),
    Removal(
        "url",
        r"\.[A-Za-z]",
        rf"(?<![a-z0-9-])(?:www\.|(?:[a-z0-9-]{{1,63}}\.){{1,5}}(?:{_DOMAINS})(?![a-z])){_IN_URL}*",
    ),
    Removal("url", "alink|网页链接", r"(?<![a-z])alink(?![a-z])|o?网页链接"),
    Removal(
        "id_number",
        _DIGITS,
        rf"(?<!\d)(?:\d{{6}}{_DASH}?(?:19|20)(?:\d\d{_DASH}?){{3}}\d{{3}}[\dx](?!\d)"
        rf"|(?!2?(\d)\1{{6}})\d{{15,}}x?|(?!(?:(?:19|20)\d\d.){{2}})(?:\d{{4}}{_DASH}){{3}}\d{{4,7}})",
    ),
    Removal(
        "phone",
        _DIGITS,
        r"(?<!\d)(?:(?:\(?(?:\+|00)?86\)?[ -]?)?1[3-9]\d(?:(?:[ .–—-]?\d){8}|/\d{4}/\d{4})"
        rf"|\(?0\d{{2,3}}\)?{_DASH}?\d{{3,4}}{_DASH}?\d{{4}}|[48]00(?:[ -]?\d){{7}}|\d{{3}}-\d{{3}}-\d{{4}}"
        r"|\+\d{1,3}(?:[ ()-]{0,2}\d){7,12})(?![\d元块])"
        rf"|(?:(?<=电话)|(?<=手机)|(?<=热线)|(?<=号码)|(?<=tel))[是:]{{0,2}}\d{{3,4}}{_DASH}?\d{{4}}(?![\d元块])",
    ),
    Removal(
        "user_id",
        "[0-9][0-9]{4}",
        rf"(?<![a-z])(?:{_ACCOUNT}|(?:手机)?用户){_LABEL_END}[a-z_]{{0,20}}\d{{5,}}[a-z0-9_]*"
        # Any other long number, unless it is a date, a round amount, a decimal or laughter (2333).
        r"|(?<!\d)(?<!\d\.)(?!(?:19|20)\d\d[01]\d[0-3]\d(?!\d)|\d{1,4}0{5,}(?!\d)|2?(\d)\1{6,}(?!\d))\d{8,}",
    ),
    Removal(
        "user_id",
        "[A-Za-z][A-Za-z0-9_-]{4}(?:(?<=[信号是为:].{5})|(?<=wxid_))",
        rf"(?<![a-z])(?:{_ACCOUNT})(?:(?:号码|号)?[是为:]{{1,2}}|号|(?=[a-z-]{{1,20}}[\d_]))"
        r"[a-z][a-z0-9_-]{4,30}(?: \d+)?|wxid_[a-z0-9]+"
        r"|(?:(?<=加)|(?<=加我))[微威薇v]信[a-z][a-z0-9_-]{4,30}",
    ),
    Removal("template_mark", None, r"\{(?:face:\d+|r[+-]|br)\}"),
    Removal(
        "boilerplate",
        "转发微博|轉發微博|分享|来自|图片评论|Repost|repost|回复",
        r"(?:转发微博|轉發微博)[。.]*|^repost$|^分享图片|图片评论$|\((?:分享自|来自)[^()]{0,40}\)|^回复[^:,。]{0,20}:",
    ),
)

# What the removals above leave behind, and rows of one emoticon.
LEFTOVERS = (
    Removal("markup", None, r"\(\)|【】"),
    Removal("repeated_emoticon", None, r"\[(\w{1,10}\])(?=\[\1)"),
)
