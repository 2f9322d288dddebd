"""Layouts that users' own exports have, each of which could be misread without a word."""

import json
import zipfile

import pytest

from corpus.dialogs.importer import import_dialogs
from dialoom.core.errors import InputError
from pipeline.workspace.layout import SAMPLE
from pipeline.workspace.scaffold import create_workspace, gather_sources
from tests.corpus.test_dialogs import CATALOGUE, NO_CUTS, TABLE, dialog, read, rows, write


def split_folders(top, names):
    for name in names:
        (top / name).mkdir(parents=True)
        write(top / name, {"dialogs.jsonl": dialog(1, f"from {name}")})
    return write(top, {"catalogue.csv": CATALOGUE})


def test_folders_name_splits_on_disk_in_an_archive_and_after_init(tmp_path):
    given = split_folders(tmp_path / "given", ["train", "dev", "Test"])
    files = sorted(given.rglob("*.*"))
    with zipfile.ZipFile(tmp_path / "given.zip", "w") as archive:
        for file in files:
            archive.write(file, file.relative_to(given))
    create_workspace(tmp_path / "w", gather_sources(list(map(str, files)), [str(SAMPLE / "graph")]))
    for paths in ([given], files, [tmp_path / "given.zip"], [tmp_path / "w/data/dialogs"]):
        messages = import_dialogs(paths, NO_CUTS).messages
        assert rows(messages, "split", "text") == [
            ("train", "from train"),
            ("valid", "from dev"),
            ("test", "from Test"),
        ]
        assert len(messages["dialog_id"].unique()) == 3


def test_a_folder_called_test_names_no_split_without_one_called_train(tmp_path):
    corpus = import_dialogs([split_folders(tmp_path, ["test"])], NO_CUTS)
    assert corpus.messages["split"].to_pylist() == ["train"]


def test_only_notes_are_passed_over(tmp_path):
    files = {"noticeboard.csv": TABLE, "licensed.jsonl": dialog("b", "hi"), "LICENSE-DATA.txt": "Terms"}
    assert set(read(tmp_path, files).messages["dialog_id"].to_pylist()) == {"a", "b"}


def test_a_column_of_message_ids_is_not_taken_for_the_dialogs(tmp_path):
    table = "id,{},role,text\n1,a,user,hi\n2,a,bot,hello\n3,b,user,hey\n"
    assert read(tmp_path, {"d.csv": table.format("Session ID")}).messages["dialog_id"].to_pylist() == [*"aab"]
    with pytest.raises(InputError, match=r"d\.csv: no two rows have the same dialog_id"):
        read(tmp_path, {"d.csv": table.format("ticket")})


@pytest.mark.parametrize(("column", "cell"), [("Release Year", "1995"), ("release_date", "15/12/1995")])
def test_other_names_of_the_year_column(tmp_path, column, cell):
    corpus = read(tmp_path, {"d.csv": TABLE, "catalogue.csv": f"id,title,{column}\n1,Heat,{cell}\n"})
    assert corpus.catalogue["year"].to_pylist() == [1995]


def test_positions_as_pandas_writes_them(tmp_path):
    table = "dialog_id,position,role,text\na,1.0,bot,second\na,0.0,user,first\n"
    assert read(tmp_path, {"d.csv": table}).messages["text"].to_pylist() == ["first", "second"]


def test_both_speakers_may_share_a_turn_and_write_its_dialog_as_a_float(tmp_path):
    table = "dialog_id,turn,role,text\n7,1,user,a\n7,2,user,c\n7.0,1,bot,b\n7,2,bot,d\n7,2,bot,e\n"
    messages = read(tmp_path, {"d.csv": table}).messages
    assert (messages["text"].to_pylist(), set(messages["dialog_id"].to_pylist())) == (list("abcde"), {"7"})


def test_a_table_whose_name_begins_like_a_licence_is_read(tmp_path):
    files = {"licence_chats.csv": TABLE, "NOTICE": "Some terms", "README_zh-CN.html": "说明"}
    assert len(read(tmp_path, files).messages) == 2


@pytest.mark.parametrize("name", ["d.csv", "d.jsonl"])
def test_a_system_prompt_is_no_turn_of_the_recommender(tmp_path, name):
    talks = {
        "a": [("system", "Be brief."), ("user", "Hi"), ("tool", "42"), ("assistant", "Hello")],
        "b": [("System", "Be kind."), ("user", "Hey")],
    }
    files = {
        "d.csv": "dialog_id,role,text\n"
        + "".join(f"{key},{role},{text}\n" for key, turns in talks.items() for role, text in turns),
        "d.jsonl": "".join(
            json.dumps({"id": key, "messages": [{"role": role, "content": text} for role, text in turns]})
            + "\n"
            for key, turns in talks.items()
        ),
    }
    corpus = read(tmp_path, {name: files[name]})
    assert corpus.messages["text"].to_pylist() == ["Hi", "Hello", "Hey"]
    assert corpus.messages["role"].to_pylist() == ["seeker", "recommender", "seeker"]
    assert corpus.dropped == {
        "system_prompt": ["dialog a, message 1", "dialog b, message 1"],
        "tool_message": ["dialog a, message 3"],
    }


def test_system_is_the_recommender_where_nobody_else_answers(tmp_path):
    table = "dialog_id,role,text\na,system,Be brief.\na,user,Hi\na,system,Hello\n"
    assert rows(read(tmp_path, {"d.csv": table}).messages, "role", "text") == [
        ("seeker", "Hi"),
        ("recommender", "Hello"),
    ]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_reads_as_its_lines_do(tmp_path_factory, indent):
    lines = [dialog(1, "a", "b", liked=[1]), dialog(2, "c")]
    listed = "\n" + json.dumps(list(map(json.loads, lines)), indent=indent)
    forms = [{"d.json": listed}, {"d.json": "".join(lines)}]
    from_list, from_lines = (read(tmp_path_factory.mktemp("dialogs"), files) for files in forms)
    assert from_list == from_lines


def test_a_cut_off_json_list_names_its_record(tmp_path):
    with pytest.raises(InputError, match=r"d\.json, record 2: .*Fix the JSON"):
        read(tmp_path, {"d.json": f"[\n{dialog(1, 'a').strip()},\n{{oops"})


def test_a_lone_file_called_dev_is_a_corpus_of_its_own(tmp_path):
    assert read(tmp_path, {"dev.csv": TABLE}).messages["split"].to_pylist() == ["train", "train"]
