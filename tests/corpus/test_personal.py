import random
import re
from re import _parser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.text import cleaning, personal
from corpus.text.folding import TextBatch
from corpus.text.personal import has_personal_detail, redact
from corpus.text.preparer import TextPreparer
from corpus.text.removals import SCREENED_CHARACTERS, find_spans

DETAILS = {
    "[phone]": [
        "415-555-0132", "(415) 555-0132", "415.555.2012", "+1 415 555 0132", "+44 (0)20 7946 0958", "020 7946 0958",
        "06 12 34 56 78", "06.12.34.56.78", "030/1234567", "+91 98765 43210", "98765 43210", "090-1234-5678",
        "9123 4567", "555-0132", "13800001111", "１３８ ００００ １１１１", "(11) 91234-5678", "8 (495) 123-45-67",
        "800-500-2000", "٠٥٠١٢٣٤٥٦٧", "07700900123", "415-555-0132x204", "415-555-0132 ext. 204", "415·555·0132",
        "０９０ー１２３４ー５６７８", "138~1234~5678", "four one five five five five zero one three two",
        "Four-One-Five, five fifty-five, oh one thirty-two", "415 triple five oh one 32",
        "five five five oh one three two",
        "一 三 八 零 零 零 零 一 一 一 一", "1三8零0零0一1一1", "four 1 five 5 five 5 zero 1 three 2",
        "一三八零零零零一一一一", "幺三八 〇〇〇〇 壹壹壹壹",
    ],
    "[number]": [
        "4111 1111 1111 1111", "5500-0000-0000-0004", "4111 2012 1999 0000", "3782 822463 10005", "078-05-1120",
        "DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NL91 ABNA 0417 1643 00", "11010119900101123X",
        "QQ 12 34 56 C", "MT84 MALT 0110 0001 2345 MTLC AST0 01S", "S1234567D", "A123456(7)",
    ],
    "[id]": ["4155550132", "E12345678", "12345678Z"],
    "[email]": [
        "ann.lee+films@example.co.uk", "josé@correo.example", "rain_88@163.com", "ann (at) example (dot) org",
        "ann at example dot com", "ann at gmail.com", "Ann dot Lee AT hotmail DOT co DOT uk", "ann at gmail",
        "ann@gmail",
        "ann88 at example.org", "ann.lee at example.org", "ann{at}example{dot}org", "ann_at_example.org",
        "ann@yahoo,com", "ann@163 dot com", "ann@123.org", "ann (at) example (dot) fm",
        "5550001艾特qq点com", "ana arroba correo punto es",
    ],
}  # fmt: skip
IN_CONTEXT = {
    "see https://ann:hunter2@example.com/a": "see https://[secret]/a",
    "https://example.com/r?lang=en&access_token=abc.def&x=1": "https://example.com/r?lang=en&access_token=[secret]&x=1",
    "https://example.com/reset/9f8a7c6b5d4e3f2a1b0c": "https://example.com/reset/[secret]",
    "My account number is 482913, passport no. C01X00T47.": "My account number is [number], passport no. [number].",
    "my password is hunter2, ok": "my password is [secret], ok",
    "415-555-0132 $20 each": "[phone] $20 each",
    "4111,1111,1111,1111 or 4111   1111   1111   1111": "[number] or [number]",
    "the card ending in 4242, security code 123": "the card ending in [number], security code [secret]",
    "Your verification code is 482913.": "Your verification code is [secret].",
    "order #4829135, booking reference XK4P9Z": "order #[number], booking reference [number]",
    "订单号：8829135": "订单号：[number]",
    "my phone is 2012 3456": "my phone is [phone]",
    "https://example.com/u?to=ann%40example.com or ann@ gmail.com": "https://example.com/u?to=[email] or [email]",
    "https://example.com/?next=%2Fa%3Ftoken%3Dab!cd*ef": "https://example.com/?next=%2Fa%3Ftoken%3D[secret]",
    "call me on 5550132": "call me on [phone]",
    "text me @4155550132, @415 555 0132 or @13800001111": "text me @[id], @[phone] or @[phone]",
    "My email is ann at example.org, thanks": "My email is [email], thanks",
    "my password is sunflower.": "my password is [secret].",
    "The password for the wifi is just Tulips! Try it": "The password for the wifi is just [secret]! Try it",
    'Passphrase: "blue horse battery"': 'Passphrase: "[secret]"',
    "I changed my password to marigold, ok": "I changed my password to [secret], ok",
    "username ann password darling": "username ann password [secret]",
    "密码是sunflower哦，我的密码是芝麻开门": "密码是[secret]哦，我的密码是[secret]",
    "my account number is 48291, acct 70512": "my account number is [number], acct [number]",
    "Account #: 48291, a/c 70512, acct num is A4829": "Account #: [number], a/c [number], acct num is [number]",
    "use the password marigold, or Password - tulips": "use the password [secret], or Password - [secret]",
    "marigold is my password, and my pin's 4821": "[secret] is my password, and my pin's [secret]",
    "ssn one two three, four five, six seven eight nine": "ssn [number]",
    "bob(at)gmail or mary at mail.ru": "[email] or [email]",
    "vx rain2020, Otp: 448291, PİN 4821, account ٤٨٢٩١": "vx [id], Otp: [secret], PİN [secret], account [number]",
    "mi contraseña es girasol, pass: Tulips99": "mi contraseña es [secret], pass: [secret]",
    "api key: sk-abcdefghijklmnopqr. Your code is 448291": "api key: [secret]. Your code is [secret]",
    "ann@ uni.edu，加我v：lucky_star88": "[email]，加我v：[id]",
    "pwd was changed to Harbour, pw -> Lantern": "pwd was changed to [secret], pw -> [secret]",
    "member no. 2000": "member no. [number]",
    "the pin is one two three four": "the pin is [secret]",
    "account number four eight two nine one": "account number [number]",
    "验证码是四八二九": "验证码是[secret]",
    "book 2 415-555-0132 3 times\nthanks": "book 2 [phone] 3 times\nthanks",
    "我的微信号是rain_2020，電話：5555 0000": "我的微信号是[id]，電話：[phone]",
}
ORDINARY = [
    "2001: A Space Odyssey (1968)", "Blade Runner 2049 (2017) or 1408 (2007)", "1408 2007", "1990-1999, 2001 2003 2010",
    "2019/2020/2021", "the 1998-99 season", "on 2021-03-04 at 10:30", "2021-03-04 10:30:15", "04/03/2021 - 05/03/2021",
    "$12345678 or 1,234,567,890 or 25 000 000", "9.99 12.50 14.99", "12345678 dollars", "15000-25000", "3.14159265358",
    "@111776 @204334 2012", "@1234567890 and @SKU-12345678", "I loved @111776. De Niro is great",
    "try@111776.It is good", "ISBN 0-306-40615-2", "978-0-306-40615-7", "9780306406157", "ISBN: 080442957X",
    "21-19 18-21 21-15", "7/10 8/10 9/10", "open 0900-1700", "1492-1776", "https://www.imdb.com/title/tt10872600/",
    "720,1080,1440", "1999·2001·2003", "125*345*1250", "Law & Order 1990-2010", "look at yahoo.com", "Source Code 2011",
    "4090 4080 3090", "4090 3080", "4090,4080,3090,3080", "4090/4080/3090", "737 747 787 777", "168 172 175 171",
    "128 256 512 1024", "read the reviews at imdb.com", "I saw @111776 at amazon.com", "sign up at gmail.com",
    "my password is too short", "the password is wrong", "My password is still not working", "I forgot my password",
    "the password is supposed to be long", "reset your password to log in again", "我的密码是什么",
    "my password is [secret]", "your password is expiring soon", "version 10.0.19041.1234", "my idea_2020 folder",
    "loved@111776. De Niro is great", "my code is 200 lines", "season pass: 2019",
    "my account is 15000 dollars short", "I opened the account 2012",
    "one two three four five six seven eight nine ten",
    "nineteen eighty four, nineteen eighty five", "Ocean's eleven, twelve, thirteen", "一二三四二二三四",
    "二零一三零一零四",
    "Oh, oh, oh, oh, oh, oh, oh, oh", "what is my password", "use the password reset link", "One Two Three,1974",
    "two hundred twenty five, three hundred",
    "1 2 3 4 5 6 7 8 9 10", "10 20 30 40 50", "https://www.youtube.com/watch?v=dQw4w9WgXcQ", "meet @ home. It is near",
    "https://example.com/m/2001_a_space_odyssey_1968", "23333333333", "call 911", "in 19 1999 2000 2001", "",
]  # fmt: skip


@pytest.mark.parametrize(("placeholder", "detail"), [(k, d) for k in DETAILS for d in DETAILS[k]], ids=ascii)
def test_a_detail_is_replaced_and_nothing_else(placeholder, detail):
    frame = "Ｏk  😀\u200b try @12:\n{} is mine."
    assert redact([frame.format(detail)]) == [frame.format(placeholder)]
    assert has_personal_detail(" ".join(re.findall(r"\w+|\S", detail)))


def test_details_that_their_context_gives_away():
    assert redact(list(IN_CONTEXT)) == list(IN_CONTEXT.values())


def test_years_dates_prices_marks_and_titles_stay():
    assert redact(ORDINARY) == ORDINARY
    assert not list(filter(has_personal_detail, ORDINARY))


@given(st.lists(st.text("019 -.@a(\n+") | st.sampled_from([*ORDINARY, *IN_CONTEXT]), max_size=5))
def test_texts_do_not_affect_each_other(texts):
    assert redact(texts) == [redact([text])[0] for text in texts]


def test_the_screen_of_large_batches_loses_no_detail():
    texts = [*IN_CONTEXT, *ORDINARY, *(detail for details in DETAILS.values() for detail in details)]
    padding = ["x " * SCREENED_CHARACTERS]
    assert redact(texts + padding)[:-1] == redact(texts)
    assert TextPreparer().clean(texts + padding)[:-1] == TextPreparer().clean(texts)


def spelled(parsed, rng):
    """A random text for a parsed pattern. Few look-arounds are heeded, so it may not match."""
    text = ""
    for step, (kind, what) in enumerate(parsed, 1):
        match kind.name:
            case "LITERAL":
                text += chr(what)
            case "RANGE":
                text += chr(rng.randint(*what))
            case "BRANCH":
                text += spelled(rng.choice(what[1]), rng)
            case "SUBPATTERN" | "ASSERT" if kind.name == "SUBPATTERN" or step == len(parsed):
                text += spelled(what[-1], rng)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                times = min(what[1], what[0] + rng.choice([0, 0, 1, 1, 2, 4]))
                text += "".join(spelled(what[2], rng) for _ in range(times))
            case "IN" if what[0][0].name != "NEGATE":
                text += spelled([rng.choice(what)], rng)
            case "CATEGORY" if what.name == "CATEGORY_DIGIT":
                text += rng.choice("0123456789١")
            case "IN" | "ANY" | "NOT_LITERAL" | "CATEGORY":
                text += rng.choice("aiıZ019 .-_@:/好")
    return text


@pytest.mark.parametrize("rule", [*cleaning.MARKUP, *cleaning.HANDLES, *cleaning.UNSPACED, *personal.DETAILS])
def test_no_hint_hides_a_text_from_its_rule(rule):
    rng, parsed = random.Random(0), _parser.parse(rule.pattern)
    texts = [rng.choice([str, str.upper, str.title])(spelled(parsed, rng)) for _ in range(200)]
    texts += [detail for details in DETAILS.values() for detail in details]
    for padding in ("", "~" * SCREENED_CHARACTERS):
        batch = TextBatch.folded([*texts, padding], simplify=False)
        lines = batch.line_spans(np.arange(len(texts)))
        unscreened = [span for line in lines for span in rule.find_in_line(batch.text, *line)]
        assert unscreened
        assert list(find_spans(batch, [rule])) == unscreened


def test_cleaning_keeps_scores_apart_and_takes_no_time_for_a_handle():
    assert TextPreparer().clean(["6-4 6-3", "3:2 1:0", "明天见@5:30"]) == [
        "6-4 6-3",
        "3:2 1:0",
        "明天见@5:30",
    ]
