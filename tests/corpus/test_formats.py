"""Each format, written by hand, gives the same dialogs and the same pairs."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.workbooks import write_workbook
from corpus.dialogs.importer import import_dialogs
from corpus.dialogs.records import DialogSettings
from corpus.pairs.reading import find_pair_sources, read_pairs
from dialoom.core.errors import InputError
from tests.corpus.test_dialogs import read, rows, write

TALKS = [("你住在哪里", "我住在泉州"), ("你多大了", "十九岁"), ("天气怎么样", "下雨了"), ("吃了吗", "还没有")]


def lines(pattern):
    return "".join(pattern.format(post, response, n=n) + "\n" for n, (post, response) in enumerate(TALKS))


def json_lines(make):
    return "".join(json.dumps(make(*talk), ensure_ascii=False) + "\n" for talk in TALKS)


def openai(post, response):
    picture = {"type": "image_url", "image_url": {"url": "data:"}}
    return {
        "messages": [
            {"role": "developer", "content": [{"type": "text", "text": "少说话"}]},
            {"role": "user", "content": [picture, {"type": "text", "text": post}]},
            {"role": "assistant", "tool_calls": [{"id": "1"}]},
            {"role": "tool", "content": {"result": 1}},
            {"role": "assistant", "content": response},
        ]
    }


def sharegpt(post, response):
    turns = [
        ("system", "少说话"),
        ("human", post),
        ("function_call", "{}"),
        ("observation", "1"),
        ("gpt", response),
    ]
    return {"conversations": [{"from": role, "value": text} for role, text in turns]}


def unicrs(post, response):
    return [
        {"role": "SEEKER", "text": post, "movie": []},
        {"role": "RECOMMENDER", "text": response, "movie": []},
    ]


def langchain(post, response):
    turns = {"system": "少说话", "human": post, "ai": response}
    return {"messages": [{"type": kind, "content": text} for kind, text in turns.items()]}


FILES = [
    ("turns", {"a.jsonl": json_lines(langchain)}),
    ("openai", {"a.jsonl": json_lines(openai)}),
    ("openai", {f"{n}.json": json.dumps(openai(*talk), indent=1) for n, talk in enumerate(TALKS)}),
    ("sharegpt", {"a.jsonl": json_lines(sharegpt)}),
    ("sharegpt", {"a.json": json.dumps({"data": [sharegpt(*talk) for talk in TALKS]}, indent=1)}),
    (
        "alpaca",
        {
            "a.jsonl": json_lines(
                lambda post, response: {"instruction": post, "input": "", "output": response}
            )
        },
    ),
    ("alpaca", {"a.csv": "instruction,input,output\n" + lines("你是客服,{},{}")}),
    ("conv", {"a.conv": lines("E\nM {}\nM {}")}),
    ("chatterbot", {"a.yml": "categories:\n- 闲聊\nconversations:\n" + lines("- - {}\n  - {}")}),
    ("unicrs", {"a.jsonl": json_lines(unicrs)}),
    (
        "inspired",
        {
            "a.tsv": "dialog_id\tutt_id\tspeaker\ttext\tmovies\n"
            + lines("{n}\t1\tSEEKER\t{}\t\n{n}\t2\tRECOMMENDER\t{}\t")
        },
    ),
    ("messages", {"a.csv": "chat_id,role,content\n" + lines("{n},user,{}\n{n},assistant,{}")}),
    ("pairs", {"a.csv": "question,answer\n" + lines("{},{}")}),
    ("lists", {"a.json": json.dumps(TALKS)}),
    *(
        ("parallel", {posts: lines("{0}"), responses: lines("{1}")})
        for posts, responses in [
            ("a.enc", "a.dec"),
            ("src-a.txt", "tgt-a.txt"),
            ("questions.txt", "answers.txt"),
            ("x.q", "x.a"),
        ]
    ),
]


def pairs_in(folder):
    sources = find_pair_sources([folder])
    return sources, [pair[1:3] for source in sources for pair in read_pairs(source)]


def assert_talks(folder, name):
    sources, pairs = pairs_in(folder)
    assert ({source.format.name for source in sources}, pairs) == ({name}, TALKS)
    expected = [turn for talk in TALKS for turn in zip(("seeker", "recommender"), talk, strict=True)]
    assert rows(read(folder, {}).messages, "role", "text") == expected


@pytest.mark.parametrize(("name", "files"), FILES)
def test_a_format_serves_dialogs_and_pairs_alike(tmp_path, name, files):
    assert_talks(write(tmp_path, files), name)


@pytest.mark.parametrize(
    ("name", "make"), [("sharegpt", sharegpt), ("pairs", lambda *talk: dict(zip("qa", talk, strict=True)))]
)
def test_parquet(tmp_path, name, make):
    pq.write_table(pa.Table.from_pylist([make(*talk) for talk in TALKS]), tmp_path / "a.parquet")
    assert_talks(tmp_path, name)


def test_a_workbook_is_read_sheet_by_sheet(tmp_path):
    sheets = {
        "一": [["聊天记录"], ["问题", "回答"], *TALKS[:2]],
        "空": [],
        "旧": [["问", "答"], ["删了", "的"]],
        "二": [["a", "q"], *(talk[::-1] for talk in TALKS[2:])],
    }
    write_workbook(tmp_path / "a.xlsx", sheets, hidden=["旧"])
    assert_talks(tmp_path, "pairs")


def test_sheets_name_splits_and_numbers_in_cells_are_text(tmp_path):
    header = ["dialog_id", "role", "text"]
    sheets = {"Train": [header, [1, "user", 2001]], "Test": [header, [2, "user", "Hi"]]}
    write_workbook(tmp_path / "a.xlsx", sheets)
    assert rows(read(tmp_path, {}).messages, "dialog_id", "split", "text") == [
        ("1", "train", "2001"),
        ("2", "test", "Hi"),
    ]
    write_workbook(tmp_path / "a.xlsx", {"Chats": [header, [123456789012345678, "user", "Hi"]]})
    with pytest.raises(InputError, match=r"a\.xlsx:Chats, row 2: the dialog id 1\.2345.*E\+17 is a rounded"):
        read(tmp_path, {})


def test_the_lists_of_a_json_object_name_splits(tmp_path):
    corpus = read(tmp_path, {"a.json": json.dumps({"test": TALKS[:1], "train": TALKS[1:]})})
    assert corpus.messages["split"].to_pylist() == ["train"] * 6 + ["test"] * 2


@pytest.mark.parametrize(
    ("name", "files"), [case for case in FILES if "你多大了" in "".join(case[1].values())]
)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_cut_off_character_costs_its_line(tmp_path, name, files, encoding):
    words, cut_off = "大了".encode(encoding), "好".encode(encoding)[:-1]
    write(tmp_path, {file: text.encode(encoding).replace(words, cut_off) for file, text in files.items()})
    (source,), pairs = pairs_in(tmp_path)
    assert [pair for pair in pairs if all(pair)] == [TALKS[0], *TALKS[2:]]
    assert (source.format.name, len(source.records.damage)) == (name, 1)
    corpus = read(tmp_path, {})
    assert set(corpus.messages["text"].to_pylist()) - {"十九岁"} == {*TALKS[0], *TALKS[2], *TALKS[3]}
    assert "a character is cut off" in corpus.dropped["malformed"][0]


def test_a_damaged_first_line_is_named_and_the_rest_is_read(tmp_path):
    corpus = read(tmp_path, {"a.json": '{"messages": [{"ro\n' + json_lines(openai)})
    assert len(corpus.messages) == 8
    assert corpus.dropped["malformed"][0].startswith("a.json, line 1: not JSON")


def test_yaml_texts_stay_as_written(tmp_path):
    write(tmp_path, {"a.yml": "conversations:\n- [no, 007]\n- [2001-02-30, 1.80]\n"})
    assert pairs_in(tmp_path)[1] == [("no", "007"), ("2001-02-30", "1.80")]


def test_alpaca_joins_instruction_and_input_after_the_history(tmp_path):
    record = {
        "system": "少说话",
        "history": [["在吗", "在"]],
        "instruction": "翻译",
        "input": "猫",
        "output": "cat",
    }
    assert pairs_in(write(tmp_path, {"a.json": json.dumps([record])}))[1] == [
        ("在吗", "在"),
        ("在", "翻译\n猫"),
        ("翻译\n猫", "cat"),
    ]


def test_pairs_keep_their_dialog_and_turn(tmp_path):
    table = "dialog_id,post,response\n1,一,二\n2,甲,乙\n1,二,三\n1,四,五\n"
    write(
        tmp_path,
        {
            "a.csv": table,
            "b.csv": "dialog_id,post,response\n1,子,丑\n",
            "c.json": '[["天","地","人"],["日","月"]]',
        },
    )
    details = {pair[1]: pair[3] for source in find_pair_sources([tmp_path]) for pair in read_pairs(source)}
    assert {post: found.turn for post, found in details.items()} == dict(
        zip("一二四甲子天地日", [0, 1, 3, 0, 0, 0, 1, 0], strict=True)
    )
    dialogs = [
        [post for post in details if details[post].dialog_id == details[first].dialog_id]
        for first in "一甲子天"
    ]
    assert (list(map("".join, dialogs)), details["日"].dialog_id) == (["一二四", "甲", "子", "天地"], None)


def test_the_user_names_the_speakers(tmp_path):
    table = {"a.csv": "dialog_id,role,text\n1,A,Hi\n1,note,VIP\n1,2,Hello\n"}
    with pytest.raises(
        InputError,
        match=r"line 2: the role 'a' is unknown.*roles: {'a': ITS_ROLE, 'note': ITS_ROLE, '2': ITS_ROLE}",
    ):
        read(tmp_path, table)
    settings = DialogSettings(roles={"A": "seeker", 2: "recommender", "note": "tool"})
    assert rows(read(tmp_path, table, settings).messages, "role", "text") == [
        ("seeker", "Hi"),
        ("recommender", "Hello"),
    ]


def test_annotations_follow_their_words_through_cleaning(tmp_path):
    text = "Mail  jo@example.org &amp; say: Heat, yes Heat"
    items = [{"item_id": 2, "start": text.rindex("Heat"), "end": len(text)}, "solaris", "99"]
    turns = [
        {"role": "system", "text": "Be brief", "items": [1]},
        {"role": "user", "text": text, "items": items},
    ]
    corpus = read(tmp_path, {"a.jsonl": json.dumps({"id": "a", "turns": turns})})
    assert corpus.messages["text"].to_pylist() == ["Mail [email] & say: Heat, yes Heat"]
    assert rows(corpus.annotations, "position", "item_id", "start", "end") == [
        (0, "2", 30, 34),
        (0, "10", None, None),
    ]
    assert corpus.unknown_annotations == 1


def test_both_layouts_of_inspired_give_the_same_annotations(tmp_path_factory):
    table = "dialog_id\tutt_id\tspeaker\ttext\tmovies\n"
    table += "a\t1\tSEEKER\tQUOTATION_MARKheatQUOTATION_MARK or up\tHeat (1995);  Up ()\n"
    line = json.dumps([{"role": "SEEKER", "text": '"heat" or up', "movie": ["Heat (1995)", "Up ()", ""]}])
    for files in ({"a.tsv": table}, {"a.jsonl": line, "entity2id.json": '{"<a>": 0}'}):
        corpus = read(tmp_path_factory.mktemp("inspired"), files)
        assert corpus.messages["text"].to_pylist() == ['"heat" or up']
        assert (corpus.annotations["item_id"].to_pylist(), corpus.unknown_annotations) == (["2"], 1)
        assert corpus.catalogue["item_id"].to_pylist() == ["1", "2", "10"]
        alone = import_dialogs([write(tmp_path_factory.mktemp("alone"), files)])
        assert alone.annotations["item_id"].to_pylist() == ["Heat (1995)", "Up"]
        assert rows(alone.catalogue, "title", "year") == [("Up", None), ("Heat", 1995)]


def test_the_catalogues_other_columns_are_kept_without_contacts(tmp_path):
    catalogue = ",id,title,genres,budget,seller,phone,nbMentions\n"
    catalogue += "0,1,Heat,Crime|Drama,187436818,jo@example.org,4155550123,7\n"
    more = json.dumps([{"id": 1, "title": "Heat", "cast": ["Al", "Bob"]}])
    corpus = read(tmp_path, {"catalogue.csv": catalogue, "more.json": more, "a.json": json.dumps(TALKS)})
    assert rows(corpus.item_facts, "column", "value") == [
        ("genres", "Crime|Drama"),
        ("budget", "187436818"),
        ("cast", "Al"),
        ("cast", "Bob"),
    ]


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    write_workbook(tmp_path / "a.xlsx", {"一": [["问", "答"], ["在吗", "在"], ["", "不在"]]}, merged="A2:A3")
    assert pairs_in(tmp_path)[1] == [("在吗", "在"), ("在吗", "不在")]


def test_our_own_export_gives_back_its_marks_ids_and_spans(tmp_path):
    turn = {
        "role": "SEEKER",
        "text": "Amélie or heat",
        "movie": ["Amélie (2001)", "Heat (1995)"],
        "dialog_id": "a",
    }
    turn |= {"marked_text": "@1 or heat", "item_id": ["2"], "item_span": [[6, 10]]}
    corpus = read(tmp_path, {"a.jsonl": json.dumps([turn])})
    assert rows(corpus.messages, "dialog_id", "text") == [("a", "@1 or heat")]
    assert rows(corpus.annotations, "item_id", "start", "end") == [("2", 6, 10)]
