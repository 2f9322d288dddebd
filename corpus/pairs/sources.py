"""Works out the format of each of the user's files."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath

from corpus.pairs.columns import COLUMNS, find_columns, naming_file
from corpus.pairs.json_formats import is_record, read_json_document, read_json_lines
from corpus.pairs.parquet_format import read_parquet
from corpus.pairs.records import RawPair
from corpus.pairs.text_formats import read_blank_line_dialogs, read_parallel, read_table
from dialoom.core.delimited import SAMPLE_LINES, Layout, find_layout, match_names, read_rows
from dialoom.core.errors import InputError
from dialoom.core.files import SAMPLE_BYTES, InputFile, list_files

_PARALLEL = re.compile(
    r"(?P<stem>|.*[._-])(?:(?P<post>posts?|src)|(?P<response>resp|responses?|tgt)|(?P<keys>keys))(\.txt)?",
    re.IGNORECASE,
)
_OTHER_COLUMNS = {"role": ("speaker",), "text": ("content", "message", "utterance", "label")}
_LONGEST_LONE_DIALOG = 30
_FEWEST_REGULAR_LINES = 10


@dataclass(frozen=True)
class Source:
    """A file, or a set of parallel files. `unit` is what its pairs' places count."""

    file: InputFile
    format: str
    reader: Callable[[], Iterator[RawPair]]
    expected: str
    unit: str = "line"

    def read(self) -> Iterator[RawPair]:
        with naming_file(self.file):
            yield from self.reader()


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """The sources at or under `paths`. Only the beginning of each file is read."""
    paths = [path.absolute() for path in paths]
    files = [file for file in list_files(paths) if not file.is_note]
    parallel: dict[tuple[str, str], dict[str, InputFile]] = {}
    sources = []
    for file in files:
        if match := _PARALLEL.fullmatch(file.name):
            role = next(role for role in ("post", "response", "keys") if match[role])
            group = parallel.setdefault((str(PurePosixPath(str(file)).parent), match["stem"].lower()), {})
            if group.setdefault(role, file) != file:
                raise InputError(f"{file}: {group[role]} has the same role. Keep one of the two.")
        elif source := _single_source(file):
            sources.append(source)
    sources += [source for group in parallel.values() if (source := _parallel_source(group))]
    if not sources:
        raise InputError(
            f"{', '.join(map(str, paths))}: no pairs here. Add a CSV file with columns post,response."
        )
    return sources


def _parallel_source(group: dict[str, InputFile]) -> Source | None:
    if "post" in group and "response" in group:
        name = "parallel files with keys" if "keys" in group else "parallel files"
        read = partial(read_parallel, group["post"], group["response"], group.get("keys"))
        return Source(group["post"], name, read, "one text")
    file, *others = group.values()
    if file.suffix == ".txt" and not others:  # such as post_response.txt
        return _single_source(file)
    missing = ".resp" if "post" in group else ".post"
    raise InputError(f"{file}: there is no {missing} file of the same name beside it. Give both files.")


def _single_source(file: InputFile) -> Source | None:
    """None for an empty file."""
    with naming_file(file):
        return _by_content(file)


def _by_content(file: InputFile) -> Source | None:
    if file.suffix in (".parquet", ".pq"):
        return Source(file, "Parquet", partial(read_parquet, file), "text in each column", "row")
    if file.suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{file}: spreadsheets are not read. Save the sheet as 'CSV UTF-8'.")
    with file.open_text() as text:
        head = text.read(SAMPLE_BYTES).strip().split("\n")
    if head == [""]:
        return None
    record = 'a list of turns, or {"post": ..., "response": ...}'
    opens_document = head[0].strip() in ("[", "{") or len(head) == 1
    if is_record(head[0]) or (file.suffix in (".jsonl", ".ndjson") and not opens_document):
        return Source(file, "JSON Lines", partial(read_json_lines, file), record)
    if file.suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*[\[{]\s*[\[{"]', "".join(head[:3])):
        return Source(file, "JSON", partial(read_json_document, file), record, "record")
    return _text_source(file)


def _text_source(file: InputFile) -> Source:
    layout = find_layout(file, COLUMNS, ("post", "response"))
    named_table = file.suffix in (".csv", ".tsv")
    head = [line.strip() for line in islice(file.lines(), SAMPLE_LINES)]
    has_gaps = "\n\n" in "\n".join(head).strip()
    if layout and (named_table or layout.columns or _is_no_prose(layout, head, has_gaps)):
        return _table_source(file, layout)
    if named_table or (not has_gaps and len(head) > _LONGEST_LONE_DIALOG and "" not in head[1:-1]):
        raise InputError(
            f"{file}: found neither two columns nor blank lines between dialogs. "
            "Write a post, a tab and a response on each line."
        )
    return Source(file, "dialogs between blank lines", partial(read_blank_line_dialogs, file), "a turn")


def _is_no_prose(layout: Layout, head: list[str], has_gaps: bool) -> bool:
    """Sentences hold commas and semicolons too, but not on every line of a file, nor just one on nearly all."""
    counts = [line.count(layout.separator) for line in head if line]
    return (
        layout.separator not in ",;"
        or (not has_gaps and all(counts))
        or (len(counts) >= _FEWEST_REGULAR_LINES and counts.count(1) >= 0.8 * len(counts))
    )


def _table_source(file: InputFile, layout: Layout) -> Source:
    if layout.header:
        found = find_columns(layout.header)
        post, response = layout.header[found["post"]], layout.header[found["response"]]
        columns = f"posts in {post!r} and responses in {response!r}"
    else:
        _require_bare_pairs(file, layout)
        columns = "without a header"
    expected = f"{layout.width} cells split by {layout.separator!r}, in double quotes if they hold one"
    return Source(
        file, f"table split by {layout.separator!r}, {columns}", partial(read_table, file, layout), expected
    )


def _require_bare_pairs(file: InputFile, layout: Layout) -> None:
    """Without a header, a row is a post and then its response."""
    line, cells = next(read_rows(file, layout))
    if layout.width != 2:
        cause = f"{layout.width} columns, and no header says which to read"
    elif match_names(cells, COLUMNS | _OTHER_COLUMNS):
        cause = f"can't tell whether {cells[0]!r} and {cells[1]!r} are the post and its response"
    else:
        return
    raise InputError(
        f"{file}, line {line}: {cause}. Begin with a header that names two columns post and response."
    )
