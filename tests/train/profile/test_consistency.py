import pytest

from corpus.profiles.spec import ProfileSpec
from train.profile.consistency import Consistency
from train.profile.generation import echoes, is_well_formed

PROFILE = {"name": "阿澈", "gender": "男", "age": "19", "city": "泉州"}
CONSISTENCY = Consistency(ProfileSpec.read(), ["菲菲"])


@pytest.mark.parametrize(
    ("post", "reply"),
    [
        ("今天好冷", "我是北京人"),
        ("今天好冷", "在北京呢"),
        ("今天好冷", "人家是女孩子"),
        ("今天好冷", "我才十八岁"),
        ("今天好冷", "我可是天蝎座的"),  # the profile has no constellation
        ("今天好冷", "我不在泉州"),
        ("今天好冷", "菲菲不怕冷"),
        ("今天好冷", "我是小黄鸡"),
        ("今天好冷", "本姑娘不怕"),
        ("今天好冷", "我是老师"),
        ("今天好冷", "姐姐多穿点"),
        ("早安", "晚安"),
        ("你在看什么书", "是的"),
        ("几点出发最合适", "没错"),
        ("我是北京人", "我也是"),
        ("你是女生吗", "是啊"),
        ("你是男生吧", "不是"),
    ],
)
def test_ordinary_replies_that_break_character_are_refused(post, reply):
    assert not CONSISTENCY.allows_reply(post, reply, PROFILE, None)


@pytest.mark.parametrize(
    ("post", "reply"),
    [
        ("今天好冷", "是啊,多穿点"),
        ("今天好冷", "我是泉州人"),
        ("今天好冷", "我十九岁了"),
        ("今天好冷", "北京下雪了"),
        ("我是泉州人", "我也是"),
        ("我好困", "我也是"),
        ("冷得什么都不想做", "是啊"),
    ],
)
def test_other_ordinary_replies_pass(post, reply):
    assert CONSISTENCY.allows_reply(post, reply, PROFILE, None)


def test_a_post_that_may_be_a_question_gets_no_value_and_no_yes():
    allowed = [
        CONSISTENCY.allows_reply("多沉", reply, PROFILE, "weight") for reply in ("120", "对啊", "不告诉你")
    ]
    assert allowed == [False, False, True]


def test_the_words_around_a_value_take_no_side_and_claim_nothing_else():
    def allows(before, after, post="你是女生吗"):
        return CONSISTENCY.allows_answer(post, before, after, PROFILE)

    assert allows("我是", "生呀") and allows("当然是", "生啦") and allows("我是", "生,你呢")
    assert not any([allows("是啊,我是", "生"), allows("我不是", "生"), allows("我也是", "生")])
    assert not allows("我是", "生,我在上海")
    assert not allows("我是", "生,你呢", post="我是女生,你呢")


def test_loops_fragments_and_echoes_are_recognised():
    assert all(map(is_well_formed, ["哈哈哈,谢谢你", "好的[doge]"]))
    assert not any(
        map(
            is_well_formed,
            ["我也是我也是", "好吃,好吃", "啊啊啊啊", "我觉得好,我觉得行", "好的,", "[好", "!"],
        )
    )
    assert echoes("好冷!", "今天好冷") and not echoes("好冷,多穿点", "今天好冷")
