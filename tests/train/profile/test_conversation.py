"""Yes or no, several keys, history and untrained keys, with the chatbot of the sample."""

import pytest

from corpus.profiles.spec import ProfileSpec
from dialoom.core.errors import InputError
from train.profile.answering import VERDICTS, guess_in, verdict
from train.profile.augmentation import PHRASES
from train.profile.consistency import follows_on
from train.profile.profiles import Topic, topics_of
from train.profile.understanding import TopicClassifier

SPEC = ProfileSpec.read()
TOPICS = topics_of(SPEC)
PROFILE = {"name": "顾南枝", "gender": "女", "age": "23", "city": "漳州", "constellation": "巨蟹"}


@pytest.mark.parametrize(
    ("key", "value", "question", "right"),
    [
        ("city", "漳州", "你是漳州的吧", True),
        ("city", "漳州", "听说你是沈阳人,真的吗", False),
        ("city", "漳州", "你是不是住在二连浩特", False),
        ("city", "漳州", "你也是福建人吧", True),
        ("city", "大连", "你是东北的吗", True),
        ("city", "漳州", "你是湖南的吗", False),
        ("city", "福建", "你在厦门吗", None),
        ("city", "晋江", "你是福建人吧", None),
        ("city", "漳州", "你是南方人吧", None),
        ("city", "漳州", "你不是沈阳人吧", None),
        ("city", "漳州", "你在漳州还是厦门", None),
        ("gender", "女", "你是妹子吧", True),
        ("gender", "女", "你该不会是男生吧", False),
        ("gender", "男", "你是靓仔吗", None),
        ("age", "23", "你今年二十三了?", True),
        ("age", "23", "你是2岁吗", False),
        ("age", "23", "你有二十岁吗", None),
        ("age", "23", "你二十多吧", None),
        ("age", "23", "你是00后吧", None),
        ("weight", "120", "你是60公斤吗", None),
        ("weight", "60kg", "你是120斤吗", None),
        ("weight", "60kg", "你是65kg吗", False),
        ("name", "顾南枝", "你是不是叫南枝", True),
        ("name", "顾南枝", "你叫赵四吧", False),
        ("constellation", "摩羯", "你魔羯?", True),
        ("constellation", "摩羯", "你是土象星座吧", None),
        ("hobby", "潜水", "你喜不喜欢潜水", True),
    ],
)
def test_a_guess_is_confirmed_or_denied_only_where_that_is_sure(key, value, question, right):
    guess = guess_in(question, TOPICS[key], SPEC.keys[key])
    assert (verdict(guess, value, TOPICS[key], SPEC.keys[key]) if guess else None) is right


@pytest.mark.parametrize(
    ("post", "key", "right"),
    [("你是沈阳人吗", "city", False), ("你今年23岁吧", "age", True), ("你天秤？", "constellation", False)],
)
def test_the_verdict_comes_before_the_value(bot, post, key, right):
    reply = bot.reply(post, PROFILE)
    opening, statement = reply.reply.split("，")
    assert opening in VERDICTS[right] and PROFILE[key] in statement
    assert (reply.key, reply.source) == (key, "composed")


@pytest.mark.parametrize(
    ("post", "history", "keys"),
    [
        ("你几岁啦，什么星座呀", [], ["age", "constellation"]),
        ("你叫啥名字多大了", [], ["name", "age"]),
        ("说说你的星座、年龄和名字", [], ["constellation", "age", "name"]),
        ("我叫小周，今年20，你是哪里人", [], ["city"]),
        ("你呢", ["我是绍兴人", "好地方"], ["city"]),
        ("那年龄呢", ["你叫啥", "我叫顾南枝"], ["age"]),
        ("再说一遍", ["你今年几岁", "我23岁", "没听清", "23岁"], ["age"]),
        ("真的吗", ["你在哪个城市", "我在漳州"], ["city"]),
        ("你呢", ["我饿了", "快去吃饭"], []),
        ("你呢", [], []),
        ("再说一遍", [], []),
    ],
)
def test_the_values_that_were_asked_for_are_stated_and_no_others(bot, post, history, keys):
    reply = bot.reply(post, PROFILE, history=history)
    stated = sorted((reply.reply.index(value), key) for key, value in PROFILE.items() if value in reply.reply)
    assert [key for _, key in stated] == keys and reply.key == next(iter(keys), None)


@pytest.mark.parametrize("post", ["你有多高呀", "你是做啥工作的", "你姐姐叫什么，多大了", "你多重啊"])
def test_what_the_profile_lacks_is_declined(bot, post):
    reply = bot.reply(post, PROFILE)
    assert reply.key is None and reply.reply.split("，")[0] in PHRASES.refusals.openings


def test_of_two_questions_the_one_without_a_value_is_declined(bot):
    reply = bot.reply("你叫什么名字，有多高", PROFILE).reply
    assert "顾南枝" in reply and reply.endswith("身高先保密")


def test_it_repeats_small_talk_and_the_guards_reply_but_nothing_unsafe(bot):
    def again(*history):
        return bot.reply("再说一遍", PROFILE, history=history)

    assert again("好冷", "多穿点，别感冒")[::3] == ("多穿点，别感冒", "repeated")
    assert again("我不想活了", "……").guard == "crisis"
    assert "去死" not in again("好冷", "你去死吧").reply
    assert "沈阳" not in again("好冷", "我是沈阳人").reply


def test_small_talk_neither_repeats_nor_takes_back_an_earlier_reply(bot):
    first = bot.reply("外面下大雨了", PROFILE).reply
    assert bot.reply("外面下大雨了", PROFILE, history=["下雨了", first, "嗯", "好"]).reply != first
    assert not follows_on("我还没吃呢", ["刚吃过了"]) and not follows_on("我喜欢", ["不太喜欢"])
    assert follows_on("我不困", ["刚吃过了"])


def test_keys_that_were_never_trained(bot):
    sport = {"value": "壁球", "questions": ["你喜欢什么运动", "你爱打什么球"], "answers": ["我常打<value>"]}
    profile = PROFILE | {"job": "花匠", "口头禅": "随缘", "sport": sport, "老家": "南昌"}
    asked = {
        "你是干什么工作的呀": "job",
        "你有啥口头禅": "口头禅",
        "你最喜欢的运动是啥": "sport",
        "你老家在哪": "老家",
        "你现在住哪": "city",
        "他是干什么工作的": None,
    }
    assert {post: bot.reply(post, profile).key for post in asked} == asked
    assert bot.reply("你爱打啥球", profile)[::3] == ("我常打壁球", "composed")
    opening, statement = bot.reply("你是医生吗", profile).reply.split("，")
    assert opening in VERDICTS[False] and "花匠" in statement


def test_a_history_that_is_no_list_of_texts_is_refused(bot):
    with pytest.raises(InputError, match="history: expected a list"):
        bot.reply("你呢", PROFILE, history="我是绍兴人")


def test_words_shared_with_a_question_count_for_less_in_a_post_of_another_form(monkeypatch):
    def scores():
        classifier = TopicClassifier({"tea": Topic(questions=["你常喝哪种乌龙茶"])}, ["tea"])
        return [row["tea"] for row in classifier.scores(["你爱喝哪种乌龙茶", "我常喝乌龙茶"])]

    question, statement = scores()
    monkeypatch.setattr("train.profile.understanding.OTHER_FORM_SHARE", 1)
    assert statement < scores()[1] and question > 2 * statement
