"""Tells phone, card, account and id numbers from the years, prices, scores and lists that look like them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from corpus.text.removals import Removal, Span, loosely

# Numbers and ids that a word before them names.
_PHONE_WORD = (
    r"\b(?:(?:tele|cell)?phone|tel|t[eé]l[eé](?:fono?|fone|phone)|mobile?|cell|fax|whatsapp|handy|"
    r"(?:call|text|reach) (?:me|us|him|her)|call|(?:my|his|her|our|your) number|тел(?:ефон)?)\b|"
    r"[电電][话話]|手[机機]|[热熱][线線]|座机|[号號][码碼]|전화(?:번호)?"
)
_ID_WORD = (
    r"\b(?:account|acct|a/c|card|passport|licen[cs]e|ssn|social security|insurance|policy|member(?:ship)?|"
    r"customer|routing|sort code|iban|id|dni|nie|cpf|konto(?:nummer)?|compte|cuenta)\b|"
    r"\b(?:order|booking|reservation|confirmation|invoice|tracking)"
    r"(?: (?:number|no|nr|reference|ref|code)\b|(?= ?[#:]))|"
    r"身份[证證]|[护護]照|[银銀]行卡|[订訂运運][单單]|[单單][号號]"
)
_HANDLE_WORD = (
    r"(?<![a-z])(?:qq|vx|wx|weixin|wechat|uid|user_?id|id)|扣扣|企鹅|q号|q群|群号|加q|加我?v:|[微威薇v]信|"
    r"[账帐帳][号號]|(?:学|工|卡|抖音|快手|小红书|陌陌)[号號]"
)
_LINK = r"(?:[ .]{0,2}(?:number|num|no|nr|is|at|on|ist|es|est)\b|[号號][码碼]?|群|是|为|為){0,3}[ .:=#]{0,4}"
_AFTER_PHONE_WORD = re.compile(rf"(?:{_PHONE_WORD}){_LINK}$", re.IGNORECASE)
_AFTER_ID_WORD = re.compile(rf"(?:{_ID_WORD}){_LINK}$", re.IGNORECASE)
_ID_HINT = f"(?:{loosely(_ID_WORD)})"
_HANDLE_HINT = f"(?:{_HANDLE_WORD})".replace("(?<![a-z])", "(?:^|[^a-z])")
_NOT_AN_AMOUNT = r"(?![.,/-]?\d| ?(?:[%$€£元块万]|dollars|euros?|pounds|points|miles|times)|[a-z])"
_NAMED_IDS = (
    # Longer ones are `_NUMBER`'s. A short or round one is an amount or a year, unless it is called a number.
    Removal(
        "id_number",
        rf"(?:{_ID_HINT}(?: id)?|[户戶]){_LINK}\d{{4}}",
        rf"(?:(?:{_ID_WORD})(?:(?= ?(?:#|number|no\b|nr\b|id\b|[号號]))(?: id)?{_LINK}|{_LINK}(?=\d{{5}})(?!\d\d000))"
        rf"|[账帐帳][户戶]{_LINK}(?=\d{{5}})(?!\d\d000))(?P<detail>\d{{4,5}}){_NOT_AN_AMOUNT}",
    ),
    Removal(
        "user_id",
        rf"(?:{_HANDLE_HINT}|用户){_LINK}[a-z_]*\d{{5}}",
        rf"(?P<label>(?:{_HANDLE_WORD}|(?:手机)?用户){_LINK})"
        r"(?![1-9]\d{0,2}000(?!\d))(?P<detail>[a-z_]{0,20}\d{5,}+[a-z0-9_]*+)(?![元块步人个条次万])",
    ),
    Removal(
        "user_id",
        rf"{_HANDLE_HINT}[号码是为:]* ?[a-z][a-z0-9_-]{{4}}|wxid_",
        rf"(?P<label>(?:{_HANDLE_WORD})(?:(?:号码|号)?[是为:]{{1,2}}|号| ?(?<!id)(?=[a-z-]{{1,20}}[\d_]))"
        r"|(?:(?<=加)|(?<=加我))[微威薇v]信|(?=wxid_)) ?(?P<detail>[a-z][a-z0-9_-]{4,30})",
    ),
    Removal(
        "id_number",
        rf"{_ID_HINT}{_LINK}[a-z-]*\d",
        rf"(?:{_ID_WORD}){_LINK}(?P<detail>(?=(?:[a-z-]{{0,5}}\d){{4}}|(?-i:[A-Z]*\d+[A-Z]+\d))"
        r"(?=[\d-]*[a-z])[a-z0-9-]{5,30})(?<!-)",
    ),
    Removal(
        "id_number",
        r" (?:end(?:ing|s)|last (?:4|four))[ :a-z]{0,15}\d{4}|尾[号號]",
        r"(?:\b(?:card|visa|mastercard|amex|account) (?:ending|ends|last (?:4|four)(?: digits)?)"
        r"(?: in| with| are| is)?|尾[号號][是为為]?)[ :]{0,2}(?P<detail>\d{4})(?!\d)",
    ),
)
_IBAN = (
    r"[a-z]{2}\d\d(?: ?[a-z]{4})?"
    r"(?:(?: (?-i:[A-Z]{4}))? ?(?=[a-z]{0,3}\d)[a-z0-9]{4}){2,7}(?: ?(?=[a-z]{0,2}\d)[a-z0-9]{1,3})?"
)
_BRITISH_INSURANCE_NUMBER = r"(?-i:[A-Z]{2}(?: ?\d\d){3} ?[A-D])|[a-z]{2}\d{6}[a-d]"
# Singapore's and Hong Kong's cards, and India's tax number
_ASIAN_ID = r"[stfgm]\d{7}[a-z]|[a-z]{1,2}\d{6} ?\([\da]\)|(?-i:[A-Z]{5}\d{4}[A-Z])"
_LETTERED_NUMBER = Removal(
    "id_number",
    r"[a-z]\d\d|[a-z]{2}(?: ?\d\d){3}",
    rf"(?<![@a-z0-9-])(?:{_IBAN}|{_BRITISH_INSURANCE_NUMBER}|{_ASIAN_ID})(?![a-z0-9])",
)

# Any other long number is personal, unless it reads as something else.
_YEAR = r"(?:1[89]|20)\d\d"
_MONTH, _DAY = r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"(?<![\d./])(?:{_YEAR} ?[./-] ?{_MONTH} ?[./-] ?{_DAY}|{_DAY} ?[./-] ?{_DAY} ?[./-] ?{_YEAR}"
    rf"|{_DAY} ?/ ?{_DAY} ?/ ?\d\d|{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d|{_YEAR} {_MONTH} {_DAY})(?![./]?\d)"
)
_DECIMAL = re.compile(r"(?<![\d.])(?:0|[1-9]\d*)\.(?!1[35-9]\d{9}(?!\d))\d+(?!\.?\d)")
_ROUND = re.compile(r"[1-9]\d?0+|[1-9]\d{0,3}000+|[1-9]\d\d00")
_LAUGHTER = re.compile(r"2?(\d)\1+")  # 2333333, 6666666
_CURRENCY = re.compile(r"(?:[$€£¥￥₹]|\b(?:usd|eur|rmb|gbp)) ?$", re.IGNORECASE)
# The sign in `$20` belongs to the next number, and `%20` is a link's space.
_UNIT = re.compile(
    r" ?(?:[%$€£](?!\d)|[元块万亿円원]|美[元金]|(?:dollars|euros?|usd|eur|pounds|yuan)\b)", re.IGNORECASE
)
_SCORES = re.compile(r"(?:[1-9]?\d-[1-9]?\d {1,2})+[1-9]?\d-[1-9]?\d|(?:[\d.]{1,3}/(?:5|10|100)\b *)+")
_HOURS = re.compile(r"(?:[01]\d|2[0-4])[03]0 ?[-–] ?(?:[01]\d|2[0-4])[03]0")
_EXTENSION = re.compile(r",? ?(?:x|ext(?:ension|\.)? ?|[转轉]|分[机機])\d{1,5}(?!\d)", re.IGNORECASE)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]*)?(?:\(\d{3}\) ?|\d{3} ?[.-] ?)\d{3} ?[.-] ?\d{4}")
_NAMES_A_THING = re.compile(r"(?:/title/tt|\b(?:version|build) )$", re.IGNORECASE)
_CHINESE_MOBILE = re.compile(r"(?:86)?1[3-9]\d{9}")


def _is_ordinary(number: str) -> bool:
    """Dates, years, decimals, round amounts, counting and laughter, alone or in a list or range."""
    if _LAUGHTER.fullmatch(number) or re.fullmatch(r"[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000", number):
        return True
    if _SCORES.fullmatch(number) or _HOURS.fullmatch(number):
        return True
    span = re.fullmatch(r"(1\d{3}) ?[-–] ?(1\d{3})", number)  # of years, pages or prices
    if span and span[1] < span[2]:
        return True
    rest, dates = _DATE.subn(" ", number)
    groups = re.findall(r"\d+", _DECIMAL.sub(" ", rest))
    years = [group for group in groups if re.fullmatch(_YEAR, group)]
    others = [group for group in groups if group not in years and not _ROUND.fullmatch(group)]
    if (years or dates) and not number.startswith("0") and all(len(group) <= 2 for group in others):
        return len(others) <= 2 * (len(years) + dates)
    if len(groups) == 2 and years and max(map(len, groups)) <= 4 and not number.startswith("0"):
        return "-" not in number  # a title and its year
    values = [int(group[:20]) for group in groups]
    rising = all(a < b for a, b in pairwise(values)) and not any(group[0] == "0" for group in groups)
    if rising and len(groups) > 2 and len({b - a for a, b in pairwise(values)}) == 1:
        return True
    return not others or (rising and len(groups) > 2 and values[-1] < 20)


def _is_list(groups: list[str]) -> bool:
    """Models, sizes or heights, as in `4090 4080 3090`. Few phones or ids have groups that are so alike."""
    if len(set(groups)) < max(2, len(groups)) or any(group[0] == "0" or len(group) > 5 for group in groups):
        return False
    values, digits = [int(group) for group in groups], "".join(groups)
    luhn = sum(sum(divmod(int(digit) << at % 2, 10)) for at, digit in enumerate(reversed(digits)))
    spread, ends = max(values) / min(values), {value % 10 for value in values}
    if len(groups) == 2:
        return ends == {0} and spread < 2
    alike = len(set(map(len, groups))) == 1 and (len(ends) == 1 or spread < 1.1)
    is_card = len(digits) == 16 and luhn % 10 == 0
    return (alike and not is_card) or ends == {0} or all(value.bit_count() == 1 for value in values)


def _is_isbn(digits: str, before: str) -> bool:
    if re.search(r"isbn(?:-1[03])?(?: is)?[ :#]*$", before, re.IGNORECASE):
        return len(digits) in (9, 10, 13)  # the last of ten may be an X
    check = sum(map(int, digits[::2])) + 3 * sum(map(int, digits[1::2]))
    return len(digits) == 13 and digits.startswith(("978", "979")) and check % 10 == 0


def _kind_of_number(number: str, before: str, after: str) -> str | None:
    digits = "".join(str(int(digit)) for digit in re.findall(r"\d", number))
    if _CURRENCY.search(before) or (_UNIT.match(after) and len(digits) < 15):
        return None
    international = number[0] == "+" and len(digits) >= 8 and not _ROUND.fullmatch(digits)
    if international or _NORTH_AMERICAN.fullmatch(number):
        return "phone"
    if len(digits) == 11 and _CHINESE_MOBILE.fullmatch(digits) and not _ROUND.fullmatch(number):
        return "phone"
    named_phone = len(digits) >= 7 and _AFTER_PHONE_WORD.search(before)
    named_id = _AFTER_ID_WORD.search(before)
    if not (named_phone or named_id) and (_is_isbn(digits, before) or _NAMES_A_THING.search(before)):
        return None
    if _is_ordinary(number.lstrip("+( ")):
        # 电话 5555 0000 is a phone, and 手机1000-2000 a price.
        dialled = re.search(r"\D0\d|^\d{4} [2-9][1-9]\d[1-9]$", number) or _SCORES.fullmatch(number)
        return "phone" if named_phone and dialled and not _DATE.search(number) else None
    if named_phone or named_id:
        return "phone" if named_phone else "id_number"
    if re.fullmatch(r"[2-9]\d\d ?- ?\d{3}[1-9]", number):
        return "phone"
    if len(digits) < 8 or (re.fullmatch(r"[\d /]+", number) and _is_list(re.findall(r"\d+", number))):
        return None
    if len(digits) > 13 or re.fullmatch(r"\d{3}\D+\d\d\D+\d{4}", number):
        return "id_number"
    return "user_id" if number.isdigit() and digits[0] != "0" else "phone"


def _personal_numbers(match: re.Match[str]) -> Iterator[Span]:
    if not match["number"]:
        return
    text, spans = match.string, [match.span("number")]
    if match["number"][0] not in "+(0" and re.search(r"(?:\d[.-]?){10}", match["number"]):
        # A number that is whole without spaces doesn't take its neighbours with it.
        spans = [piece.span() for piece in re.compile(r"\d\S*(?:(?<=\d) [(-]\S*)*").finditer(text, *spans[0])]
    for start, end in spans:
        before = text[max(0, start - 40) : start].rpartition("\n")[2]
        if sum(map(str.isdigit, text[start:end])) < 6:
            continue
        if kind := _kind_of_number(text[start:end], before, text[end : end + 10]):
            tail = _EXTENSION.match(text, end) or re.compile(r"[A-Zx](?![A-Za-z0-9])").match(text, end)
            series = re.search(r"(?<![A-Za-z])[A-Z]{1,2}$", before) if text[start:end].isdigit() else None
            yield kind, start - len(series[0] if series else ""), tail.end() if tail else end


_GAP = r"(?:[./‐-―−-]| [./] | ?[‐-―−-] ?| ?\) ?[‐-―−-]? ?| ?\( ?(?!" + _YEAR + r" ?\))| {1,2})"
# An item's id is short, or stands in the catalogue, whose marks the caller keeps out of the search.
_PHONE_AFTER_AT = r"\d{3}[ .-]\d{3,4}[ .-]\d{4}|0\d{1,4}[ .-]\d{3}|\d{9}"
_ITEM_MARK = rf"@(?!(?!1\d{{9}}(?!\d))(?:{_PHONE_AFTER_AT}))[a-z0-9]+(?:[_-][a-z0-9]+)*"
_TIME = r"\d\d?:\d\d(?::\d\d)?(?!\d)"
_NUMBER = Removal(
    "id_number",
    rf"(?:^|[^@\d])\d(?:[ ()./‐-―−-]{{0,5}}\d){{5}}|@(?:{_PHONE_AFTER_AT})",
    rf"{_ITEM_MARK}|{_TIME}|\d{{1,3}}(?:,\d{{3}})+(?!\d)"
    rf"|(?P<number>(?:\( ?(?=\+?\d{{1,5}} ?\) ?-?\d))?(?:\+ ?)?\d++(?:{_GAP}(?!{_TIME})\d++)*)",
    _personal_numbers,
)


def _oddly_grouped(match: re.Match[str]) -> Iterator[Span]:
    """Commas, stars and tildes also make lists, sizes and ranges, so they count only in a card or a mobile."""
    groups = match[0].split(match["gap"])
    is_card = [*map(len, groups)] == [4] * 4 and groups[0][0] in "3456" and not _is_list(groups)
    is_mobile = len(groups[0]) == 3 and _CHINESE_MOBILE.fullmatch("".join(groups))
    if (is_card or is_mobile or match["gap"] not in ",*~") and not _is_ordinary("-".join(groups)):
        yield "id_number" if is_card else "phone", *match.span()


_ODD_GAP = r"[·•・ー_,*~]| {3,8}"
_ODDLY_GROUPED = Removal(
    "phone",
    rf"\d\d\d(?:{_ODD_GAP})\d{{4}}",
    rf"(?<![@\da-z_-])\d{{2,4}}(?P<gap>{_ODD_GAP})\d{{3,4}}(?:(?P=gap)\d{{4}}){{1,2}}(?!\d)",
    _oddly_grouped,
)

NUMBERS = (_LETTERED_NUMBER, _NUMBER, _ODDLY_GROUPED, *_NAMED_IDS)
