"""Finds phone, card, account and id numbers, e-mail addresses and secrets, in any language."""

import re
from collections.abc import Iterator, Sequence
from itertools import batched, groupby, pairwise

import numpy as np

from corpus.text.folding import TextBatch
from corpus.text.numbers import NUMBERS
from corpus.text.removals import Removal, Span, hinted_lines

PLACEHOLDERS = {
    "email": "[email]",
    "phone": "[phone]",
    "id_number": "[number]",
    "user_id": "[id]",
    "secret": "[secret]",
}
_TEXTS_PER_BATCH = 20_000


def redact(texts: Sequence[str]) -> list[str]:
    """The texts with a placeholder for each personal detail, and no other change."""
    return [text for batch in batched(texts, _TEXTS_PER_BATCH, strict=False) for text in _redacted(batch)]


def has_personal_detail(text: str) -> bool:
    """Also true where a tokenizer has put spaces into the number or address."""
    closed_up = re.sub(r" ?([_=&?/#()*~-]) ?|(?<=[^ -~]) | (?=[^ -~])", r"\1", text)
    closed_up = re.sub(r" ?@ (\S+) \. ", r"@\1.", closed_up)
    return redact([text, closed_up]) != [text, closed_up]


def _redacted(texts: Sequence[str]) -> list[str]:
    batch = TextBatch.folded(texts, simplify=False)
    hinted = hinted_lines(batch, DETAILS)
    found = []
    for rule in DETAILS:
        lines = hinted_lines(hinted, [rule])  # a long text holds some hint, but few hold any one
        for kind, start, end in rule.find(lines.text):
            first, last = hinted.origins[lines.origins[[start, end - 1]]]
            found.append((first, last, kind))
    found.sort(key=lambda detail: (detail[0], -detail[1]))
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    redacted = list(texts)
    for line, details in groupby(found, lambda detail: int(batch.line_numbers([detail[0]])[0])):
        pieces, done = [], 0
        for *span, kind in details:
            first, last = batch.origins[span] - text_starts[line]
            if first >= done:
                pieces += [texts[line][done:first], PLACEHOLDERS[kind]]
            done = max(done, last + 1)
        redacted[line] = "".join([*pieces, texts[line][done:]])
    return redacted


# Words that are nobody's mailbox or password, as in `look at yahoo.com` and `my password is too short`.
_FUNCTION_WORD = (
    r"an?|the|this|that|these|those|my|your|his|her|its|our|their|i|me|you|him|it|us|them|one|some|any|all|"
    r"no|not|none|nothing|something|what|whatever|where|which|how|is|isn|are|am|was|were|be|been|being|"
    r"in|on|at|to|of|by|up|out|over|for|from|with|like|as|and|or|but|so|too|very|more|less|only|here|there|now"
)

# E-mail addresses. Scripts that put no spaces between words start at U+0E00, and end an address.
_LETTER = r"[0-9a-zÀ-ÖØ-öø-\u058f]"
DOMAINS = "com|cn|net|org|edu|gov|cc|tv|io|info|hk|tw|co|uk|de|fr|es|ru|jp|kr|br|ca|au|nl|ch|se|pl|eu|biz"
_JOINT = r"(?:[._+'%-]{1,2}| (?:[._+-]|dot|underscore|dash) )"
_MAILBOX = rf"(?<!{_LETTER})(?:{_LETTER}{{1,64}}+{_JOINT}){{0,5}}{_LETTER}{{1,64}}+[_-]?"
_LABEL = rf"{_LETTER}{{1,63}}+(?:(?:-| - ){_LETTER}{{1,63}}+){{0,4}}"
_DOT = r"(?: ?[.。点點] ?|[ _-](?:dot|point|punto|punkt)[ _-]| ?[\[({<] ?(?:dot|\.) ?[\])}>] ?)"
_DOMAIN = rf"(?:{DOMAINS})(?![a-z])(?:\.[a-z]{{2}}\b)?"
_KNOWN_HOST = rf"(?:{_LABEL}{_DOT}){{1,5}}{_DOMAIN}"
_ANY_HOST = rf"(?!\d+\.)(?:{_LABEL}\.){{1,5}}{_LETTER}{{2,63}}"
# These names mean nothing but mail, so they need no domain.
_ONLY_MAIL = "gmail|googlemail|hotmail|icloud|protonmail|foxmail"
_MAIL_SERVICE = (
    rf"{_ONLY_MAIL}|(?:fast|zoho|y)?mail|outlook|yahoo|aol|live|msn|gmx|yandex|proton|qq|163|126|sina"
)
_SERVICE_HOST = rf"(?:(?:{_MAIL_SERVICE})(?:{_DOT}| ?, ?| )(?:co{_DOT})?{_DOMAIN}|(?:{_ONLY_MAIL})(?![a-z]))"
_AT_HINT = r"[\[({<_-] ?(?:at|AT|At|@) ?[\])}>_-]|艾特"
# `loved @123. De Niro` holds an item's mark and no address.
_AT = r"(?:@| @ | ?[\[({<] ?(?:at|@) ?[\])}>] ?|_at_|-at-| ?艾特 ?| @(?!\d+ ?\. (?!com\b)))"
EMAIL = Removal(
    "email",
    rf"@ ?(?:[A-Za-zÀ-֏]|\d+(?: ?[.。点點,] ?[cnCN]|[A-Za-zÀ-֏-]))|{_AT_HINT}",
    rf"{_MAILBOX}(?:@{_ANY_HOST}|{_AT}(?:{_KNOWN_HOST}|{_SERVICE_HOST}))|(?<=[^\W_])@{_KNOWN_HOST}",
)
_BEFORE_A_SITE = "(?:look|work|start)(?:s|ed|ing)?|accounts?|address|e?-?mails?|available|online|found"
_NO_MAILBOX = rf"(?!(?:{_FUNCTION_WORD}|{_BEFORE_A_SITE}) (?:at|arroba|@) )"
_MAIL_CUE = (
    r"\b(?:e?-?mail(?: address| id)?(?: is|'s| ?:)|(?:e?-?mail|write|contact|reach|message)(?: to)? (?:me|us)"
    r"(?: at| on|[:,])|(?:e?-?mail|write|send \w+) to) "
)
_SPELT_AT_HINT = rf"(?i: (?:at|arroba) (?:{_MAIL_SERVICE}|\S+(?: ?\. ?| dot | punto )[a-z]))"
_EMAILS = (
    EMAIL,
    Removal("email", " @ ", rf"(?=\S*[\d_]|\S+ [._] ){_MAILBOX} @ (?:{_LABEL} \. ){{1,4}}[a-z]{{2,12}}\b"),
    Removal("email", "#|%40", rf"{_MAILBOX}(?:#|%40){_KNOWN_HOST}"),
    Removal(
        "email",
        rf"{_SPELT_AT_HINT}|@ ",
        rf"(?<![@-]){_NO_MAILBOX}{_MAILBOX}(?:(?: at | arroba | ?@ ){_SERVICE_HOST}"
        rf"| (?:at(?= \S+ dot )|arroba) {_KNOWN_HOST})",
    ),
    # `reviews at example.com` is a site. An address has a word before it, or a mailbox that is no plain word.
    Removal(
        "email",
        _SPELT_AT_HINT,
        rf"(?:{_MAIL_CUE}|(?<![@.a-z])(?=[a-z]{{1,64}}+(?:[\d_]|(?:\.| \. )[a-z]++\d* at )))"
        rf"(?P<detail>{_NO_MAILBOX}{_MAILBOX} at {_KNOWN_HOST})",
    ),
)

# Secrets
_SECRET_NAME = (
    r"token|key|secret|pass(?:word|wd|code)?|pwd?|auth|sig(?:nature)?|session|sid|code|otp|jwt|ticket"
)
_PASSWORD_HINT = "(?i:pass ?(?:wor[dt]|wd|code|phrase)|pw)"
_PASSWORD = r"\b(?:pass ?(?:wor[dt]|wd|code|phrase)|pwd?)\b"
# What people say about a password is a short list. Any other word in its place is taken for the password.
_SAID_OF_PASSWORDS = (
    rf"(?:{_FUNCTION_WORD}|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|(?:un)?safe|(?:in)?secure|long|short|"
    r"easy|hard|simple|good|bad|fine|ok|okay|old|new|same|different|empty|blank|gone|lost|stolen|forgotten|"
    r"unknown|hidden|broken|private|reset|set|sent|case|expired|required|needed|changed|saved|locked|blocked|"
    r"rejected|accepted|hacked|leaked|compromised|protected|missing|working|never|always|way|pretty|quite|"
    r"also|still|just|really|actually|simply|falsch)(?![\w@#$%&*+=])"
    r"|[a-z]+(?:ed|ing|ly|ble|er) (?:to|by|in|on|for|me|than|too|again|anymore)\b"
)
_QUOTED = r"""(?<=["'“‘「«])[^"'”’」»\n]{3,64}(?=["'”’」»])"""
_WORD = rf"""(?![\["'“‘「«@])(?!{_SAID_OF_PASSWORDS})[^\s,;。]{{2,63}}[^\s,;.!?)。]"""
_TYPED = rf"""["'“‘「«]?(?P<detail>{_QUOTED}|{_WORD})"""
_SECRETS = (
    Removal("secret", "://", r"://(?P<detail>[^\s/@:]{0,100}:[^\s/]{1,200}|[^\s/@]{16,200})@"),
    Removal(
        "secret",
        "=[!-~]|%3[Dd]",
        rf"(?:[?&#;]|%3f|%26)[\w.-]{{0,30}}?(?:{_SECRET_NAME}|credential)(?:[_-]?id)?(?:=|%3d)"
        r"(?P<detail>[\w%+/=~.!*$:|-]*[\w=])",
    ),
    Removal(
        "secret",
        rf"{_PASSWORD_HINT}|[Pp](?:IN|in\b)|CV[VC]|cv[vc]|密[码碼]|[验驗][证證][码碼]",
        rf"(?:{_PASSWORD}|\b(?:pin(?: code| number)?|cv[vc]2?)\b|密[码碼]|[验驗][证證][码碼])"
        r"(?: is| ist|'s|是|为|為)?[ :=]{0,3}(?!@)(?P<detail>(?=[!-~]*\d)[!-~]{2,63}[a-z0-9])",
    ),
    Removal(
        "secret",
        _PASSWORD_HINT,
        rf"(?<![?&])(?:{_PASSWORD}(?: (?:for|to|on|of)(?: [\w.-]{{1,20}}){{1,3}}?)?"
        r"(?:(?: is| was| ist| will be|['’]s)(?: (?:also|still|just|really|actually|simply|now))?"
        r"(?: ?:| ) ?| ?[:=] ?| - )"
        rf"|{_PASSWORD} (?:(?=[\"'“‘])|to (?=\S+(?:$|[,;]| and | but )|\S+[.!] ))"
        rf"|\b(?:use|enter|type|with) (?:the )?{_PASSWORD} (?!reset|manager|protect|recover|you|that)"
        rf"|\b(?:user ?(?:name)?|login):? \S{{1,64}} (?:and |with )?{_PASSWORD} ){_TYPED}",
    ),
    Removal(
        "secret",
        _PASSWORD_HINT,
        rf"(?<!\S)(?!which|that|who|why|when)(?P<detail>{_WORD})[\"'”’]? is (?:my|our|the) "
        rf"(?:\w+ )?{_PASSWORD}(?! \w)",
    ),
    Removal(
        "secret",
        "密[码碼]",
        r"""密[码碼](?:[就还]?是|[改设]?[为為成]了?)?[ :=]{0,3}["'“‘「]?"""
        rf"(?P<detail>{_QUOTED}|(?!{_SAID_OF_PASSWORDS})[a-z][!-~]{{2,62}}[a-z])",
    ),
    Removal(
        "secret",
        "密[码碼]",
        r"(?:我的?|wi-?fi|登[录錄陆]|[开開][机機])密[码碼][是为為]:?"
        r"(?P<detail>(?:(?![什甚啥多几幾谁誰哪吗嗎你我他她的不了个個这這那错錯秘])[一-鿿]){2,10})(?![一-鿿])",
    ),
    Removal(
        "secret",
        " [Cc](?:ode|ODE)|otp|OTP",
        r"\b(?:(?:security|verification|confirmation|access|login|one.time|2fa|sms) code|otp)"
        r"(?: is| was)?[ :=]{1,3}(?P<detail>\d{3}[ -]\d{3}|\d{3,8})(?![ .-]?\d)",
    ),
)


def _random_token(match: re.Match[str]) -> Iterator[Span]:
    """A key changes between letters and digits far more often than the words of a link do."""
    if len(re.findall(r"[a-z]\d|\d[a-z]|[a-z][A-Z](?![a-z]{2})|[A-Z]\d|\d[A-Z]", match[0])) >= 4:
        yield "secret", *match.span()


_TOKEN = Removal("secret", "[A-Za-z0-9_-]{16}", r"(?<![@a-z0-9_-])[a-z0-9_-]{16,}", _random_token)

# Numbers said in words are written in digits, and then judged as any other number is.
_ONES = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_HAN = "零〇 一幺壹 二贰貳 三叁參 四肆 五伍 六陆陸 七柒 八捌 九玖"
_HAN_DIGITS = {
    character: str(value) for value, spellings in enumerate(_HAN.split()) for character in spellings
}
_DIGITS = {word: str(value) for value, word in enumerate(f"{_ONES} {_TEENS}".split())}
_DIGITS |= {word: f"{value}0" for value, word in enumerate(_TENS.split(), 2)}
_DIGITS |= {"oh": "0", "o": "0", "hundred": "00"}
_OPEN_ZEROS = dict.fromkeys(_TENS.split(), 1) | {"hundred": 2}
_REPEATS = {"double": 2, "triple": 3, "treble": 3}
_NUMBER_WORD = "|".join([*_DIGITS, *_REPEATS])
_SAID = re.compile(rf"(?<![a-z'])(?:{_NUMBER_WORD})(?![a-z'])|[{''.join(_HAN_DIGITS)}]", re.IGNORECASE)
_FEWEST_SAID, _SHORTEST_PHONE = 3, 7
_PERSONAL_IF_NAMED = "4829135"


def _in_digits(said: str) -> str:
    """`four fifteen, double five` gives `415 55`."""
    digits, times, last = "", 1, ""
    for piece in re.findall(r"[a-z]+|\d+|[^ ]", said.lower()):
        if piece in _REPEATS:
            times = _REPEATS[piece]
        elif piece in _DIGITS:
            # `fifty five` and `two hundred fifty` fill the zeros of the word before.
            fills = len(_DIGITS[piece]) == _OPEN_ZEROS.get(last) and _DIGITS[piece][0] != "0"
            digits = digits[: -len(_DIGITS[piece]) if fills else None] + _DIGITS[piece] * times
            times = 1
        elif piece.isdecimal():
            digits += " " * last.isdecimal() + piece
        elif piece != "-":
            digits += _HAN_DIGITS.get(piece, " ")
        last = last if piece == "-" else piece
    return digits


def _kind_in_digits(before: str, digits: str, after: str) -> str | None:
    text = f"{before}{digits}{after}\n"
    spans = (span for rule in (*_SECRETS, *NUMBERS) for span in rule.find(text))
    return next(
        (kind for kind, start, end in spans if start < len(before + digits) and end > len(before)), None
    )


def _said_number(match: re.Match[str]) -> Iterator[Span]:
    words = [word.lower() for word in _SAID.findall(match[0])]
    if len(words) < _FEWEST_SAID:
        return
    text, digits = match.string, _in_digits(match[0])
    before = text[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
    kind = _kind_in_digits(before, digits, text[match.end() : match.end() + 10].partition("\n")[0])
    steps = [abs(int(a) - int(b)) for a, b in pairwise(digits.replace(" ", "").removesuffix("10"))]
    if steps.count(1) >= 0.7 * len(steps) or not any(steps):
        kind = kind if _kind_in_digits(before, _PERSONAL_IF_NAMED, "") else None  # else counting, or a song
    elif not kind and len(steps) + 1 == _SHORTEST_PHONE and len(words) > 4 and len(set(digits)) > 2:
        kind = "phone"  # nobody reads out an amount digit by digit
    if kind:
        yield "phone" if kind == "user_id" and words[0].isascii() else kind, *match.span()


_PIECE = rf"(?:{_SAID.pattern}|(?<![@\d])\d{{1,4}}(?!\d))"
_SAID_NUMBER = Removal(
    "phone",
    rf"(?i:\b(?:{_NUMBER_WORD})[ ,.-]{{1,3}}(?:{_NUMBER_WORD})\b)|(?:[{''.join(_HAN_DIGITS)}][,-]?){{3}}",
    rf"{_PIECE}(?:[ ,.-]{{0,3}}(?:dash )?{_PIECE}){{2,40}}",
    _said_number,
)

DETAILS = (*_SECRETS, *_EMAILS, *NUMBERS, _SAID_NUMBER, _TOKEN)
