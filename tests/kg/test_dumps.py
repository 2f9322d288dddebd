import bz2
import gzip
import io
import json
import lzma
import tarfile
import unicodedata
import zipfile
from collections import Counter
from itertools import compress

import dask
import pyarrow as pa
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from dialoom.core import archives
from dialoom.core.errors import InputError
from kg.iri import DBO, DBR, RDFS_LABEL, normalise_iri
from kg.sources import documents, dumps
from kg.sources.dumps import import_dumps
from kg.sources.lines import parse_block
from kg.sources.settings import GraphSettings
from kg.sources.store import TripleStore
from kg.sources.terms import NORMAL_IRI, matching

TEXT = f"""\
# started 2016-10-01
<{DBR}Am%C3%A9lie> <{DBO}starring> <{DBR}Audrey_Tautou> .
<{DBR}Am\\u00E9lie> <{RDFS_LABEL}> "Le \\"Fabuleux\\" Destin\\n😀 &amp;"@FR .
<{DBR}Amélie> <{RDFS_LABEL}> "<Amélie> \\"2001\\" ."@en .

<{DBR}Amélie> <{DBO}runtime> "123"^^<http://www.w3.org/2001/XMLSchema#integer> .
<{DBR}No\u00a0Break\u3000>\t<{DBO}genre>\t<{DBR}Comedy>.
# completed
"""
EXPECTED = {
    (DBR + "Amélie", DBO + "starring", DBR + "Audrey_Tautou", False, None),
    (DBR + "Amélie", RDFS_LABEL, 'Le "Fabuleux" Destin\n😀 &amp;', True, "fr"),
    (DBR + "Amélie", RDFS_LABEL, '<Amélie> "2001" .', True, "en"),
    (DBR + "Amélie", DBO + "runtime", "123", True, None),
    (DBR + "No\u00a0Break\u3000", DBO + "genre", DBR + "Comedy", False, None),
}
CONTENT = TEXT.encode()
MANY = "".join(f"<{DBR}Film_{n}> <{DBO}starring> <{DBR}Actor_{n * n}> .\n" for n in range(3000)).encode()


def rows(table):
    return Counter(tuple(row.values()) for row in table.to_pylist())


@pytest.fixture
def load(tmp_path):
    def load(name, content, **settings):
        (tmp_path / name).write_bytes(content)
        found = import_dumps([tmp_path / name], tmp_path / "out", GraphSettings(**settings))
        return rows(TripleStore(tmp_path / "out").select()), found[0].tally

    return load


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../dump/films.ttl.bz2", bz2.compress(content))
        archive.writestr("__MACOSX/._films.nt", b"\0\5\26\7")
        archive.writestr("README.md", "Films.")
    return buffer.getvalue()


def tarred(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("./films.nt")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


PACKERS = {
    "a.ttl.bz2": bz2.compress,
    "multi-stream.ttl.bzip2": lambda content: bz2.compress(content[:99]) + bz2.compress(content[99:]),
    "a.nt.gz": gzip.compress,
    "a.nt.xz": lzma.compress,
    "a.nt.zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "a.zip": zipped,
    "a.tar.gz": tarred,
}
SAVED = {
    "电影 1.nt": CONTENT,
    "crlf.nt": CONTENT.replace(b"\n", b"\r\n"),
    "bom.NT": b"\xef\xbb\xbf" + CONTENT,
    "no-final-newline.ttl": CONTENT.removesuffix(b"\n# completed\n"),
    "quads.tql": CONTENT.replace(b" .\n", b" <http://en.wikipedia.org/wiki/A?oldid=1#line=2> .\n"),
    "no-suffix": CONTENT,
} | {name: pack(CONTENT) for name, pack in PACKERS.items()}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_of_a_dump_gives_the_same_triples(load, name):
    found, tally = load(name, SAVED[name])
    assert found == Counter(EXPECTED)
    assert not tally.dropped


@pytest.mark.parametrize(("name", "syntax"), [("a.ttl", "turtle"), ("a.rdf", "xml"), ("a.json", "json-ld")])
def test_whole_document_syntaxes(load, name, syntax):
    graph = rdflib.Graph().parse(data=TEXT, format="turtle")
    graph.add((rdflib.BNode(), rdflib.RDFS.label, rdflib.Literal("nameless")))
    found, tally = load(name, graph.serialize(format=syntax, encoding="utf-8"))
    assert found == Counter(EXPECTED)
    assert tally.dropped == {"blank_node": 1}


@pytest.mark.parametrize(
    ("name", "syntax"), [("a.ttl", "TURTLE"), ("a.rdf", "RDF_XML"), ("a.json", "JSON_LD")]
)
def test_a_typed_literal_keeps_its_text(load, name, syntax):
    texts = {"0042": "integer", "2.50E3": "double", "1999-12-31T00:00:00Z": "dateTime", "soon": "date"}
    lines = [f'<{DBR}A> <{DBO}p> "{text}"^^<{rdflib.XSD[kind]}> .' for text, kind in texts.items()]
    quads = ox.parse("\n".join(lines), ox.RdfFormat.N_TRIPLES)
    found, _ = load(name, ox.serialize(quads, format=getattr(ox.RdfFormat, syntax)))
    assert {row[2] for row in found} == set(texts)


def test_turtle_may_have_spaces_in_its_iris(load):
    found, _ = load("a.ttl", f"@prefix dbo: <{DBO}> .\n<{DBR}Top Hat> dbo:genre <musical film> .".encode())
    assert list(found) == [(DBR + "Top_Hat", DBO + "genre", "file:///musical%20film", False, None)]


def test_xml_is_read_in_the_encoding_that_it_declares(load):
    graph = rdflib.Graph().add((rdflib.URIRef(DBR + "Amélie"), rdflib.RDFS.label, rdflib.Literal("é")))
    text = graph.serialize(format="xml").replace("utf-8", "ISO-8859-1")
    assert list(load("a.rdf", text.encode("latin-1"))[0]) == [(DBR + "Amélie", RDFS_LABEL, "é", True, None)]


def test_turtle_without_prefixes_is_not_taken_for_lines(load):
    found, _ = load("a.ttl", f'<{DBR}Up> <{RDFS_LABEL}> "Up" ;\n  <{DBO}genre> <{DBR}Comedy> .\n'.encode())
    assert {row[2] for row in found} == {"Up", DBR + "Comedy"}


pieces = [
    "a",
    "Z_",
    "é",
    "e\u0301",
    "中",
    "😀",
    "%22",
    "%3f",
    "%28",
    "%",
    "?",
    "#",
    " ",
    '"',
    "^",
    "\\u00E9",
    ">",
]
spaces = [DBR, DBO, "https://dbpedia.org/page/", "http://de.dbpedia.org/resource/", "http://example.org/", ""]
iris = st.builds(
    lambda space, name: f"<{space}{''.join(name)}>",
    st.sampled_from(spaces),
    st.lists(st.sampled_from(["a"] * 12 + pieces), max_size=3),
)
literals = st.builds(
    lambda text, suffix: f'"{"".join(text)}"{suffix}',
    st.lists(
        st.sampled_from(
            [*pieces, '\\"', "\\\\", "\\n", "\t", "\\uD83D", "\\U0001F600", "\\'", "\\u0000", "&lt;", " ."]
        ),
        max_size=4,
    ),
    st.sampled_from(["", "@en", "@en-GB", "@zh-hans", "@", f"^^<{DBO}minute>"]),
)
lines = st.builds(
    "{} {} {}{}\n".format,
    iris,
    st.just(f"<{DBO}p>") | iris,
    iris | literals,
    st.sampled_from([" .", " .", " .\r", ".", f" <{DBR}g> .", ""]),
)


@settings(max_examples=150)
@given(st.lists(lines, min_size=1, max_size=12))
def test_the_fast_path_agrees_with_a_full_parser(lines):
    assert_agrees_with_full_parser([line.encode() for line in lines])


@pytest.mark.parametrize("end", [f"<{DBR}B> .", '"b c"@en .', f'"1"^^<{DBO}t> <http://g.org/1> .'])
def test_any_byte_anywhere_in_a_line_is_read_as_a_full_parser_reads_it(end):
    line = f"<{DBR}A> <urn:a:p> {end}\n".encode()
    odd = [b"", *(bytes([byte]) for byte in b'\0\t !"#%<>?@[\\]^_`{|}~.:/\x7f\xc3')]
    changed = [line[:at] + byte + line[at + 1 :] for at in range(len(line) - 1) for byte in odd]
    in_names = [line.replace(b"A>", b"A%c>" % byte) for byte in range(256) if byte not in b"\n\r"]
    assert_agrees_with_full_parser([line] * 2 * len(changed) + changed + in_names)


@pytest.mark.parametrize(
    "start",
    [DBR, "https://dbpedia.org/", "http://dbpedia.org/", "http://localhost:8080/", "file:///", "http://"],
)
def test_the_usual_namespace_of_a_block_lets_no_odd_iri_pass(start):
    names = ["a", "b", "c", "page/A", "resource/A", "a:b", "@@"]
    assert_agrees_with_full_parser(
        [f"<{start}{name}>\t<urn:a:p>\t<{start}{name}>\t.\n".encode() for name in names]
    )


def test_a_comment_may_hold_any_byte_and_ends_at_a_carriage_return():
    table, tally = parse_block(b'# caf\xe9\r\n# one\r<urn:a:s> <urn:a:p> "x"@en-GB .\n')
    assert (list(rows(table)), tally.bad) == ([("urn:a:s", "urn:a:p", "x", True, "en-gb")], 0)


def test_the_predicate_of_a_bad_line_is_not_listed(load, tmp_path):
    load("a.nt", MANY + b'<urn:a:s> <urn:a:bad> "\\x" .\n')
    assert TripleStore(tmp_path / "out").predicates() == [DBO + "starring"]


def test_letters_that_pass_as_normal_are_so_after_any_other():
    letters = [chr(code) for code in range(0x80, 0xD800)]
    passed = list(compress(letters, matching(pa.array(DBR + letter for letter in letters), NORMAL_IRI)))
    # Only a mark, or a Hangul vowel or final, joins what stands before it.
    joining = {
        unicodedata.normalize("NFD", letter)[-1]
        for letter in letters
        if len(unicodedata.normalize("NFD", letter)) > 1
    }
    assert {*"éяあ中한"} <= set(passed) and joining.isdisjoint(passed)
    assert normalise_iri(DBR + "".join(passed)) == DBR + "".join(passed)


def assert_agrees_with_full_parser(lines):
    expected, bad = Counter(), 0
    for line in lines:
        try:
            quads = list(ox.parse(line.decode(), ox.RdfFormat.N_QUADS))
        except SyntaxError, UnicodeDecodeError:
            bad += 1
            continue
        for subject, predicate, value, _ in quads:
            literal = isinstance(value, ox.Literal)
            end = (
                (value.value, True, value.language) if literal else (normalise_iri(value.value), False, None)
            )
            expected[normalise_iri(subject.value), normalise_iri(predicate.value), *end] += 1
    table, tally = parse_block(b"".join(lines))
    table.validate(full=True)
    assert (rows(table), tally.bad) == (expected, bad)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(
        dumps, "MIN_RANGE_BYTES", len(MANY[: MANY.index(b"<http://dbpedia.org/resource/Film_500>")])
    )
    monkeypatch.setattr(dumps, "BLOCKS_PER_PART", 2)
    monkeypatch.setattr(documents, "BLOCK_BYTES", 20_000)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_bad_lines_are_counted_and_sampled_with_their_numbers(load, small_pieces, pack):
    bad = [f'<{DBR}A{mark}B> <{DBO}p> "x" .\n'.encode() for mark in ('"', " ", "^", "\\n")]
    latin = f'<{DBR}A> <{DBO}p> "é" .\n'.encode("latin-1")
    found, tally = load("a.nt", pack(MANY + b"".join(bad) + latin + MANY[:50]))
    assert len(found) == found.total() == 3000
    assert tally.dropped == {"bad_syntax": 5, "not_utf8": 1}
    assert [line for line, _ in tally.examples["bad_syntax"]] == [3001, 3002, 3003, 3004, 3006]


def test_too_many_bad_lines_refuse_the_file_unless_allowed(load):
    with pytest.raises(InputError, match=r"a.nt, line 9: .*1 of 6 lines.*max_bad_share"):
        load("a.nt", CONTENT + b"oops\n")
    assert load("a.nt", CONTENT + b"oops\n", max_bad_share=0.2)[0] == Counter(EXPECTED)


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("missing", [3, 2000])
def test_a_cut_off_archive_is_an_error(load, name, missing):
    with pytest.raises(InputError, match="cut off or damaged"):
        load(name, PACKERS[name](MANY)[:-missing])


def test_a_flipped_bit_is_an_error(load):
    packed = bytearray(bz2.compress(MANY))
    packed[len(packed) // 2] ^= 1
    with pytest.raises(InputError, match="cut off or damaged"):
        load("a.nt.bz2", packed)


REFUSED = [
    ("a.ttl.bz2", b"<!DOCTYPE html>\n<html>Not found</html>", "is a web page"),
    ("a.nt", TEXT.encode("utf-16"), "UTF-16"),
    ("a.nt", CONTENT.replace(b"\n", b"\r"), "carriage return"),
    ("a.nt.gz", gzip.compress(gzip.compress(CONTENT)), "archive inside an archive"),
    ("a.ttl", b"@prefix a: <urn:a:> .\na:b a:c .\n", "not valid Turtle.*line 2"),
    ("a.ttl", b"@prefix a: <urn:a:> .\na:b a:c " + b"[ a:c " * 5000, "not valid Turtle"),
    ("a.jsonld", b'{"urn:p":' * 50_000 + b"1" + b"}" * 50_000, "not valid JSON-LD"),
    ("a.ttl", '@prefix a: <urn:a:> .\na:b a:c "Brontë" .\n'.encode("cp1252"), "line 2.*Invalid UTF-8"),
    ("a.rdf", b'<?xml version="1.0"?>\n<a>', "not valid RDF/XML"),
    ("a.jsonld", json.dumps({"@context": ["urn:context"]}).encode(), "not fetched"),
    ("a.nt", b"<" + b"a" * 2**24, "longer than 8 MB"),
    ("a.nt", b"a,b,c\n" * 20_000, "lines read are bad"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refusals_name_the_file_and_the_cause(load, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load(name, content)


def test_an_archive_that_expands_too_far_is_refused(load, monkeypatch):
    monkeypatch.setattr(archives, "EXPANSION_ALLOWANCE", 2**16)
    with pytest.raises(InputError, match="expands to over"):
        load("a.nt.bz2", bz2.compress(b"# nothing\n" * 50_000))


def test_bytes_do_not_depend_on_workers_or_file_order(tmp_path, small_pieces):
    files = {"a.nt": MANY, "b.nt.bz2": bz2.compress(MANY), "c.ttl": b"@prefix a: <urn:a:> .\n" + CONTENT}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    outputs = []
    for workers, names in ((1, list(files)), (3, reversed(files))):
        with dask.config.set(num_workers=workers):
            import_dumps(
                [tmp_path / name for name in names],
                tmp_path / str(workers),
                GraphSettings(),
            )
        outputs.append({part.name: part.read_bytes() for part in TripleStore(tmp_path / str(workers)).parts})
    assert outputs[0] == outputs[1]
    assert len(outputs[0]) > len(files)
