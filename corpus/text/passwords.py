"""Finds passwords, codes and keys."""

import re
from collections.abc import Iterator

from corpus.text.emails import FUNCTION_WORD
from corpus.text.removals import Removal, Span

_SECRET_NAME = (
    "token|key|secret|pass(?:word|wd|code)?|pwd?|auth|sig(?:nature)?|session|sid|code|otp|jwt|ticket|"
    "credential"
)
_PASSWORD_HINT = "pass ?(?:wor[dt]|wd|code|phrase)|pwd?|kennwort|contraseña|mot de passe|senha"
_PASSWORD = rf"\b(?:{_PASSWORD_HINT})\b"
# What people say about a password is a short list. Any other word in its place is taken for the password.
_SAID_OF_PASSWORDS = (
    rf"(?:{FUNCTION_WORD}|wrong|right|(?:in)?correct|(?:in)?valid|weak|strong|(?:un)?safe|(?:in)?secure|long|short|"
    r"easy|hard|simple|good|bad|fine|ok|okay|old|new|same|different|empty|blank|gone|lost|stolen|forgotten|"
    r"unknown|hidden|broken|private|reset|set|sent|case|expire[sd]|expiring|required|needed|changed|saved|locked|blocked|"
    r"rejected|accepted|hacked|leaked|compromised|protected|missing|working|never|always|way|pretty|quite|"
    r"also|still|just|really|actually|simply|falsch)(?![\w@#$%&*+=])"
    r"|[a-z]+(?:ed|ing|ly|ble|er) (?:to|by|in|on|for|me|than|too|again|anymore)\b"
)
_QUOTED = r"""(?<=["'“‘「«])[^"'”’」»\n]{3,64}(?=["'”’」»])"""
_WORD = rf"""(?![\["'“‘「«@])(?!{_SAID_OF_PASSWORDS})[^\s,;。]{{2,63}}[^\s,;.!?)。]"""
_TYPED = rf"""["'“‘「«]?(?P<detail>{_QUOTED}|{_WORD})"""
SECRETS = (
    Removal("secret", "://", r"://(?P<detail>[^\s/@:]{0,100}:[^\s/]{1,200}|[^\s/@]{16,200})@"),
    Removal(
        "secret",
        f"(?:{_SECRET_NAME})(?:[_-]?id)?(?:=|%3d)",
        rf"(?:[?&#;]|%3f|%26)[\w.-]{{0,30}}?(?:{_SECRET_NAME})(?:[_-]?id)?(?:=|%3d)"
        r"(?P<detail>[\w%+/=~.!*$:|-]*[\w=])",
    ),
    Removal(
        "secret",
        rf"{_PASSWORD_HINT}|pin\b|cv[vc]|pass ?[:=]|密[码碼]|[验驗][证證][码碼]",
        rf"(?:{_PASSWORD}|\b(?:pin(?: code| number)?|cv[vc]2?|pass(?= ?[:=] ?[a-z]+\d))\b|密[码碼]|[验驗][证證][码碼])"
        r"(?: is| ist|'s|是|为|為)?[ :=]{0,3}(?!@)(?P<detail>(?=[!-~]*\d)[!-~]{2,63}[a-z0-9])",
    ),
    Removal(
        "secret",
        _PASSWORD_HINT,
        rf"(?<![?&])(?:{_PASSWORD}(?: (?:for|to|on|of)(?: [\w.-]{{1,20}}){{1,3}}?)?"
        r"(?:(?: is| was| ist| lautet| est?| é| will be|['’]s)(?: (?:also|still|just|really|actually|simply|now))?"
        r"(?: (?:changed|reset|set) to)?(?: ?:| ) ?| ?[-=]> ?| ?[:=] ?| - )"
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
        " code|otp",
        r"\b(?:(?:security|verification|confirmation|access|login|one.time|2fa|sms) code|otp"
        r"|(?:your|my) code(?= is \d{6}))(?: is| was)?[ :=]{1,3}(?P<detail>\d{3}[ -]\d{3}|\d{3,8})(?![ .-]?\d)",
    ),
    Removal(
        "secret",
        "(?:key|token|secret|bearer)(?: is)?[ :=]{1,3}[a-z0-9._-]{16}",
        r"\b(?:(?:api|access|secret|auth)[ _-]?(?:key|token|secret)(?: is)?|token(?= ?[:=])|bearer)[ :=]{1,3}"
        r"(?P<detail>[a-z0-9._-]{16,}(?<!\.))",
    ),
)


def _random_token(match: re.Match[str]) -> Iterator[Span]:
    """A key changes between letters and digits far more often than the words of a link do."""
    if len(re.findall(r"[a-z]\d|\d[a-z]|[a-z][A-Z](?![a-z]{2})|[A-Z]\d|\d[A-Z]", match[0])) >= 4:
        yield "secret", *match.span()


TOKEN = Removal("secret", "[a-z0-9_-]{16}", r"(?<![@a-z0-9_-])[a-z0-9_-]{16,}", _random_token)
