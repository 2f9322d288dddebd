import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.syntaxes import read_records

NAMES = {"item_id": ["movieId"], "title": []}


def read(path, text=None):
    if text is not None:
        path.write_text(text, "utf-8")
    return [(row["item_id"], row["title"]) for _, row in read_records(InputFile(path), NAMES, list(NAMES))]


cells = st.text('ab 好😀,;|"\t\n', max_size=8).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_reads_what_the_csv_module_writes(tmp_path_factory, rows, separator, quoting):
    # A cell with both a separator and a line end can't always be told from two stray quotes.
    rows = [[cell.replace("\n", "") if separator in cell else cell for cell in row] for row in rows]
    path = tmp_path_factory.getbasetemp() / "table.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([list(NAMES), *rows])
    assert read(path) == [tuple(row) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "My films\n\nitem_id,title\n1,Heat\n\n,\n2,Up\n",
        "TITLE; Movie ID;;\nHeat;1;;\nUp ;2;;\n",
        "sep=|\nitem_id|note|title\n1|good|Heat\n2||Up",
    ],
)
def test_spreadsheet_habits_give_the_clean_result(tmp_path, text):
    assert read(tmp_path / "a.csv", text) == [("1", "Heat"), ("2", "Up")]


def test_a_quoted_cell_keeps_its_semicolon_and_line_break(tmp_path):
    assert read(tmp_path / "a.csv", 'item_id;title\n1;"Heat ;)\nagain"\n') == [("1", "Heat ;)\nagain")]


def test_stray_quotes_swallow_no_rows(tmp_path):
    rows = [("1", '"Open'), ("2", '"Half" quoted'), ("3", "Plain"), ("4", 'Closed"')]
    assert read(tmp_path / "a.tsv", "".join(f"{a}\t{b}\n" for a, b in [NAMES, *rows])) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,Heat\n2,Up\n", "no header row.*item_id,title"),
        ('item_id,title\n1,"Two\nlines"\n2,I, Robot\n', "line 4: 3 cells"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv", text)


def test_stray_quotes_in_a_comma_table_are_named(tmp_path):
    with pytest.raises(InputError, match="line 2: the quotes on lines 2 and 4 enclose what look like rows"):
        read(tmp_path / "a.csv", 'item_id,title\n1,"Open\n2,Plain\n3,55"\n')


def test_a_quoted_cell_may_have_many_lines(tmp_path):
    title = "\n".join(["verse"] * 300)
    assert read(tmp_path / "a.csv", f'item_id,title\n1,"{title}"\n2,Up\n') == [("1", title), ("2", "Up")]


def test_bars_in_every_cell_are_no_separator(tmp_path):
    assert read(tmp_path / "a.csv", "item_id,title,cast\n1,Heat,A|B\n2,Up,C|D\n") == [
        ("1", "Heat"),
        ("2", "Up"),
    ]


def test_a_comma_that_shifts_a_row_into_an_empty_last_column_is_found(tmp_path):
    with pytest.raises(InputError, match="line 3: 4 cells"):
        read(tmp_path / "a.csv", "item_id,title,note\n1,Heat,\n2,I, Robot,\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[{"Title": "Heat", "movieId": 1, "cast": ["A", "B"]}]'),
        ("a.json", '{"films": [{"title": "Heat", "item_id": 1.0, "cast": "A|B"}]}'),
        ("a.jsonl", '{"title": "Heat", "item_id": "1", "cast": "A|B"}\n'),
        ("a.yml", "- {title: Heat, item_id: 1, cast: [A, B]}"),
        ("a.tsv", "item_id\tcast\ttitle\n1\tA|B\tHeat"),
    ],
)
def test_every_syntax_gives_the_same_records(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    rows = [row for _, row in read_records(InputFile(tmp_path / name), NAMES, list(NAMES), others=True)]
    assert rows == [{"item_id": "1", "title": "Heat", "cast": "A|B"}]


def test_an_apostrophe_that_guards_a_formula_is_no_text(tmp_path):
    found = read(tmp_path / "a.csv", "item_id,title\n1,'=Heat\n2,''+1\n3,'71\n4,-5\n")
    assert [title for _, title in found] == ["=Heat", "'+1", "'71", "-5"]
