import pytest
from hypothesis import given
from hypothesis import strategies as st

from train.responder.tokenizer import (
    MARKS,
    SENTENCE_MARKS,
    build_vocabulary,
    holds_cut_up_detail,
    join_words,
    tokenize,
)
from train.turns import Mention, Turn


def words_of(text):
    return tokenize([Turn("seeker", text)])[0].words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don’t like sci-fi!!! :D", "I don't like sci-fi !"),
        ('It got "8.5" (out of 10),, I think,', "It got 8.5 out of 10 , I think ."),
        ("hi\nwhat do you like\n\nsay", "hi . what do you like ? say ."),
        ("See https://example.org/a?b=1 or ask me@example.org", "See or ask ."),
        (" :) ... ", ""),
        ("Thanks. I have [phone] and [email] now. Phone me", "Thanks . Phone me ."),
    ],
)
def test_words_and_marks(text, expected):
    assert words_of(text) == expected.split()


@pytest.mark.parametrize(
    "detail",
    [
        "(415) 555-0123",
        "+33 6 12 34 56 78",
        "415.555.2019",
        "4111 1111 1111 1111",
        "the card ending in 4821",
        "GB29 NWBK 6016 1331",
        "jo.lee@my-firm.com",
        "jo at example dot org",
    ],
)
def test_a_detail_is_known_in_pieces(detail):
    assert holds_cut_up_detail(words_of(f"I have {detail} here"))


@pytest.mark.parametrize(
    "text",
    ["From 1999, 2001 or the 80s, 90s", "It is 12.99 at 10:30", "10/10, seen 100 times", "Sure. Come on"],
)
def test_everyday_numbers_are_no_details(text):
    assert not holds_cut_up_detail(words_of(text))


def test_an_item_is_new_once_however_it_is_written():
    first = Turn(
        "seeker", "Alien by Scott", (Mention(0, 5, "a", "7", False), Mention(9, 14, "s", None, False))
    )
    second = Turn(
        "recommender", "@7, or @8?", (Mention(0, 2, "a", "7", True), Mention(7, 9, None, "8", True))
    )
    assert tokenize([first, second]) == [
        ("seeker", ["<item>", "by", "Scott", "."], ["7"]),
        ("recommender", ["<named>", ",", "or", "<item>", "?"], ["7", "8"]),
    ]


def test_joining_capitalises_sentences_and_leaves_titles_alone():
    words = ["hi", "!", "<item>", "is", "good", ",", "too", ".", "seen", "<item>", "?"]
    assert join_words(words, ["eXistenZ (1999)", "Up"]) == "Hi! eXistenZ (1999) is good, too. Seen Up?"


@given(st.text(st.sampled_from("ab É中😀.,!?\n'<>@-"), max_size=30))
def test_any_text_gives_whole_sentences_that_read_back_the_same(text):
    words = words_of(text)
    assert not words or (words[0] not in MARKS and words[-1] in SENTENCE_MARKS)
    assert [word.lower() for word in words_of(join_words(words, []))] == [word.lower() for word in words]


def test_vocabulary_learns_case_from_inside_sentences_and_puts_reply_words_first():
    texts = {"seeker": "Good. Good. Good. so good. tom", "recommender": "ask Tom. ask Tom. ask tom. once"}
    vocabulary = build_vocabulary(tokenize(Turn(*turn) for turn in texts.items()), min_count=2, max_words=50)
    assert vocabulary.tokens[4:] == [".", "Tom", "ask", "good", "<unknown>"]
    assert vocabulary.decode(vocabulary.encode(["TOM", "once", "<item>"])) == ["Tom", "<unknown>", "<item>"]
