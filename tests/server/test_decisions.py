"""Saving to files that users also edit."""

import csv
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialoom.core.errors import InputError
from kg.linking.overrides import load_corrections, load_overrides
from pipeline.server.decisions import as_cell
from pipeline.server.errors import RefusalError
from pipeline.server.queues import CatalogueQueue, MentionQueue, TripleQueue

NEW = {"iri": "urn:x:new"}
NO_NAME = {"item_id": "", "iri": ""}


def overrides(folder, content):
    (folder / "overrides.csv").write_bytes(content)
    return CatalogueQueue.file(folder / "overrides.csv")


@pytest.mark.parametrize(
    ("written", "added"),
    [
        (b"item_id,iri\n", b"7,urn:x:new\n"),
        (b"\xef\xbb\xbfitem_id,iri\r\n1,dbr:Up\r\n\r\n", b"7,urn:x:new\r\n"),
        ('My fixes\nWhy;URI;id\n"two\nlines, café";dbr:Up;1\n'.encode(), b";urn:x:new;7\n"),
        (b"item_id\tiri\n1\t\n", b"7\turn:x:new\n"),
    ],
)
def test_a_row_is_added_in_the_files_own_layout_and_undone_to_the_byte(tmp_path, written, added):
    file = overrides(tmp_path, written)
    file.save({"item_id": "7"}, NEW, None)
    assert file.path.read_bytes() == written + added
    file.save({"item_id": "7"}, None, NEW)
    assert file.path.read_bytes() == written


def test_a_users_row_keeps_its_place_and_its_note(tmp_path):
    written = b'item_id,iri,note\n@1,dbr:Up,"asked Ann,\nsure"\n2.0,,=1+1\n'
    file = overrides(tmp_path, written)
    file.save({"item_id": "1"}, NEW, {"iri": "dbr:Up"})
    assert file.path.read_bytes() == written.replace(b"dbr:Up", b"urn:x:new")
    file.save({"item_id": "1"}, {"iri": "dbr:Up"}, NEW)
    assert file.path.read_bytes() == written


@pytest.mark.parametrize("note", ['"odd', '"Up" is the one'])
def test_a_stray_quote_in_a_users_note_changes_no_other_row(tmp_path, note):
    file = overrides(tmp_path, f"item_id\tiri\tnote\n1\tdbr:Up\t{note}\n2\turn:x:2\tmine\n".encode())
    file.save({"item_id": "1"}, NEW, {"iri": "dbr:Up"})
    with file.path.open() as saved:
        assert list(csv.reader(saved, delimiter="\t"))[1:] == [
            ["1", NEW["iri"], note],
            ["2", "urn:x:2", "mine"],
        ]


def test_a_row_that_an_open_quote_would_swallow_is_not_called_saved(tmp_path):
    (path := tmp_path / "review.csv").write_text(written := 'post,response,key,states,value\na,b,city,no,"\n')
    with pytest.raises(RefusalError, match="Not saved"):
        TripleQueue.file(tmp_path).save(
            {"post": ",c", "response": "d", "key": "city"}, {"states": "no", "value": ""}, None
        )
    assert path.read_text() == written


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_other_encodings_keep_their_text(tmp_path, encoding):
    note = "这是我们自己核对过的一部电影，导演和年份都没有问题"
    file = overrides(tmp_path, f"item_id,iri,note\n1,dbr:Up,{note}".encode(encoding))
    file.save({"item_id": "7"}, NEW, None)
    assert file.path.read_text("utf-8-sig") == f"item_id,iri,note\n1,dbr:Up,{note}\n7,urn:x:new,\n"


def test_a_column_that_the_file_lacks_is_added(tmp_path):
    (path := tmp_path / "corrections.csv").write_text("words,item_id\nLOTR,12\n")
    MentionQueue.file(path).save({"text": "Not Arnie", "words": "Arnie"}, NO_NAME | NEW, None)
    assert [row[:4] for row in load_corrections(path)] == [
        ("", "LOTR", "12", None),
        ("Not Arnie", "Arnie", None, "urn:x:new"),
    ]


@given(
    st.lists(
        st.text("=+-@'\",;|\t\n a我", min_size=1).filter(str.strip), min_size=1, max_size=4, unique_by=as_cell
    )
)
def test_any_text_reads_back_and_no_cell_is_a_formula(tmp_path_factory, texts):
    file = TripleQueue.file(tmp_path_factory.mktemp("labels"))
    for text in texts:
        file.save({"post": text, "response": text, "key": "city"}, {"states": "no", "value": ""}, None)
    assert [post for post, _, _ in file.read()] == list(map(as_cell, texts))
    with file.path.open(encoding="utf-8-sig", newline="") as saved:
        assert not any(cell.startswith(tuple("=+-@\t")) for row in csv.reader(saved) for cell in row)


def test_a_decision_that_another_table_would_overrule_is_refused(tmp_path):
    for name, post in [("early.csv", "a"), ("team.csv", "b")]:
        (tmp_path / name).write_text(f"post,response,key,states\n{post},r,city,yes\n")
    file, rest, rejected = (
        TripleQueue.file(tmp_path),
        {"response": "r", "key": "city"},
        {"states": "no", "value": ""},
    )
    file.save({"post": "a"} | rest, rejected, None)
    with pytest.raises(RefusalError, match=r"team\.csv, line 2"):
        file.save({"post": "b"} | rest, rejected, None)
    assert list(file.read()) == [("a", "r", "city")]


def test_two_tabs_lose_no_decision(tmp_path):
    file = overrides(tmp_path, b"item_id,iri\n")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: file.save({"item_id": str(item)}, NEW, None), range(16)))
    with pytest.raises(RefusalError, match="Another tab"):
        file.save({"item_id": "3"}, {"iri": ""}, None)
    assert load_overrides(file.path) == {str(item): NEW["iri"] for item in range(16)}


def test_an_end_in_mid_save_leaves_the_file_whole(tmp_path, monkeypatch):
    file = overrides(tmp_path, written := b"item_id,iri\n1,dbr:Up\n")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", lambda _: exit())
        patch.setattr("shutil.rmtree", lambda *_, **__: None)  # a kill clears nothing away
        file.save({"item_id": "7"}, NEW, None)
    assert file.path.read_bytes() == written
    file.save({"item_id": "7"}, NEW, None)
    assert len(load_overrides(file.path)) == 2


def test_nothing_is_saved_that_the_stage_would_refuse(tmp_path):
    file = overrides(tmp_path, written := b"item_id,iri\n")
    with pytest.raises(RefusalError, match=r"Not saved: .* is no IRI"):
        file.save({"item_id": "7"}, {"iri": "some words"}, None)
    assert file.path.read_bytes() == written
    with pytest.raises(InputError, match=r"overrides\.csv, line 2"):
        overrides(tmp_path, b"item_id,iri\n1,my typo\n").save({"item_id": "7"}, NEW, None)
