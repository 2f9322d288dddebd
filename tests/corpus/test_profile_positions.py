import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

from corpus.profiles.annotator import LABELLER_INPUT
from corpus.profiles.positions import PositionLabeller
from corpus.profiles.schemas import POSITIONS, POSITIONS_FILE
from corpus.profiles.settings import PositionSettings
from corpus.profiles.spec import ProfileSpec
from corpus.vectors.table import WordVectors, unit_rows
from pipeline.commands import annotate_profiles
from pipeline.stages import label_positions, mine_profiles
from tests.corpus.test_profile_mining import CORPUS, write_pairs

# The axes are roughly: function word, instrument, place, number.
WORDS = {
    "我": [1, 0, 0, 0],
    "非常": [1, 0.1, 0, 0],
    "擅长": [1, 0.5, 0, 0],
    "岁": [1, 0, 0, 0.7],
    "钢琴": [0, 1, 0, 0],
    "小提琴": [0.2, 1, 0, 0],
    "北京": [0, 0, 1, 0],
    "苏州": [0.1, 0, 1, 0],
    "18": [0, 0, 0, 1],
}
VECTORS = WordVectors(
    list(WORDS), np.ones(len(WORDS), np.int64), unit_rows(np.array([*WORDS.values()], np.float32))
)
VALUES = {"hobby": "钢琴", "city": "北京", "age": "18", "pet": "猫"}
SPEC = ProfileSpec(keys={key: {"questions": ["?"], "values": [value]} for key, value in VALUES.items()})


def labels(method, *triples):
    """Each triple is a key, its tokens and, optionally, the mined value's start and end."""
    names = ("key", "response_tokens", "value_start", "value_end")
    rows = [{"triple_id": 0, **dict(zip(names, triple, strict=False))} for triple in triples]
    labeller = PositionLabeller(SPEC, VECTORS, PositionSettings(method=method))
    return labeller.label(pa.Table.from_pylist(rows, LABELLER_INPUT)).to_pylist()


def place(label):
    return label["position"], label["token_end"], label["start"], label["end"], label["doubtful"]


@pytest.mark.parametrize("method", ["paper", "guided"])
def test_the_worked_example(method):
    [label] = labels(method, ("hobby", ["我", "非常", "擅长", "小提琴"], 5, 8))
    assert place(label) == (3, 4, 5, 8, False)
    assert label["cosines"] == pytest.approx([0, 0.0995, 0.4472, 0.9806], abs=1e-4)
    assert label["margin"] == pytest.approx(0.9806 - 0.4472 + (0.6 if method == "guided" else 0), abs=1e-4)


@given(
    st.lists(
        st.tuples(st.sampled_from(["hobby", "city"]), st.lists(st.sampled_from([*WORDS, "😀"]))), max_size=6
    )
)
def test_the_paper_method_is_the_argmax_of_scipys_cosines(triples):
    for (key, tokens), label in zip(triples, labels("paper", *triples), strict=True):
        known = {
            row: 1 - cosine(WORDS[word], WORDS[VALUES[key]])
            for row, word in enumerate(tokens)
            if word in WORDS
        }
        assert label["position"] == max(known, key=known.get, default=None)
        assert label["cosines"] == pytest.approx([known.get(row, 0) for row in range(len(tokens))], abs=1e-4)
        if known:
            assert "".join(tokens)[label["start"] : label["end"]] == tokens[label["position"]]


@pytest.mark.parametrize(
    ("key", "tokens"), [("city", ["我", "非常", "泉州"]), ("age", ["我", "岁", "四十七"])]
)
def test_guided_cosines_reach_unseen_words_and_numbers(key, tokens):
    assert labels("guided", (key, tokens))[0]["position"] == 2
    assert labels("paper", (key, tokens))[0]["position"] != 2


def test_the_cosine_method_ignores_the_mined_value():
    triple = ("city", ["擅长", "南州", "北京"], 2, 4)
    assert [labels(method, triple)[0]["position"] for method in ("guided", "cosine")] == [1, 2]


def test_a_value_may_be_several_tokens_or_part_of_one():
    several, part = labels(
        "guided", ("city", ["我", "福建", "泉州", "的"], 1, 5), ("age", ["我", "三岁", "了"], 1, 2)
    )
    assert (place(several), place(part)) == ((1, 3, 1, 5, False), (1, 2, 1, 2, False))


def test_a_tie_and_a_mined_value_that_the_cosines_reject_are_doubtful():
    assert place(labels("paper", ("city", ["我", "苏州", "苏州"]))[0]) == (1, 2, 1, 3, True)
    assert place(labels("guided", ("city", ["我", "北京"], 0, 1))[0]) == (1, 2, 1, 3, True)


@pytest.mark.parametrize("method", ["paper", "guided"])
@pytest.mark.parametrize("triple", [("city", ["嗯", "😀"]), ("city", []), ("pet", ["我", "钢琴"])])
def test_no_vector_gives_no_position(method, triple):
    unlabelled, neighbour = labels(method, triple, ("city", ["我", "苏州"]))
    assert place(unlabelled) == (None, None, None, None, True)
    assert neighbour["position"] == 1


def build(folder, pairs):
    artifacts = folder / "artifacts"
    (artifacts / "vectors").mkdir(parents=True)
    VECTORS.save(artifacts / "vectors")
    mine_profiles.run(write_pairs(artifacts / "pairs", pairs, group_rows=2), None, artifacts / "mined")
    label_positions.run(artifacts / "mined", artifacts / "vectors", artifacts / "positions")
    return pq.read_table(artifacts / "positions" / POSITIONS_FILE)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    return folder, build(folder, CORPUS)


def test_the_stage_labels_every_triple(built):
    assert built[1].schema == POSITIONS
    assert built[1].select(["triple_id", "position", "start", "end"]).to_pydict() == {
        "triple_id": [0, 1, 2],
        "position": [2, 2, 0],
        "start": [2, 2, 0],
        "end": [4, 4, 2],
    }


def test_no_triples_give_an_empty_table(tmp_path):
    assert build(tmp_path, CORPUS[:1]) == POSITIONS.empty_table()


def test_annotate_gives_offsets_into_the_text_as_given(built, monkeypatch, capsys):
    requests = [
        {"post": "你是哪裡人？", "response": "😀 @某某人 我 是 蘇州 的"},
        {"post": "你哥多大了", "response": "１９歲"},
        {"post": "你哥多大了", "response": "１９歲", "key": "age"},
        {"post": "好辣", "response": "我是重庆人"},
        {"post": "", "response": "", "key": "age"},
        {"post": "", "response": "", "key": "height"},
    ]
    monkeypatch.chdir(built[0])
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, requests)).encode()))
    )
    annotate_profiles.run(jsonl=True)
    *answers, refused = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(answer["key"], answer["start"], answer["end"]) for answer in answers] == [
        ("city", 11, 13),
        (None, None, None),
        ("age", 0, 2),
        (None, None, None),
        ("age", None, None),
    ]
    assert answers[3]["statement"]["value"] == "重庆"
    assert "unknown key 'height'" in refused["error"]


def test_the_key_option_holds_for_lines_without_their_own(built, monkeypatch, capsys):
    monkeypatch.chdir(built[0])
    lines = [{"post": "你好", "response": "我20岁"}, {"post": "你好", "response": "我在重庆", "key": "city"}]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, lines)).encode())))
    annotate_profiles.run(key="age", jsonl=True)
    assert [json.loads(line)["key"] for line in capsys.readouterr().out.splitlines()] == ["age", "city"]


def test_annotate_marks_the_value_for_a_person(built, monkeypatch, capsys):
    monkeypatch.chdir(built[0])
    annotate_profiles.run("你是哪里人", "我是苏州人呀")
    assert capsys.readouterr().out == "city: 我是【苏州】人呀\n"
