import csv
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus.dialogs.importer import import_dialogs
from corpus.dialogs.records import MAX_MESSAGE_CHARS, DialogSettings
from dialoom.core.errors import InputError
from pipeline.stages import import_dialogs as stage
from pipeline.workspace.params import Params

CATALOGUE = "item_id,title,year\n1,Amélie,2001\n2,Heat  (1995),\n10,Solaris,\n"
TABLE = 'dialog_id,role,text\na,seeker,"Café films, please"\na,recommender,Try @1\n'
NUMBERED = "dialog_id,position,role,text\na,1,user,Hi\na,2,bot,Hello\n"
NO_CUTS = DialogSettings(valid_share=0, test_share=0)


def dialog(number, *texts, **more):
    turns = [{"role": ("seeker", "recommender")[at % 2], "text": text} for at, text in enumerate(texts)]
    return json.dumps({"id": number, "turns": turns, **more}) + "\n"


def redial(number, **more):
    record = {
        "conversationId": str(number),
        "initiatorWorkerId": 7,
        "respondentWorkerId": 8,
        "movieMentions": [],
        "initiatorQuestions": [],
        "respondentQuestions": [],
        "messages": [
            {"senderWorkerId": 8, "text": f"Hi {number}"},
            {"senderWorkerId": 7, "text": "Tom &amp; Jerry  @5"},
        ],
    }
    return json.dumps(record | more) + "\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read(folder, files, settings=NO_CUTS):
    return import_dialogs([write(folder, {"catalogue.csv": CATALOGUE} | files)], settings)


def rows(table, *columns):
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


def test_redial_reads_alike_from_its_zip_and_its_folder(tmp_path):
    forms = {
        "movieMentions": {"5": "Not This Title", "6": "Who Is It%3F  (1990)", "9": None},
        "initiatorQuestions": {"5": {"liked": 0}},
        "respondentQuestions": {"5": {"liked": 1}, "6": {"liked": 1}, "9": {"liked": 1}},
    }
    files = {
        "train_data.jsonl": redial(100) + redial(20, **forms),
        "test_data.jsonl": redial(3, initiatorQuestions={"5": {"liked": 2}}),
        "movies_with_mentions.csv": "movieId,movieName,nbMentions\n5,Up  (2009),3\n",
    }
    with zipfile.ZipFile(tmp_path / "redial.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    (tmp_path / "folder").mkdir()
    corpus = import_dialogs([tmp_path / "redial.zip"])
    assert corpus == import_dialogs([write(tmp_path / "folder", files)])
    assert rows(corpus.messages, "dialog_id", "split")[::2] == [
        ("20", "train"),
        ("100", "valid"),
        ("3", "test"),
    ]
    assert rows(corpus.messages, "position", "role", "text")[:2] == [
        (0, "recommender", "Hi 20"),
        (1, "seeker", "Tom & Jerry @5"),
    ]
    assert rows(corpus.catalogue, "item_id", "title", "year") == [
        ("5", "Up", 2009),
        ("6", "Who Is It?", 1990),
    ]
    assert rows(corpus.opinions, "dialog_id", "item_id", "liked") == [("20", "5", False), ("20", "6", True)]


def test_missing_splits_are_cut_from_the_latest_dialogs(tmp_path):
    corpus = read(
        tmp_path,
        {"all.jsonl": "".join(dialog(n, f"hi {n}") for n in range(10))},
        DialogSettings(valid_share=0.2),
    )
    assert corpus.messages["split"].to_pylist() == ["train"] * 7 + ["valid"] * 2 + ["test"]
    assert corpus.messages["dialog_id"].to_pylist() == [str(n) for n in range(10)]


def test_a_single_dialog_stays_in_training(tmp_path):
    assert read(tmp_path, {"a.jsonl": dialog(1, "hi")}, DialogSettings()).messages["split"].to_pylist() == [
        "train"
    ]


def test_named_splits_win_and_ids_reused_by_another_file_stay_apart(tmp_path):
    files = {"dev.jsonl": dialog(1, "a") + dialog(2, "b", split="Test"), "latest.jsonl": dialog(1, "c")}
    assert rows(read(tmp_path, files, DialogSettings()).messages, "dialog_id", "split") == [
        ("latest.jsonl:1", "train"),
        ("1", "valid"),
        ("2", "test"),
    ]


def test_rows_are_grouped_by_dialog_and_ordered_by_position(tmp_path):
    table = "text,speaker,turn,conversation_id\nsecond,Assistant,10,x\nother,user,0,y\nfirst,USER,9,x\n"
    assert rows(read(tmp_path, {"t.csv": table}).messages, "dialog_id", "role", "text") == [
        ("x", "seeker", "first"),
        ("x", "recommender", "second"),
        ("y", "seeker", "other"),
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.replace(", ", "\0").replace(",", ";").replace("\0", ", ").encode(),
        lambda text: ("Exported on Monday\n\n" + text).encode(),
        lambda text: text.replace("_id", " ID").replace("text", "Text").replace("title", "TITLE").encode(),
        lambda text: text.replace("\n1,", "\n1.0,").replace("2001", "2001.0").encode(),
    ],
    ids=["bom", "utf-16", "crlf-and-empty-rows", "semicolons", "title-row", "header-case", "ids-as-floats"],
)
def test_tables_as_people_save_them(tmp_path, save):
    corpus = read(
        tmp_path, {"我的 对话.csv": save(TABLE), "catalogue.csv": save(CATALOGUE), "README.md": "Notes"}
    )
    assert corpus.messages["text"].to_pylist() == ["Café films, please", "Try @1"]
    assert rows(corpus.catalogue, "item_id", "title", "year") == [
        ("1", "Amélie", 2001),
        ("2", "Heat", 1995),
        ("10", "Solaris", None),
    ]


WORDS = st.sampled_from(["a", "@1", "😀", "é", '"', "'", ",", ";", "R&D", "你好", "\\", "a\nb", "<b>"])


@given(st.lists(st.lists(WORDS, min_size=1, max_size=6).map(" ".join), min_size=1, max_size=4))
def test_csv_and_json_lines_give_the_text_that_was_written(tmp_path_factory, texts):
    table = io.StringIO()
    csv.writer(table).writerows([("dialog_id", "role", "text"), *((1, "seeker", text) for text in texts)])
    escaped = [text.replace("&", "&amp;").replace("<", "&lt;") for text in texts]
    for files in ({"d.csv": table.getvalue()}, {"d.jsonl": dialog(1, *escaped)}):
        corpus = read(tmp_path_factory.mktemp("dialogs"), files)
        assert corpus.messages["text"].to_pylist() == [text.replace("\n", " ") for text in texts]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "found no dialogs"),
        ({"d.csv": ""}, "d.csv: the file is empty"),
        ({"d.jsonl": dialog(1, " ")}, "hold no message"),
        ({"d.jsonl": dialog(1, "a"), "catalogue.csv": "item_id,title\n"}, "found no catalogue"),
        ({"test.jsonl": dialog(1, "a"), "dev.jsonl": dialog(2, "b")}, "no dialog is for training"),
        ({"d.jsonl": dialog(1, "a") + '{"turns": [\n' * 2}, "d.jsonl, line 2: not JSON.*2 of 3 lines"),
        ({"d.jsonl": "[" * 100_000}, "nested over 32 deep"),
        ({"d.jsonl": "[{}]"}, "fits no format"),
        ({"d.jsonl": '{"turns": [{"role": "A", "text": "a"}]}'}, "role 'a' is unknown"),
        (
            {"d.jsonl": dialog(1, "a") * 4 + '{"turns": [{"role": "user"}]}\n' * 4},
            "line 5: a turn has no text",
        ),
        ({"d.jsonl": dialog(1, "a", split="half")}, "split 'half' is unknown"),
        ({"d.jsonl": dialog(1, "a", liked="12")}, '"liked" is no list'),
        ({"d.jsonl": dialog(1, "a") + dialog(1, "b")}, "line 2: the id 1 is taken by .*line 1"),
        ({"d.jsonl": dialog(1, "a" * (MAX_MESSAGE_CHARS + 1))}, "over 100,000 characters"),
        ({"d.jsonl": redial(1, messages=[{"text": "a"}])}, "'senderWorkerId' is missing"),
        ({"d.csv": "x,seeker,hello\n"}, "d.csv: fits no format.*dialog_id: ITS_NAME"),
        (
            {"d.csv": TABLE, "catalogue.csv": "book_id,title\n1,Emma\n"},
            "book_id.*columns: {item_id: ITS_NAME}",
        ),
        ({"d.csv": TABLE, "catalogue.csv": "SKU;Product\n1;Go\n"}, "catalogue, name item_id, title instead"),
        ({"d.csv": TABLE + "1.23457E+17,seeker,hi\n"}, r"line 4: the dialog id 1.23457E\+17 is a rounded"),
        ({"d.jsonl": dialog(1.2345678901234568e17, "a")}, "1: the dialog id .* is a rounded"),
        ({"d.csv": TABLE, "catalogue.csv": "id;title\n9,78014E+12;Emma\n"}, "the item id 9,78014E"),
        ({"d.csv": TABLE * 2}, "line 4: a second header"),
        ({"d.csv": NUMBERED + "a,1,user,Hey\n"}, "line 4: dialog a comes to position 1 a second time"),
        ({"d.csv": NUMBERED + "a,,user,Thanks\n"}, "line 4: the position is empty"),
        ({"d.csv": TABLE + ",seeker,hi\n"}, "line 4: the dialog id is empty"),
        ({"d.csv": TABLE + "a,seeker,hi, you\n" * 4}, "line 4: 4 cells"),
        ({"d.csv": TABLE, "catalogue.csv": CATALOGUE + "1,Other,\n"}, "line 5: the id 1 is taken"),
        ({"d.csv": TABLE, "catalogue.csv": CATALOGUE + "4,Other,soon\n"}, "line 5: 'soon' is no year"),
        ({"d.csv": TABLE, "catalogue.csv": CATALOGUE + "4,,\n"}, "line 5: item 4 has no title"),
    ],
)
def test_bad_input_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("first_day", [2, 12, 31])
@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Created at", "{:%Y-%m-%d %H:%M}"),
        ("Created at", "{:%Y-%m-%dT%H:%M:%S}+02:00"),
        ("timestamp", "{unix}000"),
        ("Created (UTC)", "{:%d/%m/%Y %H:%M}"),
        ("Sent", "{:%m/%d/%y %I:%M %p}"),
        ("Datum", "{:%d.%m.%Y %H:%M:%S}"),
        ("When", '"{:%b %d, %Y at %I:%M%p}"'),
        ("When", '"{:%a, %d %b %Y %H:%M:%S} GMT"'),
        ("发送时间", "{0.year}年{0.month}月{0.day}日 {0:%H:%M}"),
        ("时间", "{0.year}/{0.month}/{0.day} {half}{0:%I:%M}"),
        ("Date,Time", "{:%d/%m/%Y,%H:%M}"),
        ("Opened,Updated", "01/01/2026 09:00,{:%d/%m/%Y %H:%M}"),
    ],
)
def test_an_export_is_read_in_the_order_of_its_times(tmp_path, header, form, first_day, step):
    said = [("b", 0, "one"), ("b", 0, "two"), ("a", 2, "four"), ("b", 13, "three"), ("a", 15, "five")]
    lines = []
    for ticket, hours, text in said:
        time = datetime(2026, 3, first_day, 11, tzinfo=UTC) + timedelta(hours=hours)
        cell = form.format(time, unix=int(time.timestamp()), half="上午" if time.hour < 12 else "下午")
        lines.append(f"{ticket},{cell},End-user,{text}\n")
    corpus = read(tmp_path, {"d.csv": f"id,{header},role,text\n" + "".join(lines[::step])})
    assert corpus.messages["text"].to_pylist() == ["one", "two", "three", "four", "five"]


def timed_table(header, times):
    """Dialogs of two messages, whose texts are their rows' numbers."""
    rows = [f"{at // 2},{time},user,{at}\n" for at, time in enumerate(times)]
    return {"d.csv": f"id,{header},role,text\n{''.join(rows)}"}


@pytest.mark.parametrize(
    ("header", "times", "order"),
    [
        ("time", ["9:05", "9:04", "17:01", "17:00"], "3210"),
        ("date", ["2026-03-02 09:05", "", "2026-03-01 09:05", "2026-03-01 09:04"], "3210"),
        ("date", ["2026-03-02 09:04", "2026-03-02 09:05", "2026-03-01 09:04", "2026-03-01 09:05"], "2301"),
        ("app", ["2.13.10", "2.12.10", "2.11.10", "1.10.10"], "0123"),
        ("born", ["1990-01-01", "1970-01-01", "1960-01-01", "1970-01-01"], "0123"),
        ("message", ["4000000004", "4000000003", "4000000002", "4000000001"], "0123"),
    ],
)
def test_clocks_gaps_and_columns_that_only_look_like_times(tmp_path, header, times, order):
    assert "".join(read(tmp_path, timed_table(header, times)).messages["text"].to_pylist()) == order


@pytest.mark.parametrize(
    ("header", "times", "message"),
    [
        ("Day", ["15/03/2026"] * 2 + ["14/03/2026"] * 2 + ["13/03/2026"] * 2, "newest dialog comes first"),
        ("date", ["13/03/2026", "03/14/2026"], "13/03/2026 begins with the day, but 03/14/2026"),
        ("time", ["an hour ago", "yesterday"], "line 2: the time 'an hour ago' is unreadable"),
    ],
)
def test_an_order_that_the_times_leave_open_is_refused(tmp_path, header, times, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, timed_table(header, times))


def test_a_misspelt_time_column_is_named(tmp_path):
    settings = DialogSettings(files={"d.csv": {"columns": {"time": "Snet"}}})
    with pytest.raises(InputError, match="has no column 'Snet'"):
        read(tmp_path, timed_table("Sent", ["2026-03-01"] * 2), settings)


def test_one_error_names_every_unreadable_file(tmp_path):
    with pytest.raises(InputError, match=r"a\.csv: fits no format.*faults too: b\.csv"):
        read(tmp_path, {"a.csv": "x,y,z\n1,2,3\n", "b.csv": "x,y,z\n1,2,3\n"})


def test_other_times_leave_the_order_alone_unless_their_column_is_named(tmp_path):
    files = {"d.csv": "id,time,role,text\na,2.5,user,Hi\na,0.4,bot,Hello\n"}
    assert read(tmp_path, files).messages["text"].to_pylist() == ["Hi", "Hello"]
    with pytest.raises(InputError, match=r"line 2: the time '2\.5' is unreadable"):
        read(tmp_path, files, DialogSettings(files={"d.csv": {"columns": {"time": "time"}}}))


def test_the_stage_counts_what_it_drops_and_check_describes_the_files(tmp_path, monkeypatch):
    folder = tmp_path / "data" / "dialogs"
    folder.mkdir(parents=True)
    write(folder, {"c.csv": CATALOGUE, "d.jsonl": dialog(1, "a", " ", "b") + dialog(2, "c") * 2})
    monkeypatch.chdir(tmp_path)
    stage.run()
    metrics = json.loads((tmp_path / "artifacts/dialogs/metrics.json").read_text())
    assert (metrics["rows_in"], metrics["rows_out"]) == (5, 3)
    assert metrics["dropped"] == {"empty_message": 1, "repeated_dialog": 1}
    assert stage.describe(Params())[1].endswith(
        "item_id in 'item_id', title in 'title'); 2 of the first 3 items have a year"
    )
