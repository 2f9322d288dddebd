import json
import re
from pathlib import Path

import dask
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.languages.chinese import as_number
from corpus.pairs.schema import PAIRS, PAIRS_FILE
from corpus.profiles.miner import Miner
from corpus.profiles.mining import mine_profiles
from corpus.profiles.schemas import POST_LABELS, POST_LABELS_FILE, TRIPLES, TRIPLES_FILE
from corpus.profiles.settings import MiningSettings
from corpus.profiles.spec import BUILT_IN, ProfileSpec
from corpus.profiles.values import agree
from corpus.text.preparer import TextPreparer
from dialoom.core.errors import InputError
from pipeline.stages import mine_profiles as stage

SPEC = ProfileSpec.read()
PET = re.search(
    r"```yaml\n(  pet:.*?)```", (Path(__file__).parents[2] / "docs/mining.md").read_text("utf-8"), re.S
)[1]


def fitted(spec=SPEC, **settings):
    return Miner.fit(spec, MiningSettings(**settings), pa.array([], pa.string()))


@pytest.fixture(scope="module")
def miner():
    return fitted()


def mined(miner, post, response):
    found = miner.find(post, miner.read_posts(pa.array([post])).get(0), response)
    if found:
        assert response[found.claim.start : found.claim.end] == found.claim.value
    return found and (found.claim.key, found.claim.value, found.origin)


def write_pairs(folder, pairs, group_rows=100):
    """Each pair is a post, a response and, optionally, further columns."""
    preparer = TextPreparer()
    rows = [
        {"pair_id": number, "split": "train", "post": post, "response": response, **dict(*more)}
        | dict(zip(("post_tokens", "response_tokens"), preparer.segment([post, response]), strict=True))
        for number, (post, response, *more) in enumerate(pairs)
    ]
    folder.mkdir()
    pq.write_table(pa.Table.from_pylist(rows, PAIRS), folder / PAIRS_FILE, row_group_size=group_rows)
    preparer.save(folder)
    return folder


@pytest.mark.parametrize(
    ("post", "response", "key", "value"),
    [
        ("那你今年多大啦", "刚满二十六", "age", "二十六"),
        ("小朋友你几岁呀", "七岁半了", "age", "七"),
        ("我31,你呢", "28啦", "age", "28"),
        ("话说你是哪儿人啊", "我是福建泉州的", "city", "福建泉州"),
        ("你是不是在大连", "我不在大连,在沈阳", "city", "沈阳"),
        ("你老家在哪儿呢", "我妈是湖南的,我是江西的", "city", "江西"),
        ("你现在住哪", "在阿姆斯特丹[doge]", "city", "阿姆斯特丹"),
        ("你在哪个城市呀", "巴塞罗那", "city", "巴塞罗那"),
        ("你叫什么名儿", "赵铁蛋", "name", "赵铁蛋"),
        ("阿杰该不会也是水瓶座吧", "我是金牛座", "constellation", "金牛"),
        ("啥星座啊你", "魔羯", "constellation", "魔羯"),
        ("请问你是男生还是女生呀", "当然是妹子啦", "gender", "妹子"),
        ("你现在体重多少", "身高168,体重55kg", "weight", "55"),
        ("该怎么称呼你呢", "叫我团团就好", "name", "团团"),
        ("你平时有啥爱好呀", "我喜欢剪纸", "hobby", "剪纸"),
    ],
)
def test_an_answer_is_a_triple(miner, post, response, key, value):
    assert mined(miner, post, response) == (key, value, "answer")


@pytest.mark.parametrize(
    ("post", "response"),
    [
        ("你哥多大了", "二十八了"),
        ("你几岁学的游泳", "六岁"),
        ("你猜我是哪里人", "四川的"),
        ("这家店在哪里", "长沙"),
        ("话说你今年多大啦", "保密,不告诉你"),
        ("话说你今年多大啦", "比你大两岁"),
        ("你是哪儿人啊", "反正不是北京人"),
        ("你是哪儿人啊", "你是上海的吗"),
        ("你在南京吗", "南京下雪了没"),
        ("请问你是男生还是女生呀", "我有女朋友了"),
        ("你现在体重多少", "又胖了10斤"),
        ("晚上吃什么", "如果我是广东人就好了"),
    ],
)
def test_dodges_and_questions_about_others_are_no_triples(miner, post, response):
    assert mined(miner, post, response) is None


@pytest.mark.parametrize(
    ("post", "positive"), [("你姐多大了", False), ("那你多大啦", True), ("在哪儿啊", None)]
)
def test_post_labels(miner, post, positive):
    assert miner.read_posts(pa.array(["天气真好", post])).keys() == {1}
    assert miner.read_posts(pa.array([post]))[0].positive is positive


def test_statements_are_mined_unless_turned_off(miner):
    pair = ("今天的面真辣", "还好我是重庆人")
    assert mined(miner, *pair) == ("city", "重庆", "statement")
    assert mined(fitted(statements=False), *pair) is None


def test_the_classifier_finds_a_question_that_the_patterns_miss(miner):
    pair = ("你是男滴还是女滴", "女的")
    assert mined(fitted(classifier_threshold=1), *pair) is None
    assert mined(miner, *pair) == ("gender", "女", "answer")


def test_loose_claims_include_what_strict_ones_leave_out(miner):
    text = "我今年19岁,他以为我是北京人"
    assert [claim.value for claim in miner.values.claims(text)] == ["19"]
    assert [claim.value for claim in miner.values.claims(text, strict=False)] == ["19", "北京"]


PIECES = "我 人家 也 是 在 叫 喜欢 北京 阿姆斯特丹 人 的 女 生 19 岁 一百二 斤 双鱼 座 唱歌 啊 , 😀 [doge] 不过 Tom"


@given(st.lists(st.lists(st.sampled_from(PIECES.split()), max_size=4), min_size=30, max_size=30))
def test_the_arrow_filter_loses_no_claim(miner, texts):
    texts = ["我" + "".join(pieces) for pieces in texts]
    passes = pa.compute.match_substring_regex(texts, miner.values.statement_filter()).to_pylist()
    assert not [
        text for text, passed in zip(texts, passes, strict=True) if not passed and miner.values.claims(text)
    ]


def test_runs_of_function_words_do_not_hang_the_patterns(miner):
    for word in ("真的", "住在", "刚", "那么", "1", "十"):
        assert mined(miner, f"你{word * 28}哪x", f"我{word * 2000}x") is None


@pytest.mark.parametrize(
    ("text", "number"),
    [("十八", 18), ("二十", 20), ("一百二", 120), ("一百零五", 105), ("九四", 94), ("52.5", 52.5)],
)
def test_numbers(text, number):
    assert as_number(text) == number


@pytest.mark.parametrize(
    ("key", "one", "other", "same"),
    [
        ("gender", "帅哥", "男生", True),
        ("gender", "女汉子", "男", False),
        ("age", "十八", "18岁", True),
        ("age", "1", "18", False),
        ("city", "泉州市", "福建 泉州", True),
        ("city", "福州", "福建 泉州", False),
    ],
)
def test_agreement(key, one, other, same):
    assert agree(SPEC.keys[key], one, other) is same


def test_the_documented_key_is_mined_with_no_code_change(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text(BUILT_IN.read_text("utf-8") + "\n" + PET, "utf-8")
    pairs = [
        ("那你养什么宠物呀", "一只仓鼠"),
        ("他养什么宠物", "狗"),
        ("你有宠物吗", "不告诉你"),
        ("好无聊", "我养了一只乌龟,可好玩了"),
    ]
    stage.run(write_pairs(tmp_path / "pairs", pairs), spec, tmp_path / "out")
    triples = pq.read_table(tmp_path / "out" / TRIPLES_FILE).to_pylist()
    assert [(row["key"], row["value"], row["origin"]) for row in triples] == [
        ("pet", "仓鼠", "answer"),
        ("pet", "乌龟", "statement"),
    ]
    labels = pq.read_table(tmp_path / "out" / POST_LABELS_FILE).to_pylist()
    assert [(row["key"], row["positive"]) for row in labels] == [("pet", True), ("pet", False), ("pet", True)]


CORPUS = [
    ("天气真好", "是啊"),
    ("你是哪儿人啊", "我是广州的", {"speaker_city": "广东 广州", "speaker_gender": "女"}),
    ("你是哪儿人啊", "我是西安的", {"speaker_city": "广东 广州"}),
    ("你是哪儿人啊", "你猜"),
    ("你哥多大了", "二十八了"),
    ("报个数呗", "23岁", {"given_key": "age", "given_positive": True}),
    ("你多大呀", "18", {"given_key": "age", "given_positive": False}),
]


def test_the_stage_writes_both_sets_and_accounts_for_every_pair(tmp_path):
    pairs, out = write_pairs(tmp_path / "pairs", CORPUS, group_rows=2), tmp_path / "out"
    stage.run(pairs, None, out)
    triples, labels = pq.read_table(out / TRIPLES_FILE), pq.read_table(out / POST_LABELS_FILE)
    assert (triples.schema, labels.schema) == (TRIPLES, POST_LABELS)
    assert triples.select(
        ["triple_id", "pair_id", "value", "speaker_gender", "contradiction"]
    ).to_pydict() == {
        "triple_id": [0, 1, 2],
        "pair_id": [1, 2, 5],
        "value": ["广州", "西安", "23"],
        "speaker_gender": ["女", None, None],
        "contradiction": [False, True, False],
    }
    imported = pq.read_table(pairs / PAIRS_FILE).take(triples["pair_id"])
    assert triples["response_tokens"].to_pylist() == imported["response_tokens"].to_pylist()
    assert labels.select(["pair_id", "key", "positive", "labelled_by"]).to_pydict() == {
        "pair_id": [1, 4, 5, 6],
        "key": ["city", "age", "age", "age"],
        "positive": [True, False, True, False],
        "labelled_by": ["pattern", "pattern", "given", "given"],
    }
    metrics = json.loads((out / "metrics.json").read_bytes())
    assert (metrics["rows_in"], metrics["rows_out"]) == (7, 3)
    assert metrics["dropped"] == {"no_value_in_reply": 1, "not_asking_the_listener": 2, "off_topic": 1}


def test_the_bytes_do_not_depend_on_the_workers(tmp_path):
    pairs = write_pairs(tmp_path / "pairs", CORPUS, group_rows=2)
    for workers in (1, 4):
        (tmp_path / str(workers)).mkdir()
        with dask.config.set(scheduler="threads", num_workers=workers):
            mine_profiles(pairs, SPEC, MiningSettings(), tmp_path / str(workers))
    one, four = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "14")
    assert len(one) == 5 and one == four


def test_a_corpus_without_triples_is_named_as_that(tmp_path, capsys):
    stage.run(write_pairs(tmp_path / "pairs", [("天气真好", "是啊")]), None, tmp_path / "out")
    assert "No triples for name, gender" in capsys.readouterr().err
    assert pq.read_table(tmp_path / "out" / TRIPLES_FILE) == TRIPLES.empty_table()


def test_missing_pairs_leave_no_output(tmp_path):
    with pytest.raises(InputError, match="import-pairs"):
        stage.run(tmp_path / "nothing", None, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_spec_may_be_saved_in_any_usual_way(tmp_path, encoding):
    path = tmp_path / "我的 spec.yaml"
    path.write_text(BUILT_IN.read_text("utf-8"), encoding, newline="\r\n")
    assert ProfileSpec.read(path) == SPEC


def test_examples_are_folded_like_the_corpus():
    spec = ProfileSpec(keys={"pet": {"questions": ["你養什麼寵物？"], "values": ["貓", 7]}})
    assert (spec.keys["pet"].questions, spec.keys["pet"].values) == (["你养什么宠物?"], ["猫", "7"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("values: [猫，狗]", "half-width commas"),
        ("values: []", "at least 1"),
        ("values: [猫]\n    answers: [我养猫]", "<value> once"),
        ("values: [猫]\n    asks: ['养(什么']", "regular expression"),
        ("values: [猫]\n    topic: (?<=养)猫", "RE2"),
        ("values: [猫]\n    topic: (?i)cat", "global flags"),
        ("values: [猫]\n    topic: 猫?", "empty text"),
        ("values: [猫]\n    answer: [<value>]", "unknown key"),
    ],
)
def test_a_wrong_spec_is_refused_with_its_place(tmp_path, line, cause):
    path = tmp_path / "spec.yaml"
    path.write_text(f"keys:\n  pet:\n    questions: [你养什么宠物]\n    {line}\n", "utf-8")
    with pytest.raises(InputError, match=rf"spec\.yaml.* keys\.pet\..*{cause}"):
        ProfileSpec.read(path)
