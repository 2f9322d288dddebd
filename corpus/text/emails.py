"""Finds e-mail addresses, also where they are spelt out to get past a filter."""

from corpus.text.removals import Removal

# Words that are nobody's mailbox or password, as in `look at yahoo.com` and `my password is too short`.
FUNCTION_WORD = (
    r"an?|the|this|that|these|those|my|your|his|her|its|our|their|i|me|you|him|it|us|them|one|some|any|all|"
    r"no|not|none|nothing|something|what|whatever|where|which|how|is|isn|are|am|was|were|be|been|being|"
    r"in|on|at|to|of|by|up|out|over|for|from|with|like|as|and|or|but|so|too|very|more|less|only|here|there|now"
)

# Scripts that put no spaces between words start at U+0E00, and end an address.
_LETTER = r"[0-9a-zÀ-ÖØ-öø-\u058f]"
DOMAINS = (
    "com|cn|net|org|edu|gov|cc|tv|io|info|hk|tw|co|uk|de|fr|es|ru|jp|kr|br|ca|au|nl|ch|se|pl|eu|biz|ai|fm|xyz"
)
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
# `loved @123. De Niro` holds an item's mark and no address. A host that is a number has one of a few endings.
_AFTER_AT = rf" ?(?:\d*[a-zÀ-֏-]|\d+(?:{_DOT}|[ ,]{{1,3}})(?:com|cn|net|org))"
_AT = r"(?:@| @ | ?[\[({<] ?(?:at|@) ?[\])}>] ?|_at_|-at-| ?艾特 ?| @(?!\d+ ?\. (?!com\b)))"
EMAIL = Removal(
    "email",
    rf"@{_AFTER_AT}|[\[({{<_-] ?(?:at|@) ?[\])}}>_-]|艾特",
    rf"{_MAILBOX}(?! ?@(?= ?\d)(?!{_AFTER_AT}))(?:@{_ANY_HOST}|{_AT}(?:{_KNOWN_HOST}|{_SERVICE_HOST}))"
    rf"|(?<=[^\W_])@(?={_AFTER_AT}){_KNOWN_HOST}",
)
_BEFORE_A_SITE = "(?:look|work|start)(?:s|ed|ing)?|accounts?|address|e?-?mails?|available|online|found"
_NO_MAILBOX = rf"(?!(?:{FUNCTION_WORD}|{_BEFORE_A_SITE}) (?:at|arroba|@) )"
_MAIL_CUE = (
    r"\b(?:e?-?mail(?: address| id)?(?: is|'s| ?:)|(?:e?-?mail|write|contact|reach|message)(?: to)? (?:me|us)"
    r"(?: at| on|[:,])|(?:e?-?mail|write|send \w+) to) "
)
_SPELT_AT_HINT = rf" (?:at|arroba) (?:{_MAIL_SERVICE}|\S+(?: - |{_DOT}\S))"
EMAILS = (
    EMAIL,
    Removal("email", " @ ", rf"(?=\S*[\d_]|\S+ [._] ){_MAILBOX} @ (?:{_LABEL} \. ){{1,4}}[a-z]{{2,12}}\b"),
    Removal("email", "#|%40", rf"{_MAILBOX}(?:#|%40){_KNOWN_HOST}"),
    Removal(
        "email",
        rf"{_SPELT_AT_HINT}|@ ",
        rf"(?<![@-]){_NO_MAILBOX}{_MAILBOX}(?:(?: at | arroba | ?@ ){_SERVICE_HOST}"
        rf"|(?: at(?= \S+ dot )| arroba|@(?! \S+\. )) {_KNOWN_HOST})",
    ),
    # `reviews at example.com` is a site. An address has a word before it, or a mailbox that is no plain word.
    Removal(
        "email",
        _SPELT_AT_HINT,
        rf"(?:{_MAIL_CUE}|(?<![@.a-z])(?=[a-z]{{1,64}}+(?:[\d_]|(?:\.| \. )[a-z]++\d* at )))"
        rf"(?P<detail>{_NO_MAILBOX}{_MAILBOX} at {_KNOWN_HOST})",
    ),
)
