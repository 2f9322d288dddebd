"""The expected ids are read off the tables in books.py."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from dialoom.core.errors import InputError
from train.conversation import choosing
from train.conversation.choosing import Wishes, choose
from train.conversation.composing import Composer
from train.conversation.facts import Fact, Facts
from train.conversation.listener import Listener
from train.conversation.wording import FILES, wording_for
from train.recommender.answers import Request, answer, readable
from train.recommender.catalogue import read_facets


def turns(script):
    """Turns are parted by slashes. The recommender's begin with >."""
    return [
        {"role": "recommender" if text.startswith(">") else "seeker", "text": text.removeprefix("> ")}
        for text in script.split(" / ")
    ]


def answered(bot, script, **fields):
    return answer(bot.recommender, [Request(turns=turns(script), k=20, **fields)])[0]


def ids(found):
    return {int(item["id"]) for item in found["items"]}


def chat(bot, *texts):
    """The replies, each sent back as plain text."""
    said, replies = [], []
    for text in texts:
        said.append({"role": "seeker", "text": text})
        replies.append(bot.reply(said))
        said.append({"role": "recommender", "text": replies[-1].text})
    return replies


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("Do you have anything by Tobias Okonkwo?", {4, 5, 6}),
        ("mysteries, please", {2, 9, 10}),
        ("I could do with a funny book", {6, 8, 10}),  # 10 by its description
        ("A 90s sci-fi novel", {4, 5}),
        ("Something published between 1970 and 1985", {2, 10}),
        ("a fantasy, nothing before 1980", {3, 9}),
        ("A romance or a mystery from after 2000", {8, 9, 11}),
        ("A Larkspur Press book that isn't a romance", {2, 6, 10}),
        ("Fantasy, as long as Imogen Farraday isn't the author", {9}),
        ("No horror, fantasy or mystery", {4, 6, 8, 11}),  # not 12, of which nothing is known
        ("A Renata Valcourt book, but no romantic comedies", {7, 9}),
        ("Who wrote Moth Season? / > @7 is by Renata Valcourt. / What else has she written?", {8, 9}),
        ("I want a mystery / > Try @10. / Earlier than that", {2}),
        ("A mystery older than 1980", {2}),
        ("Hi / > Try @4. / By Tobias Okonkwo", {5, 6}),
        ("Sci-fi yes, horror no", {4}),
        ("A comedy, and leave Tobias Okonkwo out", {8, 10}),
        ("a book about whales", {4}),
        ("I loved Moth Season. Now I want a romance", {1, 8, 11}),
        ("I adore Tobias Okonkwo. Is there anything by him?", {4, 5, 6}),
        ("I want a horror novel / > Any author? / Imogen Farraday", {3}),
        ("A horror from the 90s / > Sure. / Make that a sci-fi", {4, 5}),
        ("I want a horror novel / > Sure. / Something by Desmond Achterberg instead", {10, 11}),
        ("Sci-fi, no horror / > Sure. / Actually, horror is fine", {4, 5}),
        ("A horror from the 80s / > Sure. / The year doesn't matter", {3, 5, 7}),
        ("I want a horror novel / > Sure. / A sci-fi is fine too", {3, 4, 5, 7}),
        ("I want a mystery / > Try Harrow Lane (1983). / Something older", {2}),
        ("I want a mystery / > Try @4. / Read it. Another?", {2, 9, 10}),
        ("Hi / > Try @1 or @6. / More by the same author as the second one", {4, 5}),
    ],
)
def test_a_demand_filters(bot, script, expected):
    found = answered(bot, script)
    assert (ids(found), found["loosened"]) == (expected, [])
    assert [item.id for item in bot.recommender.recommend(turns(script), 20)] == [
        i["id"] for i in found["items"]
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("给我找一本周砚秋写的书", {4, 5, 6}),
        ("想看九十年代的恐怖小说", {5, 7}),
        ("要科幻，恐怖的就算了", {4}),
        ("2000年以后的爱情小说有吗", {8}),
        ("想看奇幻 / > 好的。 / 还是换成喜剧吧", {6, 8}),
        ("科幻，不要恐怖 / > 好的。 / 恐怖也可以", {4, 5}),
        ("林晚舟的书 / > 试试《冬日账簿 (1975)》。 / 有没有更早的", {1}),
    ],
)
def test_a_chinese_demand_filters(chinese_bot, script, expected):
    assert ids(answered(chinese_bot, script)) == expected


def test_a_taste_only_ranks(bot):
    found = answered(bot, "I usually enjoy horror")
    assert len(found["items"]) == 12 and {item["id"] for item in found["items"][:3]} == {"3", "5", "7"}
    assert sum(item["score"] for item in found["items"]) == pytest.approx(1, abs=1e-4)


def test_the_state_has_opinions_and_a_want_can_be_dropped(bot):
    script = (
        "I loved Glass Harbour but hated Moth Season. I want a mystery / > Try @2 / Read it. From the 80s?"
    )
    found = answered(bot, script, explain=True)
    state = found["state"]
    assert [[item["id"] for item in state[name]] for name in ("liked", "disliked", "seen")] == [
        ["4"],
        ["7"],
        ["2"],
    ]
    assert found["items"][0]["fits"] == ["Mystery", "from 1983"]
    assert found["items"][0]["facts"]["author"] == ["Desmond Achterberg"]
    assert "Demand: Mystery" in readable(found)
    assert ids(answered(bot, script, drop=[state["wants"][0]["id"]])) == {3, 10}


def test_the_demand_that_nothing_meets_is_named_once(bot):
    found = answered(bot, "A mystery by Tobias Okonkwo")
    assert ids(found) == {4, 5, 6} and [want["text"] for want in found["loosened"]] == ["Mystery"]
    first, second = chat(bot, "A mystery by Tobias Okonkwo", "Another one")
    assert "aside: Mystery" in first.text and "Mystery" not in second.text


def test_what_the_caller_gives_is_never_loosened(bot):
    criteria = {"require": {"genre": "fantasy", "years": [1980, None]}, "exclude": {"items": [9, "gone"]}}
    assert ids(answered(bot, "Hi", **criteria)) == ids(answered(bot, "No fantasy", **criteria)) == {3}
    assert ids(answered(bot, "Hi", require={"items": ["1", "7"]}, exclude={"any": "Renata Valcourt"})) == {1}
    assert not bot.reply("Any ideas?", require={"year": 1900}).items
    assert bot.reply("Any ideas?", require={"pages": 520}).items[0].id == "9"


@pytest.mark.parametrize(
    ("criteria", "cause"),
    [
        ({"colour": "red"}, "no such relation. Use one of: any, author"),
        ({"author": "Imogen Faraday"}, "Did you mean 'Imogen Farraday'"),
        ({"years": [1999, 1990]}, "the first and the last"),
        ({"years": "90s"}, "the first and the last"),
        ({"genre": {"is": "Horror"}}, "exclude.genre"),
    ],
)
def test_wrong_criteria_are_refused(bot, criteria, cause):
    with pytest.raises(InputError, match=cause):
        bot.recommender.recommend("Hi", exclude=criteria)


@pytest.fixture
def reputing(bot):
    """Makes a recommender with the given log-odds, whose dialogs name item 12 for horror."""
    recommender = replace(bot.recommender)
    catalogue = recommender.catalogue
    followers = np.zeros((len(catalogue.iris), len(catalogue)))
    followers[catalogue.labels.index("Horror"), catalogue.index["12"]] = 200
    tables = read_facets(recommender.folder, catalogue)
    facts = Facts(catalogue, *tables, wording_for("en"), sparse.csr_array(followers))
    recommender.__dict__["listener"] = Listener(facts, recommender.linker.lexicon)

    def with_odds(odds):
        row = [float(odds.get(item, 0)) for item in catalogue.ids]
        recommender.__dict__["item_log_probs"] = lambda *_, **__: torch.tensor([row])
        return recommender

    return with_odds


def test_an_item_that_people_name_for_a_kind_comes_after_the_listed_and_says_so(reputing):
    for odds, expected in (2, {"3", "5", "7"}), (4, {"12"}):
        recommender = reputing({"12": odds})
        items = answer(recommender, [Request(turns=turns("A horror novel"))])[0]["items"]
        assert len(items) == 3 and {item["id"] for item in items[: len(expected)]} == expected
    assert "not listed" in items[0]["fits"][0]
    assert "12" not in [item.id for item in recommender.recommend("Hi", require={"genre": "Horror"})]


@pytest.mark.parametrize(
    ("script", "stated"),
    [
        ("Who is the author of Glass Harbour?", "Tobias Okonkwo"),
        ("who wrote undertow", "don't know"),
        ("Hi / > Try @2. / Who wrote it?", "Imogen Farraday"),
        ("Hi / > Try @2. / Who wrote Zanzibar Nights?", "don't know"),
        ("Hi / > Try @2. / Who directed it?", "don't know"),
        ("Hi / > Try @2. / Who published that one?", "Larkspur Press"),
        ("Hi / > Try @2. / How many pages?", "254"),
        ("Hi / > Try @2. / What's it about?", "A clerk finds a debt"),
        ("Hi / > Try @2. / Is it a mystery?", "Yes"),
        ("Hi / > Try @2. / Is it scary?", "listed as Mystery"),
        ("Hi / > Try @2 or @9. / What genre is the second one?", "Fantasy"),
        ("I loved Nine Lanterns / > Try @2. / Why that one?", "written by Imogen Farraday"),
        ("Hi / > Try @2. / Have you read it?", "program"),
        ("Who wrote Undertow Rising?", "don't know that one"),
        ("Who wrote it?", "Which"),
    ],
)
def test_a_question_is_answered_from_the_release(bot, script, stated):
    reply = bot.reply(turns(script))
    assert stated in reply.text and reply.composed and not reply.items


def test_it_chats_in_chinese(chinese_bot):
    texts = (
        "你好",
        "想看周砚秋的九十年代的书，不要恐怖",
        "哪个出版社的？",
        "讲了什么",
        "《红楼梦》是谁写的？",
        "谢谢",
    )
    greeting, offer, publisher, plot, unknown, thanks = chat(chinese_bot, *texts)
    assert [item.id for item in offer.items] == ["4"] and "远帆书局" in publisher.text and "鲸鱼" in plot.text
    assert "不知道" in unknown.text and not greeting.items + thanks.items
    assert not thanks.composed and re.fullmatch(r"\w+[！。]", thanks.text)


def test_it_asks_never_repeats_and_lets_the_seeker_go(bot):
    asked, *offers, spent, done = chat(
        bot, "Any ideas?", "Surprise me", *["Seen it", "Not that one"] * 6, "That's all"
    )
    assert "?" in asked.text and not asked.items + spent.items + done.items
    assert sorted(int(item.id) for offer in offers for item in offer.items) == list(range(1, 13))
    assert not all(offer.composed for offer in offers)


@given(
    st.lists(
        st.sampled_from(
            [*wording_for("en").tags, "horror", "1990", "80s", "@3", "Quillon", ",", "?", "《x》"]
        ),
        max_size=12,
    )
)
def test_any_words_get_a_reply_whose_items_meet_the_state(bot, words):
    said = turns(f"Hi / > Try @1. / {' '.join(words)}")
    reply = bot.reply(said)
    assert reply.text and "{" not in reply.text and "1" not in [item.id for item in reply.items]


def test_the_languages_have_the_same_replies():
    assert len({frozenset(wording_for(code).replies) for code in FILES}) == 1


def test_a_title_that_is_also_one_of_the_facts_is_still_the_item(chinese_bot):
    assert "1994" in chinese_bot.reply("玻璃港湾是哪年出版的？").text.partition("》")[2]


def test_a_wish_gets_an_offer_and_no_prompt_comes_twice(bot):
    assert bot.reply("I need something lighthearted").items[0].id in {"6", "8", "10"}
    guess = bot.reply("I want something bittersweet")
    assert guess.items and "guess" in guess.text
    assert len({reply.text for reply in chat(bot, "Hi", "Hello", "Hey")}) == 3
    assert chat(bot, "Hi", "Hmm")[1].items


def test_what_is_off_its_subject_is_declined(bot, chinese_bot):
    assert "can't help" in bot.reply("Will it snow tomorrow?").text
    assert "帮不上" in chinese_bot.reply("明天天气怎么样？").text


@pytest.mark.parametrize("read", ["Q.E.D. and Glass Harbour", "Moth Season. And Glass Harbour"])
def test_a_statement_that_names_items_is_no_question(bot, read):
    offer, why = chat(bot, f"I'm a fan of Tobias Okonkwo but I've read {read}", "Why that one?")
    assert offer.items[0].id in {"5", "6"} and offer.items[0].title in why.text


@pytest.mark.parametrize(
    ("question", "stated"),
    [
        ("Is it sad?", "don't know that for certain. Winter Ledger (1975) is listed as Mystery"),
        ("How does it end?", "A clerk finds a debt"),
        ("Did it win a prize?", "I don't know that about"),
        ("What was the first one you suggested?", "Whales fly"),
    ],
)
def test_a_question_that_no_relation_answers_gets_what_is_known(bot, question, stated):
    assert stated in bot.reply(turns(f"Hi / > Try @4. / Another / > Try @2. / {question}")).text


def test_too_old_is_a_refusal_of_years(bot):
    assert ids(answered(bot, "A mystery, nothing too old")) == {9}


def test_a_name_is_listed_once(bot):
    choice = next(choose(bot.recommender, [Wishes(turns=turns("Hi"))], [1]))
    names = ["The Grimm Brothers", "The Grimms", "Ann Lee", "Ann Lee"]
    facts = [Fact("author", name, name.lower().replace(" ", "")) for name in names]
    told = Composer(bot.recommender.listener, choice)._telling(facts, 6)
    assert told == ["written by Ann Lee", "written by The Grimm Brothers"]


def test_a_refused_sequel_leaves_the_example_liked(bot):
    state = answered(bot, "Something like Moth Season but not a sequel")["state"]
    assert "no mention of “sequel”" in state["wants"][0]["text"] and not state["disliked"]


def test_turning_down_a_part_of_somebodys_work_does_not_refuse_them(bot):
    wants = answered(bot, "I like Tobias Okonkwo but not his gloomy stuff")["state"]["wants"]
    assert [want["stance"] for want in wants] == ["taste"]
    wants = answered(bot, "Anything by Tobias Okonkwo? / > Try @4. / No, not him")["state"]["wants"]
    assert [want["stance"] for want in wants] == ["refusal"]


def test_past_the_first_places_a_reputed_item_takes_the_place_that_the_model_gives_it(reputing, monkeypatch):
    monkeypatch.setattr(choosing, "FIRST_PLACES", 1)
    found = reputing({"3": 1, "12": 2}).recommend("A horror novel")
    assert [item.id for item in found] == ["3", "12", "5"]
    assert found[0].score > found[1].score > found[2].score


@pytest.mark.parametrize(
    "remark",
    ["Tobias Okonkwo is a genius", "It's a horror novel by Renata Valcourt", "Those are pretty funny"],
)
def test_a_remark_rules_nothing_out(bot, remark):
    assert len(answered(bot, f"Hi / > Try @7. / {remark}")["items"]) == 11


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("Something with no violence", {3, 4}),
        ("A fantasy without violence", {3}),
        ("Anything in stock?", {1, 3}),
        ("I want one with low violence", {2}),
    ],
)
def test_a_column_of_yes_no_or_how_much_is_wanted_by_its_name(shop, script, expected):
    assert ids(answered(shop, script)) == expected


@pytest.mark.parametrize(
    ("question", "stated"),
    [
        ("How much is it?", "12.50"),
        ("Where is it from?", "Chile"),
        ("Is it in stock?", "Yes"),
        ("How much violence does it have?", "high"),
    ],
)
def test_a_shops_columns_answer_everyday_questions(shop, question, stated):
    assert stated in shop.reply(turns(f"Hi / > Try @1. / {question}")).text


def test_a_liked_title_that_the_catalogue_lacks_is_owned_up_to(bot, chinese_bot):
    assert "“Zanzibar Nights”" in bot.reply("I loved Zanzibar Nights").text
    assert "没有《红楼梦》" in chinese_bot.reply("我很喜欢《红楼梦》").text
    for known in ("I loved Undertow", "I love Tobias Okonkwo", "I love reading", "I LOVE IT"):
        assert "catalogue" not in bot.reply(known).text


def test_nothing_is_old_or_new_in_a_catalogue_without_years(shop):
    for wish in ("Something newer", "A mystery from the last five years"):
        found = answered(shop, wish, require={"years": [None, None]})
        assert found["items"] and not found["loosened"]


def test_the_model_does_not_take_a_refused_name_for_a_wish(bot):
    recommender, told = replace(bot.recommender), []
    recommender.__dict__["item_log_probs"] = lambda contexts, **_: (
        told.extend(contexts) or bot.recommender.item_log_probs(contexts)
    )
    recommender.recommend("A book by Imogen Farraday, and leave Tobias Okonkwo out")
    (turn,) = told[0]
    assert [turn.text[each.start : each.end] for each in turn.mentions] == ["Imogen Farraday"]
    assert "Okonkwo" not in turn.text
