from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus.profiles.spec import ProfileSpec
from dialoom.core.errors import InputError
from train.profile import data
from train.profile.augmentation import PostWriter
from train.profile.data import (
    END,
    UNKNOWN,
    PairStream,
    choose_words,
    corpus_names,
    profile_vocabulary,
)
from train.profile.fine_tuning import Wordings
from train.profile.first_weights import neighbour_vectors
from train.profile.generation import runs_of
from train.profile.profiles import read_profile
from train.profile.settings import ProfileBotSettings

KEYS = ["name", "age", "city"]


def test_rare_words_are_spelt_in_characters():
    vocabulary = profile_vocabulary(["city"], choose_words({"喜欢": 9, "我": 9, "攀岩": 1}, 100))
    assert vocabulary.decode(vocabulary.encode(["我", "喜欢", "攀岩"])) == ["我", "喜欢", "攀", "岩"]
    assert vocabulary.encode(["鱻"]) == [UNKNOWN]


def test_a_pass_gives_each_usable_pair_once_and_reads_row_groups_as_it_needs_them(tmp_path, monkeypatch):
    replies = [list(str(number)) for number in range(60)]
    unusable = [["鱻"], ["12345"], []]
    table = {"split": ["train"] * 63 + ["valid"], "post_tokens": [["7", "89"]] * 64}
    table["response_tokens"] = [*unusable, *replies, ["1"]]
    pq.write_table(pa.table(table), tmp_path / "pairs.parquet", row_group_size=8)
    vocabulary = profile_vocabulary([], list("0123456789"))
    stream = PairStream(tmp_path, "train", vocabulary, ProfileBotSettings(reply_tokens=4))
    pairs, counts = stream.count_reply_tokens()
    assert (pairs, counts[END], counts[vocabulary.ids["0"]]) == (60, 60, 6)

    reads, read = [], pq.ParquetFile.read_row_group
    monkeypatch.setattr(
        pq.ParquetFile, "read_row_group", lambda *given: reads.append(given[1]) or read(*given)
    )
    monkeypatch.setattr(data, "WINDOW_PAIRS", 12)
    stream = PairStream(tmp_path, "train", vocabulary, stream.settings)
    batches = stream.batches(5, np.random.default_rng(0))
    seen = next(batches)
    assert len(reads) == 2
    seen += [pair for batch in batches for pair in batch]
    found = [vocabulary.decode(reply) for _, reply in seen]
    assert found != replies and sorted(found) == sorted(replies)
    assert all(vocabulary.decode(post) == ["7", "8", "9"] for post, _ in seen)


def stream_of(folder, posts, replies):
    table = {"post_tokens": list(map(list, posts)), "response_tokens": list(map(list, replies))}
    pq.write_table(
        pa.table(table | {"split": ["train"] * len(posts)}), folder / "pairs.parquet", row_group_size=8
    )
    vocabulary = profile_vocabulary([], sorted(set("".join(posts + replies))))
    return PairStream(folder, "train", vocabulary, ProfileBotSettings())


def test_a_batch_has_posts_of_one_length_whether_or_not_the_pairs_were_kept(tmp_path):
    stream = stream_of(tmp_path, ["好" * length for length in (1, 5, 9)] * 8, list(map(str, range(24))))
    read = list(stream.batches(4, np.random.default_rng(0)))
    assert [len({len(post) for post, _ in batch}) for batch in read] == [1] * 6
    stream.count_reply_tokens()
    (tmp_path / "pairs.parquet").unlink()
    assert list(stream.batches(4, np.random.default_rng(0))) == read


def test_tokens_that_stand_in_the_same_places_start_alike(tmp_path):
    stream = stream_of(tmp_path, ["我吃饭", "我吃面"] * 4, ["快去睡", "快去玩"] * 4)
    vectors, ids = neighbour_vectors(stream, 32), stream.vocabulary.ids
    assert vectors[ids["饭"]] @ vectors[ids["面"]] == pytest.approx(1, abs=0.01)
    assert vectors[ids["饭"]] @ vectors[ids["吃"]] < 0.3
    assert not vectors[UNKNOWN].any()


def test_only_triples_that_suit_any_value_are_learnt(tmp_path):
    rows = [
        ("city", "哈哈,我其实在成都啦,天天吃火锅", "成都", False),
        ("hobby", "我喜欢弹钢琴", "钢琴", False),
        ("age", "我95年的", "95", False),
        ("city", "我也是北京人", "北京", False),
        ("city", "我在上海", "上海", True),
        *[("name", "我叫菲菲", "菲菲", True)] * 3,
    ]
    table = pa.Table.from_pylist(
        [
            {"triple_id": number, "split": "train", "key": key, "origin": "answer", "post_tokens": ["问"]}
            | {"response": reply, "value": value, "doubtful": doubtful}
            | {"start": reply.index(value), "end": reply.index(value) + len(value)}
            for number, (key, reply, value, doubtful) in enumerate(rows)
        ]
    )
    for name in ("triples", "positions"):
        pq.write_table(table, tmp_path / f"{name}.parquet")
    wordings = Wordings(tmp_path, ProfileSpec.read())
    assert [frame for frames in wordings.mined.values() for frame in frames] == [
        ("city", "我其实在", "啦", ["问"])
    ]
    assert wordings.styles == [("哈哈,", "")]
    known = set(wordings.known_runs()["age"])
    assert runs_of("哈哈,我今年", "岁") <= known and not runs_of("我今年", "岁岁") <= known
    assert corpus_names(tmp_path) == ["菲菲"]


def test_one_example_question_gives_many_wordings_and_near_misses():
    spec = ProfileSpec(keys={"pet": {"questions": ["你养什么宠物"], "values": ["猫"]}})
    writer = PostWriter(spec, ["你吃了吗"], [], Random(0))
    questions = {writer.question("pet") for _ in range(200)}
    misses = {writer.near_miss("pet") for _ in range(2000)}
    assert len(questions) > 80 and all("宠物" in question for question in questions)
    assert any("他" in miss and "宠物" in miss for miss in misses)
    assert not questions & misses


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_profile_file_as_people_save_it(tmp_path, encoding):
    path = tmp_path / "我的 profile.yaml"
    path.write_bytes("# 我的机器人\r\nName: 欧阳 小满\r\n\r\nAGE: 19\r\ncity: 乌鲁木齐\r\n".encode(encoding))
    assert read_profile(path, [], KEYS) == {"name": "欧阳 小满", "age": "19", "city": "乌鲁木齐"}
    assert read_profile(path, ["City=泉州", "age="], KEYS) == {"name": "欧阳 小满", "city": "泉州"}


def test_a_profile_may_use_chinese_names_and_describe_new_keys(tmp_path):
    (tmp_path / "profile.yaml").write_text("年龄: 19\nsport: {value: 壁球, questions: [你打什么球]}", "utf-8")
    assert read_profile(tmp_path / "profile.yaml", ["sport=网球", "job=花匠"], KEYS) == {
        "age": "19",
        "sport": {"value": "网球", "questions": ["你打什么球"]},
        "job": "花匠",
    }


def test_another_bots_persona_is_not_read(tmp_path):
    pairs = {
        "pair_id": [1, 2],
        "split": ["train"] * 2,
        "post": ["你好"] * 2,
        "response": ["我是小黄鸡", "你好呀"],
    }
    pq.write_table(pa.table(pairs), tmp_path / "pairs.parquet")
    pq.write_table(pa.table({"pair_id": [1]}), tmp_path / "persona_pairs.parquet")
    assert data.pair_texts(tmp_path, "train", 10) == (["你好"], ["你好呀"])


def test_numbers_in_a_profile_stay_as_they_were_typed(tmp_path):
    (tmp_path / "profile.yaml").write_text("name: 007\nage: 1.50\ncity: null")
    assert read_profile(tmp_path / "profile.yaml", [], KEYS) == {"name": "007", "age": "1.50"}


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("town: 泉州", [], "unknown key 'town'. The model knows name, age, city"),
        ("name：小满", [], "ASCII colon"),
        ("name: 小满\n  age：19", [], "name: the value runs on into age"),
        ("name: [小满, 阿澈]", [], "name: expected one value"),
        ("name: " + "满" * 201, [], "more than 200 characters"),
        ("job: {questions: [你干哪行]}", [], "job: expected one value, or `value` with `questions`"),
        ("job: {value: 花匠, question: [你干哪行]}", [], "did you mean 'questions'"),
        ("", ["泉州"], "expected key=value"),
        ("", ["town="], "--set: unknown key 'town'"),
    ],
)
def test_a_wrong_profile_names_its_cause(tmp_path, text, changes, message):
    (tmp_path / "profile.yaml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read_profile(tmp_path / "profile.yaml", changes, KEYS)


@pytest.mark.parametrize("value", ["José", "Zoë", "Иван", "女"])
def test_other_scripts_in_utf8_are_taken_as_written(tmp_path, value):
    (tmp_path / "profile.yaml").write_text(f"name: {value}\n", "utf-8")
    assert read_profile(tmp_path / "profile.yaml", [], KEYS) == {"name": value}
