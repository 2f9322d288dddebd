"""Tells what the plain text in a table's cells is: names, lists of names, values or descriptions."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dialoom.core.records import cell_text
from kg.iri import NAME_NAMESPACE, PREFIXES, RDFS_LABEL, expand_iri, name_iri, readable, relation_iri
from kg.numbering import numbered, ranked, sorted_distinct
from kg.sources.store import FACTS, TRIPLES
from kg.sources.terms import NORMAL_IRI, matching

LONG_TEXT_BYTES = 120

# Names of relations and columns, in lower case and with spaces between their words.
DESCRIPTION_NAME = re.compile(
    r"(\w+ )?(description|summary|synopsis|plot|overview|abstract|blurb|information)|\w{0,2}(简介|描述|介绍|梗概)"
)
_RELEASE = r"(first |original )?(released?|publication|published|pub)"
YEAR_NAME = re.compile(
    rf"year( (of )?{_RELEASE})?|{_RELEASE}( ?(year|date|in|on))?|date( published)?"
    r"|年份|年代|(上映|出版|发行|出品|首播)(时间|日期|年份?)"
)
_LABEL_NAMES = pa.array(["label", "name", "title", "名称"])
_ID = r"^\S*[\d:/]\S*$"

_NO_LATIN = "[^A-Za-z]"
_MEASURE = rf"(?:约|[A-Z]{{3}} )?[^\pL\d]{{0,2}}\d{_NO_LATIN}*(?:[A-Za-z]{{1,10}}{_NO_LATIN}*Z?)?"
_DATE_IN_WORDS = r"[A-Z][a-z]{2,8}\.? (?:\d{1,2}, )?\d{4}"
_CODE = r"[a-z]{1,3}\d{4,}"
_VALUE = f"^(?:{_MEASURE}|{_DATE_IN_WORDS}|{_CODE}|(?i:true|false|yes|no))$"

_IRI = re.compile(rf"<\w+:\S+>|(https?://|urn:|({'|'.join(PREFIXES)}):)\S+")
_RDF_LITERAL = r'^"(?P<text>.*)"(?:@(?P<language>[A-Za-z-]+)|\^\^\S+)$'
# Names that need nothing but underscores for their spaces. Unicode normalisation leaves these letters alone.
_SIMPLE_WORD = r"[A-Za-z0-9_.,!&'()\-\x{B7}\x{C0}-\x{24F}\x{4E00}-\x{9FFF}（）：，]+"
_SIMPLE_NAME = f"^{_SIMPLE_WORD}(?: {_SIMPLE_WORD})*$"
_HANZI = re.compile("[\u4e00-\u9fff]")
_CHINESE_LIST = f"{_HANZI.pattern}.*[、；，/》]|[、；，/].*{_HANZI.pattern}"
_LIST_SEPARATOR = re.compile(r"[、；，/](?![^（(]*[）)])")  # not within brackets
_QUOTED_TITLE = re.compile("《([^《》]+)》")


BATCH_ROWS = 100_000
# How many of a column's cells decide its kind, and how many its separator.
SAMPLE_CELLS, SPLITTER_CELLS = 2000, 50_000
_TEXT_LIST = pa.list_(pa.string())
# A name is seldom longer, in words or in Chinese characters.
NAME_WORDS, NAME_CHARACTERS = 6, 20

_TITLES = ("title", "标题", "片名", "书名", "name", "名称")
_NOTHING = {"", "n/a", "nan", "null", "none", "unknown", "-", "\\n", "(no genres listed)", "未知", "无"}
_REDACTED = re.compile(r"\[(phone|email|number|id|secret)\]")
_ROW_NUMBERS = re.compile(r"unnamed: \d+|index|")
_COMMA = re.compile(r",(?! ?(?:Jr|Sr|Inc|Ltd|LLC|Co|I+)\b)(?![^()]*\))")
_LINK = re.compile(r"https?://(?!(\w+\.)?(dbpedia|wikidata)\.org/)")


def are_values(texts: pa.Array) -> np.ndarray:
    """Which texts are numbers, dates, measures, codes or sentences, and so name no entity."""
    return matching(texts, _VALUE) | _are_long(texts)


def split_chinese_list(cell: str) -> list[str]:
    """Encyclopedias put several names in one cell: "演员、导演" or "《活着》《霸王别姬》等"."""
    if len(cell) > LONG_TEXT_BYTES and "。" in cell[:-1]:
        return [cell]
    members = _QUOTED_TITLE.findall(cell) if cell.startswith("《") else _LIST_SEPARATOR.split(cell)
    if len(members) > 1:
        members[-1] = members[-1].rstrip("。").removesuffix("等")
    return [member.strip() for member in members if member.strip()] or [cell]


def is_iri(text: str) -> bool:
    return _IRI.fullmatch(text) is not None


def entity_iri(text: str) -> str:
    return expand_iri(text) if is_iri(text) else name_iri(text)


def predicate_iri(text: str) -> str:
    return expand_iri(text) if is_iri(text) else relation_iri(text)


class Namer:
    """Makes the triples of one table, batch by batch.

    A relation has literals if most of its tails are values. So the film "2012" is an entity among other titles,
    and the year 2012 a literal among other years. The first batch with the relation decides.
    """

    def __init__(self) -> None:
        self.has_literals: dict[str, bool] = {RDFS_LABEL: True}

    def triples(self, heads: pa.Array, relations: pa.Array, tails: pa.Array) -> pa.Table:
        predicates = _mapped(relations, lambda names: pa.array(map(predicate_iri, names.to_pylist())))
        is_label = pc.is_in(pc.utf8_lower(relations), _LABEL_NAMES)
        if is_label.true_count:  # but a head that is a name already keeps it, whatever its "title"
            predicates = pc.if_else(pc.and_(is_label, matching(heads, _ID)), RDFS_LABEL, predicates)
        literal = self._literal_rows(heads, predicates, tails)

        is_list = ~literal & matching(tails, _CHINESE_LIST)
        if is_list.any():
            is_list &= _are_bare(tails)
            is_list &= ~pc.is_in(tails, heads).to_numpy(zero_copy_only=False)  # a title may have a comma
            lists = pa.array(map(split_chinese_list, tails.filter(is_list).to_pylist()), _TEXT_LIST)
            member_rows = np.flatnonzero(is_list)[pc.list_parent_indices(lists).to_numpy()]
            rows = np.concatenate([np.flatnonzero(~is_list), member_rows])
            tails = pa.concat_arrays([tails.filter(~is_list), lists.flatten()])
            heads, predicates, literal = heads.take(rows), predicates.take(rows), literal[rows]
        is_long = _are_long(tails)
        literal[is_long] |= _are_bare(tails.filter(is_long))

        languages = pa.nulls(len(tails), pa.string())
        if pc.starts_with(tails, '"').true_count:
            parts = pc.extract_regex(tails, _RDF_LITERAL)
            literal |= parts.is_valid().to_numpy(zero_copy_only=False)
            tags = pc.utf8_lower(pc.struct_field(parts, "language"))
            tails = pc.coalesce(pc.struct_field(parts, "text"), tails)
            languages = pc.if_else(pc.equal(tags, ""), languages, tags)
        objects = pc.replace_with_mask(
            tails, pa.array(~literal), _mapped(tails.filter(~literal), _entity_iris)
        )
        return pa.table(
            [_mapped(heads, _entity_iris), predicates, objects, literal, languages], schema=TRIPLES
        )

    def _literal_rows(self, heads: pa.Array, predicates: pa.Array, tails: pa.Array) -> np.ndarray:
        encoded = predicates.dictionary_encode()
        numbers, names = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
        if not self.has_literals.keys() >= set(names):
            is_value = are_values(tails) & _are_bare(tails)
            if matching(heads, r"^\d+$").mean() > 0.9:  # the entities are numbered
                is_value &= ~matching(tails, r"^\d+$")
            shares = np.bincount(numbers, is_value) / np.bincount(numbers)
            for name, share in zip(names, shares, strict=True):
                self.has_literals.setdefault(name, bool(share > 0.5))
        return np.array([self.has_literals[name] for name in names])[numbers]


def _entity_iris(texts: pa.Array) -> pa.Array:
    iris = pc.binary_join_element_wise(NAME_NAMESPACE, pc.replace_substring(texts, " ", "_"), "")
    is_plain = matching(texts, _SIMPLE_NAME)
    if is_plain.all():
        return iris
    bare = pc.utf8_trim(texts, "<>")
    is_normal = matching(bare, NORMAL_IRI)
    iris, unusual = pc.if_else(is_normal, bare, iris), pa.array(~is_plain & ~is_normal)
    spelt = pa.array(map(entity_iri, texts.filter(unusual).to_pylist()), pa.string())
    return pc.replace_with_mask(iris, unusual, spelt)


def _mapped(texts: pa.Array, convert: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Each distinct text is converted once."""
    encoded = texts.dictionary_encode()
    return convert(encoded.dictionary).take(encoded.indices)


def _are_bare(texts: pa.Array) -> np.ndarray:
    """Which texts are not written as IRIs."""
    return ~matching(texts, r"^<?(\w+://|urn:)\S+$")


def _are_long(texts: pa.Array) -> np.ndarray:
    return pc.binary_length(texts).to_numpy() > LONG_TEXT_BYTES


def values_of(cell: object) -> list[str]:
    """The members of a JSON list, or the one value of another cell. An object stands for its name."""
    if isinstance(cell, list):
        return [value for member in cell for value in values_of(member)]
    if isinstance(cell, dict):
        return values_of(cell.get("name") or cell.get("label") or cell.get("title"))
    text = cell_text(cell).strip()
    if text.startswith(("[", "{")) and text.endswith(("]", "}")):
        for parse in json.loads, ast.literal_eval:  # pandas writes a list as Python does
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(parsed := parse(text), list | dict):
                    return values_of(parsed)
    return [] if text.lower() in _NOTHING or _REDACTED.fullmatch(text) else [text]


def facts_of(cells: pa.Table, kinds: Mapping[str, str]) -> pa.Table:
    """The FACTS in a table of item_id, column and value. `kinds` has what the user says of some columns."""
    columns = _by_column(cells)
    found = _kinds(columns, kinds)
    facts = [FACTS.empty_table()]
    for name, rows in columns.items():
        if (kind := found[name]) == "list":
            rows = _parted(rows, partial(_members, _splitter(_sample(rows, SPLITTER_CELLS))))
        if kind != "skip":
            relation = pa.repeat(kind if kind in ("description", "year") else name, len(rows))
            is_literal = pa.repeat(kind not in ("list", "name"), len(rows))
            facts.append(pa.table([rows["item_id"], relation, rows["value"], is_literal], schema=FACTS))
    table = pa.concat_tables(facts)
    numbers = [numbered(table[name])[1][0] for name in ("item_id", "relation", "value")]
    is_first = np.zeros(len(table), bool)
    is_first[sorted_distinct(*numbers, table["literal"].to_numpy())] = True
    return table.filter(is_first)


def _members(split: Callable[[str], list[str]], cell: str) -> list[str]:
    return [name for name in map(str.strip, split(cell)) if name.lower() not in _NOTHING]


def _parted(rows: pa.Table, split: Callable[[str], list[str]]) -> pa.Table:
    """A row of item_id and value for each part of a value."""
    found = []
    for batch in rows.to_batches(BATCH_ROWS):
        lists = _mapped(batch["value"], lambda cells: pa.array(map(split, cells.to_pylist()), _TEXT_LIST))
        items = batch["item_id"].take(pc.list_parent_indices(lists))
        found.append(pa.table({"item_id": items, "value": lists.flatten()}))
    return pa.concat_tables(found)


def _sample(rows: pa.Table, most: int) -> list[str]:
    return rows["value"].take(np.arange(0, len(rows), len(rows) // most + 1)).to_pylist()


def column_kinds(cells: pa.Table, kinds: Mapping[str, str]) -> dict[str, str]:
    """How each column is read, for the user to check."""
    return _kinds(_by_column(cells), kinds)


def _kinds(columns: Mapping[str, pa.Table], kinds: Mapping[str, str]) -> dict[str, str]:
    given = {readable(column): kind for column, kind in kinds.items()}
    found = {name: given.get(name) or _kind(name, rows) for name, rows in columns.items()}
    texts = [name for name, kind in found.items() if kind == "text" and name not in given]
    if texts and "description" not in found.values():
        found[max(texts, key=lambda name: pc.sum(pc.utf8_length(columns[name]["value"])).as_py())] = (
            "description"
        )
    return found


def _kind(name: str, rows: pa.Table) -> str:
    if name in _TITLES or _ROW_NUMBERS.fullmatch(name):
        return "skip"
    sample = _sample(rows, SAMPLE_CELLS)
    if DESCRIPTION_NAME.fullmatch(name):
        return "description"
    if YEAR_NAME.fullmatch(name) or 2 * sum(bool(_LINK.match(cell)) for cell in sample) > len(sample):
        return "value"
    split = _splitter(_sample(rows, SPLITTER_CELLS))
    longest = [max(split(cell), key=len) for cell in sample]
    if 2 * sum(map(_is_prose, longest)) > len(longest):
        return "text"
    return "value" if are_values(pa.array(longest)).mean() > 0.5 else "list"


def _is_prose(text: str) -> bool:
    return (
        len(text.split()) > NAME_WORDS or len(_HANZI.findall(text)) > NAME_CHARACTERS or text.endswith("。")
    )


def _by_column(cells: pa.Table) -> dict[str, pa.Table]:
    """The item ids and values of each column, under its readable name."""
    headers, (numbers,) = numbered(cells["column"])
    names, (name_of,) = ranked(pa.array(map(readable, headers.to_pylist()), pa.string()))
    cells, numbers = cells.select(["item_id", "value"]), name_of[numbers]
    columns = {
        name: _parted(cells.filter(numbers == at), values_of) for at, name in enumerate(names.to_pylist())
    }
    return {name: rows for name, rows in columns.items() if len(rows)}


def _splitter(cells: list[str]) -> Callable[[str], list[str]]:
    """One column has one separator. A bar or semicolon wins over commas, unless it is a stray among them."""
    for separator in "|", ";":
        if 5 * sum(separator in cell for cell in cells) > sum("," in cell for cell in cells):
            return re.compile(re.escape(separator)).split
    if 2 * sum(bool(_HANZI.search(cell)) for cell in cells) > len(cells):
        return lambda cell: split_chinese_list(cell.replace(",", "，"))
    if _commas_part_lists(cells):
        return _COMMA.split
    # "AC/DC" is one name, and "Ida Brandt/Al Poe" two.
    slashed = [cell.split("/") for cell in cells if "/" in cell]
    if 2 * sum(all(" " in part for part in parts) for parts in slashed) > len(slashed):
        return re.compile(r"/|\n").split
    return str.splitlines


def _commas_part_lists(cells: list[str]) -> bool:
    """In "Austen, Jane" and "Lyon, France" they don't: there are two parts, and each keeps to its side."""
    lists = [[part.strip() for part in _COMMA.split(cell)] for cell in cells]
    several = [parts for parts in lists if len(parts) > 1]
    if not several:
        return False
    later = {part for parts in several for part in parts[1:]}
    change_sides = len(later & {parts[0] for parts in lists}) / len(later)
    plain_lists = sum(len(parts) > 2 or all(" " in part for part in parts) for parts in several) / len(
        several
    )
    are_lower_case = all(part.islower() for part in later)
    lone_words = sum(len(cell.split()) == 1 for cell in cells) / len(cells)
    are_keywords = lone_words > 0.25 and not any(" " in part for part in later)
    return change_sides > 0.2 or plain_lists > 0.3 or are_lower_case or are_keywords
