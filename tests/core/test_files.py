import bz2
import gzip
import io
import lzma
import os
import shutil
import tarfile
import warnings
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from dialoom.core import archives, files
from dialoom.core.errors import InputError
from dialoom.core.files import InputFile, list_files, read_text

TEXT = "你住在哪里\t我住在泉州\n你多大了\t十九岁\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_alike(tmp_path, encoding, line_end):
    path = tmp_path / "我的 file.txt"
    path.write_bytes((TEXT * 5).replace("\n", line_end).encode(encoding))
    assert read_text(path) == TEXT * 5


def test_a_long_ascii_beginning_does_not_garble_what_follows(tmp_path):
    (tmp_path / "a.csv").write_text("1,Heat\n" * 50_000 + "2,Amélie\n", "utf-8")
    assert list(InputFile(tmp_path / "a.csv").lines())[-1] == "2,Amélie"


FILMS = "id,title\n" + "1,A plain title\n" * 200


@pytest.mark.parametrize(
    "titles",
    [
        "Léon",
        "I’m not there",
        "“the café’s…”",
        "Größe",
        "Coração",
        "L’été",
        "WALL·E\n3,8½\n4,Die Jägerin\n5,¡Átame!\n6,Amélie\n7,Café",
    ],
)
def test_western_windows_text_is_read(tmp_path, titles):
    (tmp_path / "a.csv").write_text(f"{FILMS}2,{titles}\n", "cp1252")
    assert read_text(tmp_path / "a.csv") == f"{FILMS}2,{titles}\n"


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Сталкер", "cp1251"), ("Człowiek z żelaza", "cp1250"), ("Κυνόδοντας", "cp1253"), ("霸王别姬", "gbk")],
)
def test_one_foreign_title_among_english_ones_is_read(tmp_path, title, encoding):
    (tmp_path / "a.csv").write_text(f"{FILMS}2,{title}\n", encoding)
    assert read_text(tmp_path / "a.csv") == f"{FILMS}2,{title}\n"


def test_letters_that_fit_two_encodings_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text(f"{FILMS}2,¡Átame!\n", "cp1252")
    with pytest.raises(InputError, match="can't tell the encoding"):
        read_text(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Какой фильм посмотрим сегодня вечером", "cp866"),
        ("คืนนี้เราจะดูหนังเรื่องอะไรกันดี", "cp874"),
        ("你住在哪裡，我今天也不在台北", "big5"),
        ("오늘 저녁에 무슨 영화를 볼까요", "cp949"),
        ("今夜はどんな映画を見ましょうか", "shift_jis"),
        ("Какой фильм посмотрим сегодня вечером", "cp1251"),
    ],
)
def test_legacy_encodings_are_read(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_text(f"id,text\n1,{text}\n", encoding)
    assert read_text(tmp_path / "a.csv") == f"id,text\n1,{text}\n"


def test_a_cut_off_character_leaves_the_other_lines_as_they_are(tmp_path):
    (tmp_path / "a.txt").write_bytes(TEXT.encode() + "好".encode()[:2] + b"\n" + TEXT.encode())
    lines = list(InputFile(tmp_path / "a.txt").lines(keep_undecoded=True))
    assert lines == [*TEXT.splitlines(), files.UNDECODED, *TEXT.splitlines()]


def test_a_file_name_in_gbk_is_refused(tmp_path):
    (tmp_path / os.fsdecode("聊天.tsv".encode("gbk"))).write_text(TEXT, "utf-8")
    with pytest.raises(InputError, match="Rename it"):
        list_files([tmp_path])


def test_a_line_in_another_encoding_is_named(tmp_path):
    (tmp_path / "a.txt").write_bytes((TEXT * 10_000).encode() + TEXT.encode("gb18030"))
    with pytest.raises(InputError, match=r"line 20001: .*UTF-8"):
        read_text(tmp_path / "a.txt")


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files_are_read_unless_cut_off(tmp_path, suffix, module):
    path = tmp_path / f"a.tsv{suffix}"
    path.write_bytes(module.compress(TEXT.encode()))
    assert (InputFile(path).suffix, read_text(path)) == (".tsv", TEXT)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="cut off or damaged"):
        read_text(path)


@pytest.mark.parametrize("name", ["a.tsv", "a.tsv.gz", "a.tsv.zst"])
@pytest.mark.parametrize("pack", [gzip.compress, lambda data: pa.compress(data, "zstd", asbytes=True)])
def test_the_content_says_how_a_file_is_packed(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(TEXT.encode()))
    assert [(file.suffix, list(file.lines())) for file in list_files([tmp_path])] == [
        (".tsv", TEXT.splitlines())
    ]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_of_many_small_files_is_opened_once(tmp_path, kind):
    (tmp_path / "many").mkdir()
    for number in range(10, 40):
        (tmp_path / f"many/{number}.txt").write_text(f"line {number}")
    archive = Path(shutil.make_archive(tmp_path / "many", kind, tmp_path / "many"))
    with pytest.raises(InputError, match="not an archive"):
        read_text(archive)
    found = list_files([archive])
    archive.unlink()
    assert [list(file.lines()) for file in found] == [[f"line {number}"] for number in range(10, 40)]


def test_a_zip_whose_members_together_expand_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "EXPANSION_ALLOWANCE", 3_000_000)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(9):
            archive.writestr(f"{number}.txt", b"\n" * 2_000_000)
    with pytest.raises(InputError, match="expands to over"):
        list_files([tmp_path / "bomb.zip"])


@pytest.mark.parametrize("held_bytes", [0, 1000])
def test_archives_are_read_in_place(tmp_path, monkeypatch, held_bytes):
    monkeypatch.setattr(files, "HELD_MEMBER_BYTES", held_bytes)
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / ".gitkeep").touch()
    with zipfile.ZipFile(folder / "one.zip", "w") as archive:
        archive.writestr("../b.txt", TEXT)
        archive.writestr("__MACOSX/._b.txt", "junk")
        archive.writestr("inner/c.txt.gz", gzip.compress(TEXT.encode()))
    with tarfile.open(folder / "two.tar.gz", "w:gz") as tar:
        info = tarfile.TarInfo("./a.txt")
        info.size = len(TEXT.encode())
        tar.addfile(info, io.BytesIO(TEXT.encode()))
    found = {file.name: list(file.lines()) for file in list_files([folder])}
    assert found == dict.fromkeys(["a.txt", "b.txt", "c.txt"], TEXT.splitlines())
    assert list(tmp_path.iterdir()) == [folder]


def test_endless_lines_and_archives_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARS", 200_000)
    monkeypatch.setattr(archives, "EXPANSION_ALLOWANCE", 1_000_000)
    (tmp_path / "long.txt").write_text("ok\n" + "x" * 400_000)
    with pytest.raises(InputError, match="line 2: over 200,000 characters"):
        list(InputFile(tmp_path / "long.txt").lines())
    (tmp_path / "bomb.txt.gz").write_bytes(gzip.compress(b"x" * 99 + b"\n" * 5_000_000))
    with pytest.raises(InputError, match="expands to over 500 times"):
        list(InputFile(tmp_path / "bomb.txt.gz").lines())


def test_missing_and_binary_files_are_named(tmp_path):
    with pytest.raises(InputError, match="nowhere: no such file"):
        list_files([tmp_path / "nowhere"])
    (tmp_path / "a.csv").write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match="not a text file"):
        read_text(tmp_path / "a.csv")


def tar_of(*names):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name in names:
            info = tarfile.TarInfo(name)
            info.size = 512
            tar.addfile(info, io.BytesIO(b"x" * 512))
    return buffer.getvalue()


def zip_of(*names, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name in names:
            archive.writestr(name, TEXT)
    return buffer.getvalue()


TAR, PAGE = tar_of("a", "b", "c"), b"<html>Not found</html>"
REFUSED = {
    "cut in a header.tar": (TAR[:1200], "cut off or damaged"),
    "cut between members.tar": (TAR[:1024], "cut off or damaged"),
    "cut and packed.tgz": (gzip.compress(TAR[:1024]), "cut off or damaged"),
    "bad header.tar": (TAR[:1024] + b"?" + TAR[1025:], "cut off or damaged"),
    "two joined.tar": (TAR + TAR, "data after the end mark"),
    "page.zip": (PAGE, "cut off or damaged"),
    "page.tar.gz": (PAGE, "cut off or damaged"),
    "page.tsv.gz": (PAGE, "not compressed, despite its name"),
    "empty.tsv.bz2": (b"", "the file is empty"),
    "twice.tar": (tar_of("a", "a"), "holds a twice"),
    "twice.zip": (zip_of("a", "a"), "holds a twice"),
    "bzip2.zip": (zip_of("a", method=zipfile.ZIP_BZIP2), "another method than Deflate"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_archive_that_would_lose_data_is_refused(tmp_path, name):
    content, message = REFUSED[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        list_files([tmp_path])


def test_a_checksum_beside_an_archive_is_no_archive(tmp_path):
    (tmp_path / "a.tar.md5").write_text("0123 a.tar")
    assert read_text(tmp_path / "a.tar.md5") == "0123 a.tar"


def test_the_memory_for_small_members_is_shared_by_all_archives(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "HELD_BYTES", 4 * 512)
    for name in ("one.tar", "two.tar"):
        (tmp_path / name).write_bytes(TAR)
    found = list_files([tmp_path])
    assert sum(file.held is not None for file in found) == 4
    assert [list(file.lines()) for file in found] == [["x" * 512]] * 6


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_bomb_is_refused_near_its_start(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(archives, "EXPANSION_ALLOWANCE", 1_000_000)
    (tmp_path / "bomb.bz2").write_bytes(bz2.compress(b"\n" * 1_000_000) * 5_000)
    read = 0
    with pytest.raises(InputError, match="expands to over"):
        for _, stream in archives.unpack(tmp_path / "bomb.bz2", threads):
            while block := stream.read(2**20):
                read += len(block)
    assert read < 100_000_000  # of 5 GB; the decompressor takes 128 kB at a time


def test_backups_are_passed_over_in_folders_in_archives_and_by_name(tmp_path):
    backups = [
        "a.csv~",
        "#a.csv#",
        "a.csv.BAK",
        "a.bak.csv",
        "a.csv.orig",
        "a.csv.swp",
        "a.csv.~2~",
        "a.csv.bak.gz",
    ]
    kept = ["a.csv", "bakery.csv", "old.csv", "x.bakery.csv"]
    for name in backups + kept:
        (tmp_path / name).write_text(TEXT, "utf-8")
    assert [file.name for file in list_files([tmp_path])] == kept
    assert [file.name for file in list_files(tmp_path.iterdir())] == kept
    (tmp_path / "all.zip").write_bytes(zip_of(*backups, "data.bak/a.csv", *kept))
    assert [file.name for file in list_files([tmp_path / "all.zip"])] == kept


def test_a_cut_off_character_does_not_garble_the_only_accent(tmp_path):
    (tmp_path / "a.txt").write_bytes("Amélie\nHeat…".encode()[:-1] + b"\nUp\n")
    assert next(InputFile(tmp_path / "a.txt").lines(keep_undecoded=True)) == "Amélie"


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT, "gbk"),
        ("你住在哪裡\n我今天也不在台北\n", "big5"),
        ("오늘 저녁에 무슨\n영화를 볼까요\n", "cp949"),
    ],
)
def test_half_a_character_of_two_bytes_costs_only_its_line(tmp_path, text, encoding, repeats):
    whole = (text * repeats).encode(encoding)
    (tmp_path / "a.txt").write_bytes(whole[:3] + b"\n" + whole)
    lines = list(InputFile(tmp_path / "a.txt").lines(keep_undecoded=True))
    assert lines == [text[0] + files.UNDECODED, *(text * repeats).splitlines()]
