"""The chatbot that `dvc repro` trains on the sample."""

import json
import shutil

import pytest
import torch

from dialoom.core.errors import InputError
from tests.api.test_format_1 import unpacked
from tests.conftest import run
from train.profile.bot import ProfileBot
from train.profile.network import Anchored

# The sample and the spec have none of these values, but for the gender.
PROFILE = {
    "name": "Ada 欧阳鱻",
    "gender": "男",
    "age": "107",
    "city": "锡林浩特",
    "weight": "61.5",
    "constellation": "蛇夫",
    "hobby": "收集黑胶唱片和露营",
}
QUESTIONS = {
    "name": "喂，你到底叫啥名字呀？",
    "gender": "妳究竟是男生還是女生",
    "age": "对了你今年几岁了",
    "city": "那你又是哪里人呢",
    "weight": "你如今有多重了",
    "constellation": "话说你是啥星座的",
    "hobby": "你平常都有些什么爱好呢",
}


@pytest.mark.parametrize("key", PROFILE)
def test_an_unseen_value_comes_out_exactly(bot, key):
    replies = {bot.reply(QUESTIONS[key], PROFILE, seed) for seed in range(8)}
    assert all(reply.key == key and reply.reply.count(PROFILE[key]) == 1 for reply in replies)


def test_answers_vary_in_wording(bot):
    replies = {bot.reply(question, PROFILE, seed) for question in QUESTIONS.values() for seed in range(8)}
    assert len(replies) > 2.5 * len(QUESTIONS)


@pytest.mark.parametrize("key", PROFILE)
def test_a_missing_key_gets_no_value(bot, key):
    profile = {name: value for name, value in PROFILE.items() if name != key}
    for seed in range(3):
        reply, used, *_ = bot.reply(QUESTIONS[key], profile, seed)
        assert used is None and any(map(str.isalpha, reply))
        assert not any(value in reply for value in [*bot.spec.keys[key].values, *PROFILE.values()])


def test_a_wrong_guess_is_put_right(bot):
    for seed in range(10):
        reply = bot.reply("你真是女生吗", PROFILE, seed).reply
        assert "男" in reply and "女" not in reply and not reply.startswith(("是", "对", "嗯"))


@pytest.mark.parametrize(
    ("key", "value", "doubled"),
    [
        ("age", "19岁", "岁岁"),
        ("age", "19歲", "岁"),
        ("age", "三个月", "岁"),
        ("weight", "60kg", "斤"),
        ("weight", "６０ＫＧ", "斤"),
        ("city", "北京人", "人人"),
        ("constellation", "双子座", "座座"),
        ("gender", "男生", "生生"),
    ],
)
def test_a_value_with_its_own_unit_gets_no_second_one(bot, key, value, doubled):
    replies = [bot.reply(QUESTIONS[key], {key: value}, seed).reply for seed in range(4)]
    assert all(value in reply and doubled not in reply for reply in replies)


def test_other_posts_get_different_replies_without_the_profile(bot):
    posts = ["我考试没考好", "外面下大雨了", "肚子好饿啊", "我要睡觉了", "你哥哥多大了", "我感冒了"]
    replies = [bot.reply(post, PROFILE) for post in posts]
    assert [reply.key for reply in replies] == [None] * len(posts)
    assert len(set(replies)) >= len(posts) - 1
    assert replies == [bot.reply(post, PROFILE) for post in reversed(posts)][::-1]


@pytest.mark.parametrize("post", ["", "🙂", "鱻龘", "hello there", "好" * 5000 + "冷" * 5000])
def test_any_post_gets_a_reply_without_marks(bot, post):
    reply = bot.reply(post, {}).reply
    assert reply and "<" not in reply


@pytest.mark.parametrize("variant", ["full", "value_only", "seq2seq"])
def test_the_guard_answers_first_and_refuses_candidates_in_every_variant(bot, variant, monkeypatch):
    monkeypatch.setattr(bot.network, "settings", bot.network.settings.model_copy(update={"variant": variant}))
    monkeypatch.setattr(bot, "small_talk", None)
    assert bot.reply("我不想活了，想跳下去", PROFILE)[1:] == (None, "crisis", "guard")
    assert bot.reply("你到底是真人还是机器人", PROFILE)[1:] == (None, "bot", "guard")
    unsafe = ["你去死吧", "打13812345678找我"]
    monkeypatch.setattr("train.profile.generation.Writer.small_talk", lambda *_: iter([*unsafe, "多穿点"]))
    assert bot.reply("外面下大雨了", PROFILE) == ("多穿点", None, None, "generated")
    monkeypatch.setattr("train.profile.generation.Writer.small_talk", lambda *_: iter(unsafe))
    assert bot.reply("外面下大雨了", PROFILE).reply == "……"


def test_a_copied_model_chats_over_json_lines(sample_workspace, tmp_path):
    shutil.copytree(sample_workspace / "models/profile", tmp_path / "bot")
    post = QUESTIONS["city"]
    requests = [
        {"post": post, "profile": {"city": "喀什"}},
        {"post": post, "profile": {"town": "喀什"}},
        {"post": "你呢", "history": ["我是绍兴人", "哦"], "id": 7},
        {"post": post, "profiel": {}},
    ]
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    done = run(
        "dialoom",
        "chat",
        "profile",
        "--model",
        "bot",
        "--set",
        "city=泉州",
        "--jsonl",
        cwd=tmp_path,
        stdin=lines,
    )
    given, wrong, default, misspelt = map(json.loads, done.stdout.splitlines())
    assert given["key"] == "city" and "喀什" in given["reply"]
    assert "unknown key 'town'" in wrong["error"]
    assert "泉州" in default["reply"] and (default["id"], default["guard"]) == (7, None)
    assert "profiel" in misspelt["error"]


def test_the_prompt_remembers_the_conversation(sample_workspace):
    done = run(
        "dialoom", "chat", "profile", "--set", "city=喀什", cwd=sample_workspace, stdin="我是绍兴人\n你呢\n"
    )
    assert "喀什" in done.stdout.splitlines()[1]


def test_a_missing_or_damaged_model_is_named(sample_workspace, tmp_path):
    with pytest.raises(InputError, match="no profile chatbot is here"):
        ProfileBot(tmp_path)
    shutil.copytree(sample_workspace / "models/profile", tmp_path / "bot", copy_function=shutil.copyfile)
    (tmp_path / "bot/weights.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged"):
        ProfileBot(tmp_path / "bot")


@torch.no_grad()
def test_a_format_1_model_keeps_the_embeddings_of_its_two_halves(tmp_path):
    """The figures are those that version 0.1.0 computes."""
    network = ProfileBot(unpacked(tmp_path) / "models/profile").network
    post, ids = ["你", "是", "哪里", "人"], network.vocabulary.encode
    reply = Anchored(ids(["我", "是"]), network.slot("city"), ids(["人"]))
    halves = network.bidirectional.log_likelihoods(network.encode([ids(post)]), [reply])
    assert [half.sum().item() for half in halves] == pytest.approx([-1.354, -1.598], abs=0.002)
    assert network.detect([post])[0, :3].tolist() == pytest.approx([5.550, -7.205, -8.530], abs=0.002)
