import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from train.recommender.reading import DISLIKED, read_turn, terms_of
from train.turns import Mention, Turn


def turn(text):
    """[Title] marks an item and {name} another entity."""
    spans = re.finditer(r"\[.*?\]|\{.*?\}", text)
    mentions = [
        Mention(m.start(), m.end(), m[0][1:-1], m[0][1:-1] if m[0][0] == "[" else None, False) for m in spans
    ]
    return Turn("seeker", text, tuple(mentions))


@pytest.mark.parametrize(
    ("text", "disliked"),
    [
        ("I loved [Heat]", []),
        ("I hated [Heat]", ["Heat"]),
        ("我喜欢[英雄]，但是不太喜欢[无极]", ["无极"]),
        ("[无极]太难看了。[英雄]不错", ["无极"]),
        ("你喜不喜欢[英雄]？我不讨厌[无极]", []),
        ("I didn’t really like [Heat] or [Ronin].", ["Heat", "Ronin"]),
        ("I loved [Heat] but hated [Ronin]", ["Ronin"]),
        ("I HATED [Heat], I loved [Ronin]", ["Heat"]),
        ("I loved [Heat] and hated [Ronin]", ["Ronin"]),
        ("[Heat] was so boring. [Ronin] was great", ["Heat"]),
        ("I saw [Heat] and [Ronin]. I did not enjoy that one.", ["Ronin"]),
        ("I'm not a big fan of {horror}, maybe a {comedy}?", ["horror"]),
        ("a {comedy}, anything but {horror}", ["horror"]),
        ("No {horror} please", ["horror"]),
        ("No, {horror} please", []),
        ("I don't hate [Heat]", []),
        ("[Heat] was not bad", []),
        ("Who doesn't love [Heat]?", []),
        ("I haven't seen [Heat]", []),
        ("Something like [10 Things I Hate About You] or [Clueless]", []),
        ("I liked [Heat]. I don't like it when films are slow", []),
        ("I want [Heat]. I hate waiting", []),
    ],
)
def test_dislikes(text, disliked):
    said = turn(text)
    assert [m.iri for m, no in zip(said.mentions, read_turn(said).disliked, strict=True) if no] == disliked


@pytest.mark.parametrize(
    ("text", "rejects"),
    [("I hated that one", True), ("It was awful.", True), ("I loved it", False), ("I hate mondays", False)],
)
def test_a_turn_can_turn_down_the_last_suggestion(text, rejects):
    assert read_turn(turn(text)).rejects_last_item == rejects


def test_a_word_that_is_turned_down_is_another_word():
    words = read_turn(turn("Something funny. I can't stand gore")).words
    assert {"funny", "something funny", DISLIKED + "gore"} <= set(words)
    assert "gore" not in words


@given(st.lists(st.sampled_from(["[İ]", "{ß😀}", "İİ", " hate ", " no ", " it", ".", "anything but ", "\n"])))
def test_every_mention_gets_a_verdict(pieces):
    said = turn("".join(pieces))
    assert len(read_turn(said).disliked) == len(said.mentions)


def test_a_chinese_turn_shares_its_words_with_a_description_that_has_them():
    said = set(read_turn(turn("想看3D武侠片")).words)
    assert said & terms_of("一部3D的武侠电影") == {"3d", "武", "侠", "武 侠"}
