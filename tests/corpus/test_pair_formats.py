import gzip
import json
import zipfile
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.pairs.reading import Details, find_pair_sources, read_pairs
from corpus.pairs.schema import PairSettings
from dialoom.core import documents
from dialoom.core.errors import InputError

PAIRS = [("你住在哪里", "我住在泉州"), ("你多大了", "十九岁"), ("今天天气怎么样", "下雨了")]
OBJECTS = [{"Post": post, "Response": response} for post, response in PAIRS]


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def lines(pattern):
    return "".join(pattern.format(*pair) + "\n" for pair in PAIRS)


FORMATS = {
    "csv": {"a.csv": lines("{},{}")},
    "csv with a title and header": {"a.csv": "聊天记录\n\nid;回答;问题\n" + lines("7;{1};{0}")},
    "csv with vague extra columns": {"a.csv": "source,问题,回答,comment\n" + lines("知乎,{},{},已审核")},
    "joined csv": {"a.csv": "".join(f"问题,回答\n{post},{response}\n" for post, response in PAIRS)},
    "tsv": {"a.txt": lines("{}\t{}")},
    "bars": {"a.csv": lines("{} | {}")},
    "parallel": {"a.post": lines("{0}"), "a.resp": lines("{1}") + "\n"},
    "parallel txt": {"train_src.txt": lines("{0}"), "train_tgt.txt": lines("{1}")},
    "lccc": {"a.json": dumps(PAIRS, indent=1)},
    "lccc splits": {"a.json": dumps({"train": PAIRS[:2], "version": 1, "test": PAIRS[2:]})},
    "json objects": {"a.json": dumps(OBJECTS)},
    "json lines": {"a.jsonl": "\n\n".join(map(dumps, PAIRS))},
    "json lines named json": {"a.json": "\n".join(map(dumps, OBJECTS))},
    "blank lines": {"a.txt": lines("{}\n{}\n"), "README.md": "Some chats"},
}


def read(folder, files, /, encoding="utf-8", compress=False, **settings):
    for name, text in files.items():
        data = text.encode(encoding)
        (folder / (name + ".gz" * compress)).write_bytes(gzip.compress(data) if compress else data)
    return [
        pair[1:]
        for source in find_pair_sources([folder], PairSettings(**settings))
        for pair in read_pairs(source)
    ]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("encoding", "compress"), [("utf-8", False), ("utf-16", True), ("gb18030", False)])
def test_every_format_gives_the_same_pairs(tmp_path, name, encoding, compress):
    assert [pair[:2] for pair in read(tmp_path, FORMATS[name], encoding, compress)] == PAIRS


@pytest.mark.parametrize("rows", [OBJECTS, [{"dialog": pair} for pair in PAIRS]])
def test_parquet(tmp_path, rows):
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    (tmp_path / "b.parquet.gz").write_bytes(gzip.compress((tmp_path / "a.parquet").read_bytes()))
    assert [pair[:2] for pair in read(tmp_path, {})] == PAIRS * 2


def test_a_title_and_empty_rows_make_no_dialogs_of_a_comma_table(tmp_path):
    found = read(tmp_path, {"a.txt": "聊天记录\n\n" + (lines("{},{}") + "\n") * 4})
    assert [pair[:2] for pair in found] == PAIRS * 4


def test_commas_make_no_table_of_dialogs(tmp_path):
    found = read(tmp_path, {"a.txt": "你好,在吗\n在,怎么了\n没事\n\n" * 5})
    assert [pair[:2] for pair in found] == [("你好,在吗", "在,怎么了"), ("在,怎么了", "没事")] * 5


def test_keys_label_their_pairs(tmp_path):
    found = read(
        tmp_path, FORMATS["parallel"] | {"a.keys": "positive location\nPositive age\nnegative name\n"}
    )
    labels = [(details.given_key, details.given_positive) for *_, details in found]
    assert labels == [("city", True), ("age", True), ("name", False)]


def test_personaldialog_gives_each_response_its_speaker(tmp_path):
    record = {
        "dialog": [["在吗"], ["在"], ["哪里人"]],
        "uid": [1, 0, 1],
        "profile": [{"loc": "福建 泉州", "gender": "female", "tag": ""}, {"loc": "其他", "gender": "male"}],
        "golden_response": ["海南的"],
        "responder_profile": {"loc": "海南", "gender": ""},
    }
    found = read(tmp_path, {"a.json": dumps(record)})
    assert [
        (post, response, details._replace(thread=0, dialog_id=None, turn=0))
        for post, response, details in found
    ] == [
        ("在吗", "在", Details(speaker_gender="女", speaker_city="福建 泉州")),
        ("在", "哪里人", Details(speaker_gender="男")),
        ("哪里人", "海南的", Details(speaker_city="海南")),
    ]


@given(st.lists(st.lists(st.text(), min_size=2, max_size=4), min_size=1, max_size=4), st.booleans())
def test_json_gives_back_any_text(tmp_path_factory, dialogs, as_lines):
    text = "\n".join(map(json.dumps, dialogs)) if as_lines else json.dumps(dialogs)
    found = read(tmp_path_factory.mktemp("json"), {"a.json": text})
    assert [pair[:2] for pair in found] == [pair for turns in dialogs for pair in pairwise(turns)]


def test_half_an_emoji_does_not_stop_a_json_document(tmp_path):
    found = read(tmp_path, {"a.json": json.dumps([["你好\ude00", "嗨\ud83d"], PAIRS[0]])})
    assert [(post[:2], response[:1]) for post, response, _ in found] == [("你好", "嗨"), ("你住", "我")]


def test_a_json_array_streams(tmp_path):
    (tmp_path / "a.json").write_text(dumps(PAIRS * 40_000)[:-9], "utf-8")
    pairs = read_pairs(find_pair_sources([tmp_path])[0])
    assert next(pairs)[1:3] == PAIRS[0]
    with pytest.raises(InputError, match=r"a\.json, record 120000"):
        list(pairs)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": ""}, "no pairs here"),
        ({"a.post": "你好\n"}, r"no \.resp file"),
        ({"a.post": lines("{0}"), "a.resp": "好\n"}, r"a\.resp: ends at line 1"),
        (FORMATS["parallel"] | {"a.keys": "yes age\n" * 3}, r"a\.keys, line 1: write 'positive KEY'"),
        ({"a.csv": lines("1,{},{}")}, "fits no format.*split by ',', its line 1 is"),
        ({"a.csv": "reply,tweet\n" + lines("{1},{0}")}, "'reply', 'tweet'.*columns: {post: ITS_NAME}"),
        (
            {"a.csv": "微博,评论,回复\n" + lines("{0},{1},好")},
            r"a\.csv: both '评论' and '回复' could be the response",
        ),
        (
            {"a.jsonl": dumps({"context": "在吗", "source": "知乎", "reply": "在"})},
            r"a\.jsonl: both 'context'",
        ),
        (
            {"a.json": dumps([{"input": "在吗", "src": "知乎", "reply": "在"}])},
            r"a\.json: both 'input' and 'src'",
        ),
        ({"a.csv": "role,content\n" + lines("user,{0}")}, "dialog_id: ITS_NAME"),
        (
            {"a.csv": "post,response\n在吗,在\nresponse,post\n好,你好\n"},
            "line 3: a second header",
        ),
        ({"a.txt": lines("{0}") * 20}, "fits no format"),
        ({"a.json": "[" * 5000}, "nested over 32 deep"),
        ({"a.json": '[["' + "x" * 3_000_000}, "record 1: over 2,000,000 characters"),
        ({"a.parquet": "PAR1 and no more"}, "not a whole Parquet file"),
        ({"a.xlsx": ""}, "not a readable workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_doubtful_files_get_a_message(tmp_path, monkeypatch, files, message):
    monkeypatch.setattr(documents, "MAX_LINE_CHARS", 2_000_000)
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


def test_parquet_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "pairs.zip", "w") as archive, archive.open("a.parquet", "w") as member:
        pq.write_table(pa.table({"post": ["你多大"], "response": ["十九"]}), member)
    (source,) = find_pair_sources([tmp_path / "pairs.zip"])
    assert [pair[1:3] for pair in read_pairs(source)] == [("你多大", "十九")]


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("a.csv", "reply,tweet\n" + lines("{1},{0}"), {"columns": {"post": "tweet"}}),
        ("a.csv", lines("7,{1},{0}"), {"columns": {"post": 3, "response": 2}}),
        ("a.jsonl", lines('{{"x": "{}", "y": "{}"}}'), {"columns": {"post": "x", "response": "y"}}),
        ("a.log", lines("{}\n{}\n"), {"format": "blank-lines"}),
        ("a.dat", lines("{}#{}"), {"separator": "#"}),
    ],
)
def test_a_file_that_fits_no_format_is_read_once_the_user_says_how(tmp_path, name, text, settings):
    with pytest.raises(InputError, match=f'fits no format.*files: {{"{name}"'):
        read(tmp_path, {name: text})
    assert [pair[:2] for pair in read(tmp_path, {}, files={name: settings})] == PAIRS


def test_settings_name_an_encoding_and_skip_files_by_pattern(tmp_path):
    (tmp_path / "notes.log").write_text("Some notes")
    settings = {"*.log": {"format": "skip"}, "a.csv": {"encoding": "utf-7"}}
    assert [pair[:2] for pair in read(tmp_path, FORMATS["csv"], "utf-7", files=settings)] == PAIRS


@pytest.mark.parametrize(("quotes", "count"), [(True, 1), (False, 3)])
def test_the_user_settles_doubtful_quotes(tmp_path, quotes, count):
    text = 'post,response\n你好,"在\n几岁,十八\n多大,五十五"\n'
    with pytest.raises(InputError, match="`quotes: true`"):
        read(tmp_path, {"a.csv": text})
    assert len(read(tmp_path, {}, files={"a.csv": {"quotes": quotes}})) == count
