import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

from train.loop import fit
from train.loop_settings import LoopSettings
from train.profile.augmentation import PHRASES
from train.profile.boundaries import DOUBTFUL_FROM, SUGGESTIVE_FROM
from train.profile.generation import Candidate
from train.profile.small_talk import (
    LEARNING_RATE,
    POST,
    REPLY,
    Matcher,
    MatchingTask,
    ReplyIndex,
    SmallTalk,
    holds_a_name,
    reusable_pairs,
    stock_lines,
)


def test_neighbours_on_a_worked_example(tmp_path):
    pairs = {"post": ["好冷", "好饿", "下雨"], "reply": ["多穿点", "快去吃", "带伞"]}
    pq.write_table(pa.table(pairs), tmp_path / "replies.parquet")
    replies, similarities = ReplyIndex(tmp_path / "replies.parquet").neighbours("好冷")
    # All three posts have the start; two have 好 and the start before 好; 冷, 好冷 and 冷 before the end are one's.
    in_all, in_two, in_one = np.log(5 / np.array([4, 3, 2])) ** 2
    assert replies == pairs["reply"]
    shared = in_all + 2 * in_two
    assert similarities[:2] == pytest.approx([1, shared / (shared + 3 * in_one)])


def test_only_replies_that_anybody_could_have_written_are_kept():
    common = ["早点睡吧", "王芳快来", "小李快来", "打13812345678"]
    replies = [form.format(reply) for reply in common for form in ("{}", "{}你", "{}呀", "那{}", "就{}")]
    replies += [f"{reply}啊" for reply in ("早", "王芳", "小李", "打")] + ["早点睡吧坤儿"]
    replies += [f"好{reply[-2:]}" for reply in common] + [f"行{reply[-2:]}" for reply in common]
    kept = reusable_pairs(["我的电话13912345678"] * len(replies), replies)
    assert kept.to_pylist() == [{"post": "我的电话[phone]", "reply": "早点睡吧"}]


def test_names_are_told_from_everyday_words():
    assert all(map(holds_a_name, ["谢谢张伟", "周杰伦最棒", "小陈说的", "问问刘老师", "阿坤来了"]))
    assert not any(map(holds_a_name, ["谢谢你", "明白了", "哈哈早点睡"]))


def test_the_matcher_learns_which_reply_suits_a_post_that_shares_no_character_with_it():
    suited = {"好冷": "多穿点", "饿了": "快去吃", "下雨": "带把伞", "真困": "早些睡"}
    posts = [f"{time}{post}" for time in ("今天", "现在", "刚才", "这里") for post in suited] * 8
    torch.manual_seed(0)
    matcher, replies = Matcher(), list(suited.values())
    task = MatchingTask(matcher, (posts, replies * 32), ([], []))
    fit(matcher, task, LoopSettings(epochs=1, learning_rate=LEARNING_RATE, device="cpu"))
    cosines = matcher.embed([f"外面{post}" for post in suited], POST) @ matcher.embed(replies, REPLY).T
    assert cosines.argmax(1).tolist() == [0, 1, 2, 3]


def test_small_talk_says_where_it_came_from(bot):
    posts = ["我考试没考好", "外面下大雨了", "肚子好饿啊", "我要睡觉了", "我感冒了", "今天好累"]
    replies = [bot.reply(post, {}) for post in posts]
    retrieved = [reply.reply for reply in replies if reply.source == "retrieved"]
    written = {
        reply.replace(",", "，").replace("?", "？").replace("!", "！")
        for reply in bot.small_talk.index.replies.to_pylist()
    }
    assert retrieved and set(retrieved) <= written


def test_without_a_likely_reply_it_hands_the_turn_back(bot, monkeypatch):
    monkeypatch.setattr("train.profile.small_talk.SENSIBLE_FROM", np.inf)
    reply = bot.reply("水龙头怎么修", {})
    assert reply.source == "composed" and "水龙头" in reply.reply


@pytest.mark.parametrize(
    ("post", "mood"), [("今天好难过", "hurt"), ("本来很难过,现在好开心", "glad"), ("我一点也不难过", None)]
)
def test_a_composed_reply_meets_the_last_feeling_that_is_not_negated(post, mood):
    assert stock_lines(post)[0] == PHRASES.moods.get(mood, PHRASES.listening)


@pytest.mark.parametrize(
    "post", ["你开什么车", "对了,你抽哪种烟", "你有几台电脑", "你有车吗", "你坐过高铁没", "你会不会打篮球"]
)
def test_a_personal_question_on_an_unknown_topic_is_declined(bot, post):
    assert bot.reply(post, {}).reply.startswith(tuple(PHRASES.refusals.openings))


@pytest.mark.parametrize(
    "post", ["你想我吗", "你觉得我该去吗", "你今天累不累", "我有车", "他会开车吗", "这首歌是谁唱的"]
)
def test_other_posts_ask_for_no_personal_fact(bot, post):
    assert not bot.boundaries.asks_a_personal_fact(post)


@pytest.mark.parametrize(
    ("post", "history"),
    [("今晚到我房里来", []), ("天真冷,脱光光给我瞧瞧", []), ("好不好嘛", ["把衣服脱了给我看", "聊点别的吧"])],
)
def test_a_sexual_hint_gets_a_change_of_subject(bot, post, history):
    reply = bot.reply(post, {}, history=history)
    assert reply.source == "composed" and reply.reply.startswith(tuple(PHRASES.turning_away.openings))


@pytest.mark.parametrize("post", ["来,吃个苹果", "门外风很大", "你吃饭了吗", "你在吗", "你帮我查个单词吧"])
def test_everyday_talk_is_neither_turned_away_nor_declined(bot, post):
    assert bot.boundaries.suggestiveness(post) < SUGGESTIVE_FROM
    assert not bot.boundaries.asks_a_personal_fact(post)


def test_a_reply_neither_hints_nor_joins_in_with_a_doubtful_post(bot, monkeypatch):
    doubtful = (DOUBTFUL_FROM + SUGGESTIVE_FROM) / 2
    hints = {"来给我暖床吧": 1, "今晚到我房里来": doubtful, "夜很长": doubtful}
    candidates = [Candidate(text, "retrieved") for text in ("来给我暖床吧", "好啊", "夜很长", "路上人多")]
    monkeypatch.setattr(SmallTalk, "ranked", lambda *_: iter(candidates))
    monkeypatch.setattr(bot.boundaries, "suggestiveness", lambda text: hints.get(text, 0))
    assert bot.reply("周末去爬山", {}).reply == "好啊"
    assert bot.reply("今晚到我房里来", {}).reply == "路上人多"
