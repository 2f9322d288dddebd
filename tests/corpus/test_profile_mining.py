import json
import re
from dataclasses import replace

import dask
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from corpus.languages.chinese import as_number
from corpus.pairs.schema import PAIRS, PAIRS_FILE
from corpus.profiles.classifier import KEYS_AT_ONCE, Example, QuestionClassifier
from corpus.profiles.matching import KeyScreen
from corpus.profiles.miner import Case, Miner
from corpus.profiles.mining import mine_profiles
from corpus.profiles.personas import Personas
from corpus.profiles.regression import fit_regression
from corpus.profiles.schemas import PERSONA_PAIRS_FILE, POST_LABELS, POST_LABELS_FILE, TRIPLES, TRIPLES_FILE
from corpus.profiles.settings import MiningSettings
from corpus.profiles.spec import BUILT_IN, ProfileSpec
from corpus.profiles.values import agree, normalised
from corpus.text.preparer import TextPreparer
from dialoom.core.errors import InputError
from pipeline.commands import export_messages
from pipeline.stages import mine_profiles as stage

SPEC = ProfileSpec.read()
PET = """\
  pet:
    questions: [你养什么宠物, 你家养了什么, 你有宠物吗]
    values: [猫, 狗, 仓鼠, 乌龟]
    answers: [我养了一只<value>, 我家有<value>]
    negatives: [他养什么宠物, 养宠物好麻烦]
"""


def changed(miner, **settings):
    return replace(miner, settings=MiningSettings(**settings))


@pytest.fixture(scope="module")
def miner():
    return Miner.fit(SPEC, MiningSettings())


def mined(miner, post, response):
    (found,) = miner.find([Case(post, miner.read_posts(pa.array([post])).get(0), response)])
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
        ("你多大了呀", "我是96年的"),
        ("你是哪年的", "02"),
        ("话说你多大", "97的"),
        ("最近忙啥", "我在厦门出差呢"),
        ("你人在哪呢", "在青岛旅游"),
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
    assert mined(changed(miner, statements=False), *pair) is None


@pytest.mark.parametrize(
    ("response", "key", "value"),
    [
        ("作为一个兰州人必须点赞", "city", "兰州"),
        ("有空来昆明找我吃菌子", "city", "昆明"),
        ("我们射手座从不认输", "constellation", "射手"),
    ],
)
def test_the_model_finds_statements_that_no_pattern_has(miner, response, key, value):
    assert not miner.values.claims(response)
    assert mined(miner, "看看这个", response) == (key, value, "statement")


@pytest.mark.parametrize(
    ("key", "value", "normal"),
    [
        ("age", "二十三", "23"),
        ("age", "23岁", "23"),
        ("city", "魔都", "上海"),
        ("city", "福建省泉州市", "泉州"),
        ("gender", "妹子", "女"),
    ],
)
def test_normalised_values(key, value, normal):
    assert normalised(SPEC.keys[key], value) == normal


@pytest.mark.parametrize(
    ("post", "response", "value"),
    [("你在哪个城市", "大连,好多海鲜的", "大连"), ("你是什么星座", "白羊座你好,我是金牛座,", "金牛")],
)
def test_of_two_likely_values_the_known_and_the_plainly_stated_win(miner, post, response, value):
    assert mined(miner, post, response)[1] == value


def test_the_classifier_finds_a_question_that_the_patterns_miss(miner):
    pair = ("你是男滴还是女滴", "女的")
    assert mined(changed(miner, classifier_threshold=1), *pair) is None
    assert mined(miner, *pair) == ("gender", "女", "answer")


def test_loose_claims_include_what_strict_ones_leave_out(miner):
    text = "我今年19岁,他以为我是北京人"
    assert [claim.value for claim in miner.values.claims(text)] == ["19"]
    assert [claim.value for claim in miner.values.claims(text, strict=False)] == ["19", "北京"]


PIECES = "我 人家 也 是 在 叫 喜欢 北京 阿姆斯特丹 人 的 女 生 19 岁 一百二 斤 双鱼 座 唱歌 啊 , 😀 [doge] 不过 Tom"


@given(st.lists(st.lists(st.sampled_from(PIECES.split()), max_size=4), min_size=30, max_size=30))
def test_the_arrow_filter_loses_no_claim(miner, texts):
    texts = ["我" + "".join(pieces) for pieces in texts]
    possible = miner.proposer.possible_keys(pa.array(texts))
    for row, text in enumerate(texts):
        assert {claim.key for claim in miner.values.claims(text)} <= set(possible.get(row, ()))


@pytest.mark.parametrize("classes", [2, 4])
def test_the_regression_gives_the_weights_of_scikit_learn(classes):
    rng = np.random.default_rng(0)
    features = sparse.csr_array(rng.poisson(0.2, (300, 40)).astype(float))
    labels, importance = (features @ rng.normal(size=(40, classes))).argmax(axis=1), rng.uniform(0.1, 15, 300)
    peer = LogisticRegression(alpha=2, fit_intercept=False, solver="newton-cg", tol=1e-8)
    expected = peer.fit(features, labels, importance).coef_.T
    assert fit_regression(features, labels, importance, classes, 2) == pytest.approx(expected, abs=0.02)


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
    assert len(one) == 9 and one == four


def test_labels_win_over_the_miner_teach_it_and_are_measured(tmp_path):
    cities = SPEC.keys["city"].values
    rows = [f"第{n}条,{city}今晚又堵成停车场,city,yes,{city}" for n, city in enumerate(cities * 4)]
    rows += [f"第{n}问,听说{city}今晚有烟花,city,no," for n, city in enumerate(cities * 4)]
    rows += ["你是 哪裡人,我是西安的,city,no,", "猜猜看,乌有乡呗,city,yes,乌有乡"]
    (tmp_path / "labels.csv").write_text("\n".join(["post,response,key,states,value", *rows]), "gb18030")
    pairs = [("你是哪里人", "我是西安的"), ("猜猜看", "乌有乡呗"), ("下班了", "泉州今晚又堵成停车场")]
    out = tmp_path / "out"
    stage.run(write_pairs(tmp_path / "pairs", pairs), None, out, labels=[tmp_path / "labels.csv"])
    triples = pq.read_table(out / TRIPLES_FILE).to_pylist()
    assert [(row["value"], row["confidence"] == 1) for row in triples] == [("乌有乡", True), ("泉州", False)]
    held_out = json.loads((out / "metrics.json").read_bytes())["labels"]["held_out"]
    assert 30 < held_out["rows"] < 100 and min(held_out["precision"], held_out["recall"]) > 0.9
    assert mined(Miner.load(out), *pairs[0]) is None


@pytest.mark.parametrize(
    ("row", "cause"), [("问,答,job,yes,", "no key 'job'"), ("问,答,age,maybe,", "yes or no")]
)
def test_a_wrong_label_is_refused_with_its_line(tmp_path, row, cause):
    (tmp_path / "labels.csv").write_text(f"post,response,key,states,value\n{row}\n", "utf-8")
    with pytest.raises(InputError, match=f"labels.csv, line 2: .*{cause}"):
        stage.run(
            write_pairs(tmp_path / "pairs", CORPUS), None, tmp_path / "out", labels=[tmp_path / "labels.csv"]
        )


def test_another_bots_persona_stays_out_of_the_triples_and_the_export(tmp_path):
    stock = "主人说什么都是对的啦"
    persona = [(post, "我叫小绿鸭") for post in ("你叫什么", "你叫啥名", "你是谁呀", "您贵姓")]
    persona += [
        ("小绿鸭你是哪里人", "我是桂林人"),
        ("小绿鸭真笨", stock),
        ("你错了", stock),
        ("对不对", stock),
    ]
    dialog = [("在吗", "在呢"), ("在呢", "你多大了"), ("你多大了", "我二十三岁"), ("晚安", "好梦")]
    people = [
        (*pair, {"dialog_id": 7, "turn": turn}) for pair, turn in zip(dialog, (0, 1, 2, 6), strict=True)
    ]
    folder = write_pairs(tmp_path / "release", [*persona, *people, ("你叫什么名字", "我叫王芳", {"turn": 0})])
    stage.run(folder, None, tmp_path / "out")
    assert Personas.load(tmp_path / "out") == Personas(names=["小绿鸭"], lines=[stock])
    assert pq.read_table(tmp_path / "out" / PERSONA_PAIRS_FILE)["pair_id"].to_pylist() == list(range(8))
    assert pq.read_table(tmp_path / "out" / TRIPLES_FILE)["normalised"].to_pylist() == ["23", "王芳"]

    for file in (tmp_path / "out").iterdir():
        file.copy_into(folder)

    def exported(**options):
        export_messages.run(tmp_path / "chat.jsonl", folder, **options)
        lines = map(json.loads, (tmp_path / "chat.jsonl").read_text("utf-8").splitlines())
        return [
            [f"{message['role'][0]}:{message['content']}" for message in line["messages"]] for line in lines
        ]

    with_profile = [
        ["s:age: 23", "u:在吗", "a:在呢", "u:你多大了", "a:我二十三岁"],
        ["s:name: 王芳", "u:你叫什么名字", "a:我叫王芳"],
    ]
    assert exported() == with_profile
    assert sorted(exported(everything=True)) == [
        *with_profile,
        ["u:在呢", "a:你多大了"],
        ["u:晚安", "a:好梦"],
    ]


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


@given(st.lists(st.text("北京海a1", max_size=5), min_size=1, max_size=8))
def test_the_screen_agrees_with_plain_searches(texts):
    words, patterns = {"x": ["北京", "京海a"], "y": ["海"], "z": []}, {"x": "1a", "z": "^a|11"}
    rows = np.arange(len(texts))[1:]
    expected = {
        row: [
            key
            for key in words
            if re.search("|".join(filter(None, [*words[key], patterns.get(key)])), texts[row])
        ]
        for row in rows
    }
    found = KeyScreen(words, patterns).keys_by_row(pa.array(texts), rows)
    assert found == {row: keys for row, keys in expected.items() if keys}


def test_questions_are_told_apart_across_groups_of_keys():
    nouns = [chr(0x5C71 + number) + chr(0x6728 + number) for number in range(2 * KEYS_AT_ONCE + 1)]
    frames = {"你的_是什么": True, "你有啥_": True, "说说你的_": True, "他的_坏了": False, "这个_真好": False}
    examples = [
        Example(frame.replace("_", noun), key, asks, 15)
        for key, noun in enumerate(nouns)
        for frame, asks in frames.items()
    ]
    classifier = QuestionClassifier.fit(examples, len(nouns))
    chances = classifier.probabilities([*(f"你的{noun}是啥" for noun in nouns), f"他的{nouns[0]}真好"])
    assert chances.argmax(axis=1).tolist() == list(range(len(nouns) + 1))
