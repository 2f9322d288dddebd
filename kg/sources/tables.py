"""Graphs that are not RDF: tables of head, relation and tail, and the JSON files of UniCRS and CRSLab."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched, count
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dialoom.core.documents import read_json
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile
from dialoom.core.formats import Format, Recogniser, Source
from dialoom.core.records import Records, cell_text
from kg.sources.cells import BATCH_ROWS, Namer
from kg.sources.lines import BAD_SYNTAX, Imported, Tally
from kg.sources.settings import GraphSettings
from kg.sources.store import triples_table

EMPTY_CELL = "empty_cell"
SELF_LOOP = "self_loop"

COLUMNS = {
    "head": ("subject", "source", "from", "h", "s", "head_id", "head_entity", "entity", "entity1", "node1",
             "实体", "实体1", "头实体", "主语", "主体"),
    "relation": ("predicate", "property", "attribute", "r", "p", "rel", "relation_id", "type", "label", "edge",
                 "关系", "属性", "谓语", "谓词"),
    "tail": ("object", "target", "to", "t", "o", "tail_id", "tail_entity", "value", "entity2", "node2",
             "值", "属性值", "实体2", "尾实体", "宾语", "客体"),
}  # fmt: skip
# How the first column of a catalogue or of a table of facts is headed. Those may have three columns too.
_OTHER_HEADER = re.compile(r"(?i)(\w+[ _]?)?id|title|name|编号|名称|标题")
_EDGE_LISTS = re.compile(rb'\s*\{\s*"(?:[^"\\]|\\.)*"\s*:\s*\[\s*[\[\]]')
# What UniCRS and CRSLab keep beside a graph: its numbering, their vocabularies, and their dialogs.
_COMPANION = re.compile(r".*(2id|_ids|_set)\.json|(train|valid|test)_data\w*\.jsonl?|catalogue\.csv")

type Row = tuple[int, str, str, str]  # its place, head, relation and tail
type Batch = tuple[list[pa.Array], Sequence[int]]  # three columns, and the rows' places
type Blocks = Iterator[tuple[pa.Table, Tally]]


def find_graphs(files: Sequence[InputFile], settings: GraphSettings) -> Iterator[tuple[Imported, Blocks]]:
    """Each file or sheet, with its triples yet to be read. One that holds no graph has no syntax."""
    recogniser = recogniser_of(FORMATS, settings)
    for file in files:
        is_declared = recogniser.settings(file).model_fields_set
        if not is_declared and _COMPANION.fullmatch(file.name):
            continue
        if not is_declared and file.is_note:
            yield Imported(str(file)), iter(())
        elif not is_declared and _has_edge_lists(file):
            yield Imported(str(file), "edge lists (JSON)"), _read_edge_lists(file, files)
        else:
            try:
                sources = recogniser.sources(file)
            except InputError as error:
                if is_declared:
                    raise
                sources = []
                yield Imported(str(file), note=str(error).removeprefix(f"{file}: ")), iter(())
            for source in sources:
                syntax = f"{source.format.name} ({source.records.describe()})"
                yield Imported(str(source.records), syntax), _read_table(source)


def recogniser_of[T](formats: Sequence[Format[T]], settings: GraphSettings) -> Recogniser[T]:
    share, usual = settings.max_bad_share, formats[0].name
    return Recogniser(formats, "import_graph", usual, settings.files, share, tolerance_key="max_bad_share")


def _has_header(records: Records) -> bool:
    return records.header(COLUMNS, list(COLUMNS)) is not None


def _rows_under_header(records: Records) -> Iterator[Row]:
    for place, cells in records.select(COLUMNS, list(COLUMNS)):
        yield place, cell_text(cells["head"]), cell_text(cells["relation"]), cell_text(cells["tail"])


def _first_triples(records: Records) -> list[list[str]]:
    """The first rows, if nearly all of them have three cells."""
    rows = [row for _, row in records.head if isinstance(row, list) and len(row) == 3]
    rows = [
        list(map(cell_text, row)) for row in rows if not any(isinstance(cell, list | dict) for cell in row)
    ]
    return rows if len(rows) >= 0.9 * len(records.head) else []


def _relation_column(rows: list[list[str]]) -> int:
    """The middle one, unless the last has far fewer values, as where the order is head, tail, relation."""
    middle, last = (len({row[at] for row in rows}) for at in (1, 2))
    return 2 if 3 * last <= middle else 1


def _looks_like_triples(records: Records) -> bool:
    """Unlike a table with a row for each thing, a graph says several things of one head, or one thing of many."""
    rows = _first_triples(records)
    if not rows or _has_header(records) or _OTHER_HEADER.fullmatch(rows[0][0].strip()):
        return False
    relations = Counter(row[_relation_column(rows)].strip() for row in rows)
    if not all(any(map(str.isalpha, relation)) and len(relation) < 200 for relation in relations):
        return False
    heads = {row[0] for row in rows}
    heads_repeat = len(heads) < len(rows) or any(row[2] in heads - {row[0]} for row in rows)
    return heads_repeat or len(relations) == 1 or len(relations) <= len(rows) / 10


def _rows_without_header(records: Records) -> Iterator[Row]:
    relation = _relation_column(_first_triples(records))
    tail = 1 if relation == 2 else 2
    for place, cells in records.values():
        if isinstance(cells, list) and len(cells) == 3:
            yield place, cell_text(cells[0]), cell_text(cells[relation]), cell_text(cells[tail])
        else:
            records.skip(place, "expected the three cells of a triple")


FORMATS = [
    Format.of_columns("triples", COLUMNS, list(COLUMNS), _rows_under_header),
    Format(
        "triples without header",
        "three cells a row",
        _looks_like_triples,
        _rows_without_header,
        can_read=lambda records: bool(_first_triples(records)),
    ),
]


def _read_table(source: Source[Row]) -> Blocks:
    namer = Namer()
    for columns, places in _parquet_batches(source.records) or _row_batches(source):
        yield _named(namer, columns, places)
    damage = Tally()
    for place, cause in sorted(source.records.damage.items()):
        damage.drop(BAD_SYNTAX, place, cause)
    yield triples_table([]), damage


def _row_batches(source: Source[Row]) -> Iterator[Batch]:
    for batch in batched(source.read(), BATCH_ROWS, strict=False):
        places, *columns = zip(*batch, strict=True)
        yield [pa.array(column, pa.string()) for column in columns], places


def _parquet_batches(records: Records) -> Iterator[Batch] | None:
    """A plain Parquet file of text and whole numbers is read by columns, which is much faster."""
    header = records.header(COLUMNS, list(COLUMNS))
    if not header or records.file.path.suffix != ".parquet" or records.file.member:
        return None
    names = [header.cells[header.columns[name]] for name in COLUMNS]
    if not all(type(records.head[0][1][name]) in (str, int) for name in names):
        return None
    batches = pq.ParquetFile(records.file.path).iter_batches(BATCH_ROWS, columns=names)
    return (
        ([batch[name].cast(pa.string()).fill_null("") for name in names], range(start, start + len(batch)))
        for start, batch in zip(count(1, BATCH_ROWS), batches)
    )


def _named(namer: Namer, columns: list[pa.Array], places: Sequence[int]) -> tuple[pa.Table, Tally]:
    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    filled = pc.greater(pc.min_element_wise(*map(pc.binary_length, columns)), 0)
    tally = Tally()
    for row in pc.indices_nonzero(pc.invert(filled)).to_pylist():
        tally.drop(EMPTY_CELL, places[row], " | ".join(column[row].as_py()[:60] for column in columns))
    columns = [column.filter(filled) for column in columns]
    table = namer.triples(*columns) if filled.true_count else triples_table([])
    tally.kept = len(table)
    return table, tally


def _has_edge_lists(file: InputFile) -> bool:
    with file.open_bytes() as stream:
        return _EDGE_LISTS.match(stream.read(4096).removeprefix(b"\xef\xbb\xbf")) is not None


def _read_edge_lists(file: InputFile, files: Sequence[InputFile]) -> Blocks:
    """`{head: [[relation, tail], …]}`. Numbers are looked up in the entity2id and relation2id beside it."""
    entities, relations = (_numbering(name, file, files) for name in ("entity2id.json", "relation2id.json"))
    heads, names, tails, loops = [], [], [], 0
    for head, edges in read_json(file).items():
        try:
            for *_, relation, tail in edges:
                if type(tail) is not int:
                    heads.append(head)
                    tails.append(cell_text(tail))
                elif str(tail) != head:
                    heads.append(entities[int(head)])
                    tails.append(entities[tail])
                else:  # UniCRS gives every entity one
                    loops += 1
                    continue
                if type(relation) is int:
                    relation = relations.get(relation) or f"relation {relation}"
                names.append(str(relation))
        except KeyError as error:
            cause = f"entity2id.json has no number {error}" if entities else "its entities are numbered"
            raise InputError(f"{file}: {cause}. Put the graph's own entity2id.json beside it.") from None
        except TypeError, ValueError:
            raise InputError(
                f"{file}, key {head[:60]}: expected a list of [relation, tail]. Fix the file."
            ) from None
    columns = [pa.array(column, pa.string()) for column in (heads, names, tails)]
    table, tally = _named(Namer(), columns, [0] * len(heads))
    if loops:
        tally.dropped[SELF_LOOP] = loops
    yield table, tally


def _numbering(name: str, graph: InputFile, files: Sequence[InputFile]) -> dict[int, str]:
    for file in files:
        if file.name == name and _folder(file) == _folder(graph):
            numbers = read_json(file)
            if not isinstance(numbers, dict) or not all(type(number) is int for number in numbers.values()):
                raise InputError(f"{file}: expected an object that gives each name its number. Fix the file.")
            return {number: name for name, number in numbers.items()}
    return {}


def _folder(file: InputFile) -> str:
    return str(PurePosixPath(file.path.as_posix(), file.member or "").parent)
