import json
import random
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from corpus.pairs import importing, reading, selecting
from corpus.pairs.schema import PAIRS, PairSettings
from dialoom.core.errors import InputError
from pipeline.stages import import_pairs
from pipeline.workspace.params import Params


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_import(files, name="a", **params):
    folder = Path(f"{name}-input")
    folder.mkdir()
    for file, text in files.items():
        (folder / file).write_text(text, "utf-8")
    Path("params.yaml").write_text(json.dumps(params))
    import_pairs.run([folder], Path(name))
    return pq.read_table(f"{name}/pairs.parquet").to_pylist(), json.loads(
        Path(name, "metrics.json").read_bytes()
    )


def test_each_drop_is_counted_and_nothing_removed_is_written():
    rows = {
        "kept": "你好 @秘密账号\t打13800001111吧[doge]",
        "duplicate": "你 好\t打 吧 [ doge ]",
        "obscene": "你好\t你个傻逼",
        "blocked_word": "你好\t買(假)藥嗎",
        "empty": "你好\t//@秘密账号:转发微博",
        "too_long": "你好\t" + "很长" * 101,
        "unfilled_template": "你好\t[name]你好",
        "service_message": "你好\t没能为您找到结果",
        "no_words": "你好\t=。=",
        "not_chinese": "hello\tthere",
        "malformed": "只有一列",
    }
    settings = {"max_malformed_share": 0.1, "blocked_words": ["(假)药"]}
    pairs, metrics = run_import({"a.tsv": "\n".join(rows.values())}, import_pairs=settings)
    assert [(pair["post"], pair["response_tokens"]) for pair in pairs] == [("你好", ["打", "吧", "[doge]"])]
    assert metrics["dropped"] == dict.fromkeys(list(rows)[1:], 1)
    assert (metrics["rows_in"], metrics["rows_out"]) == (11, 1)
    removed = {kind: count for kind, count in metrics["removed"].items() if count}
    assert removed.items() >= {"handle": 1, "phone": 1, "repost_chain": 1}.items()
    examples = json.loads(Path("a/drop_examples.json").read_bytes())
    assert examples["obscene"] == ["a.tsv, line 3"]
    assert examples["malformed"] == ["a.tsv, line 11: expected two cells, not 1"]
    assert pq.read_schema("a/pairs.parquet") == PAIRS
    for path in Path("a").iterdir():
        assert path.suffix == ".parquet" or not re.search("秘密|1380000|傻", path.read_text("utf-8"))


def test_a_stock_phrase_is_capped_but_a_short_answer_is_not():
    text = "".join(f"问题{n}\t这个话题太深奥了换一个吧\n问题{n}\t北京\n" for n in range(30))
    pairs, metrics = run_import({"a.tsv": text})
    assert sum(pair["response"] == "北京" for pair in pairs) == 30
    assert (len(pairs), metrics["dropped"]) == (35, {"stock_response": 25})


def dialogs(count):
    rng = random.Random(0)
    return [[f"第{rng.randrange(12 * count)}句" for _ in range(rng.randint(2, 5))] for _ in range(count)]


def as_lines(records):
    return "\n".join(map(json.dumps, records))


def test_posts_and_dialogs_stay_in_one_split():
    corpus = dialogs(1500)
    table = "post,response,dialog_id\n" + "".join(f"甲{n},乙{n},{n // 4}\n" for n in range(400))
    shares = {"valid_share": 0.2, "test_share": 0.1}
    pairs, metrics = run_import({"a.jsonl": as_lines(corpus), "b.csv": table}, import_pairs=shares)
    splits = defaultdict(set)
    for pair in pairs:
        splits[pair["post"]].add(pair["split"])
    for posts in [turns[:-1] for turns in corpus] + [
        [f"甲{4 * n + k}" for k in range(4)] for n in range(100)
    ]:
        assert len(set().union(*(splits[post] for post in posts))) == 1
    assert metrics["splits"]["valid"] / len(pairs) == pytest.approx(0.2, abs=0.04)
    assert metrics["splits"]["test"] / len(pairs) == pytest.approx(0.1, abs=0.04)
    written = [(pair["post"], pair["response"]) for pair in pairs if pair["post"][0] == "第"]
    assert sorted(written) == sorted({pair for turns in corpus for pair in pairwise(turns)})


def test_bytes_do_not_depend_on_names_order_parts_or_workers(monkeypatch):
    monkeypatch.setattr(importing, "GROUP_ROWS", 100)
    corpus = [[*turns, "这句套话到处都能用上"] for turns in dialogs(200)]
    cities = ("泉州", "成都", "")
    profiled = [
        {"dialog": [["哪里人"], ["你猜"]], "uid": [0, 0], "profile": [{"loc": city}]} for city in cities
    ]
    pairs, metrics = run_import(
        {"a.jsonl": as_lines(corpus), "b.jsonl": as_lines(profiled)}, "one", workers=1
    )
    monkeypatch.setattr(reading, "PART_ROWS", 37)
    corpus.reverse()
    _, again = run_import(
        {"z.jsonl": as_lines(profiled[::-1]), "新.json": json.dumps(corpus)}, "two", workers=3
    )
    assert Path("one/pairs.parquet").read_bytes() == Path("two/pairs.parquet").read_bytes()
    assert metrics == again
    assert [pair["pair_id"] for pair in pairs] == list(range(len(pairs)))
    assert all("".join(pair["response_tokens"]) == pair["response"] for pair in pairs)
    assert [pair["speaker_city"] for pair in pairs if pair["post"] == "哪里人"] in (["泉州"], ["成都"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.csv": "post,response\n你好,好\n嗨,嗨\n早,早\n" + "在吗,在,你呢\n" * 4},
            r"a\.csv, line 5: 3 cells.*4 of 8 lines.*max_malformed_share",
        ),
        ({"a.jsonl": '{"foo": "你好", "bar": "好"}\n' * 2}, r"a\.jsonl: fits no format.*the keys foo, bar"),
        ({"a.csv": "post,response\n"}, "no pair is left of 0 rows"),
        ({"a.csv": "post,response\nhello,there\n"}, r"no pair is left of 1 rows \(1 not_chinese\)"),
        ({"a.json": '{"version": 1}'}, "holds no record"),
    ],
)
def test_unusable_input_leaves_no_output(files, message):
    with pytest.raises(InputError, match=message):
        run_import(files)
    assert not Path("a").exists()


def test_check_describes_each_source():
    Path("data/pairs").mkdir(parents=True)
    Path("data/pairs/a.csv").write_text("q;a\n你好;好\n在吗;在\n", "utf-8")
    (line,) = import_pairs.describe(Params())
    assert line.endswith("a.csv: pairs (utf-8 text split by ';', post in 'q', response in 'a'); 2 pairs")


def test_the_table_says_which_pairs_are_of_one_dialog():
    pairs, _ = run_import({"a.jsonl": as_lines([["在吗", "在的"], ["在吗", "在的", "吃了吗"]])})
    assert sorted((pair["turn"], pair["post"]) for pair in pairs) == [(0, "在吗"), (1, "在的")]
    assert pairs[0]["dialog_id"] == pairs[1]["dialog_id"] is not None


def test_blocked_words_joined_by_a_full_width_comma_are_refused():
    with pytest.raises(ValueError, match="is one entry"):
        PairSettings(blocked_words=["面条，爬山"])


def test_a_blocked_phrase_and_a_spreadsheets_error_are_dropped():
    rows = "在吗\t你好，主人\n在吗\t你好\n你好\t#NAME?\n"
    _, metrics = run_import({"a.tsv": rows}, import_pairs={"blocked_words": ["你好,主人"]})
    assert metrics["dropped"] == {"blocked_word": 1, "unfilled_template": 1}
    assert "主人" not in Path("a/provenance.json").read_text("utf-8")


def test_near_copies_share_a_split():
    rng = random.Random(0)
    originals = [
        ["".join(chr(rng.randrange(0x5C71, 0x5C90)) for _ in range(12)) for _ in "ab"] for _ in range(90)
    ]
    edits = [lambda post: post + "![哈哈]", lambda post: "那" + post, lambda post: post[:-1] + "呢"]
    copies = [[edits[n % 3](post), response] for n, (post, response) in enumerate(originals)]
    shares = {"valid_share": 0.3, "test_share": 0.3}
    pairs, metrics = run_import({"a.jsonl": as_lines(originals + copies)}, import_pairs=shares)
    assert len({(pair["response"], pair["split"]) for pair in pairs}) == 90
    assert (len(pairs), metrics["near_copies"]) == (180, 180)
    assert min(metrics["splits"].values()) > 30


def test_prompts_and_tool_traffic_are_no_turns():
    turns = [
        ("Developer", "少说话"),
        ("user", "几点了"),
        ("assistant", None),
        ("tool", "八点"),
        ("assistant", "八点了"),
    ]
    messages = [
        {"role": role, "content": text} | ({} if text else {"tool_calls": []}) for role, text in turns
    ]
    pairs, _ = run_import({"a.jsonl": as_lines([{"messages": messages}])})
    assert [(pair["post"], pair["response"]) for pair in pairs] == [("几点了", "八点了")]


@pytest.mark.parametrize("seed", range(5))
def test_linked_posts_form_the_groups_that_scipy_finds(seed):
    links = np.random.default_rng(seed).integers(200, size=(2, 150))
    components = connected_components(coo_array((np.ones(150), links), (200, 200)), directed=False)[1]
    lowest = np.unique(components, return_index=True)[1][components]
    assert selecting._first_connected_post(links, 200).tolist() == lowest.tolist()
