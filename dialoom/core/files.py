"""Finds users' files in folders and archives, and opens them as text."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from dialoom.core.archives import COMPRESSION_SUFFIXES, is_backup, is_clutter, uncompressed_name, unpack
from dialoom.core.errors import InputError

MAX_LINE_CHARS = 16_000_000
SAMPLE_BYTES = 200_000
# A few letters fit many encodings, so chardet's confidence in each is weighed by how usual it is for our languages.
WESTERN, RARE_WEIGHT = "cp1252", 0.5
WEIGHTS = {WESTERN: 1.5, "gb18030": 2} | dict.fromkeys(
    ("big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1253", "cp1254", "iso8859-2", "mac-roman"), 1
)
HEAD_START, MIN_LEAD = 0.005, 0.04  # of WESTERN, and of another over it
UNDECODED = "\ufdd0"  # a code point that Unicode keeps free for a program's own use
codecs.register_error("dialoom.mark", lambda error: (UNDECODED, getattr(error, "end")))  # noqa: B009
BLOCK_CHARS = 100_000
# Small files are read just once. That saves most for a member, which comes after an index or all the others.
HELD_FILE_BYTES, HELD_MEMBER_BYTES, HELD_BYTES = 2**16, 2**20, 2**28
_UNDECODED_NAME = re.compile("[\ud800-\udfff]")  # how Python keeps the bytes that it can't decode
_NOTE = re.compile(
    r"(readme|licen[cs]es?)(?![a-z]|.*\.([ct]sv|(nd)?jsonl?|parquet)$).*|notice(\.txt)?|.*\.(md|dvc)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or a member of a zip or tar archive. Reading it undoes any compression."""

    path: Path
    member: str | None = None
    held: bytes | None = field(default=None, compare=False, repr=False)
    known_encoding: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    @cached_property
    def name(self) -> str:
        """The name without folders or compression: `a.csv` for `data/a.csv.gz`."""
        return uncompressed_name(self.member.rpartition("/")[2] if self.member else self.path.name)

    @cached_property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def is_note(self) -> bool:
        """Whether this is a README, a licence or the like, which stands beside data and is none."""
        return _NOTE.fullmatch(self.name) is not None

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        if self.held is not None:
            yield io.BytesIO(self.held)
            return
        with closing(unpack(self.path, only=self.member)) as members:
            name, stream = next(members, (None, None))
            if stream is None or name != self.member:
                raise InputError(f"{self}: expected one file, not an archive. Unpack it first.")
            yield stream

    def encoding(self) -> str:
        if self.known_encoding:
            return self.known_encoding
        with self.open_bytes() as stream:
            sample = stream.read(SAMPLE_BYTES)
        if _is_mostly_utf8(sample):
            return "utf-8-sig"
        import chardet

        ranked = chardet.detect_all(_telling_part(sample), ignore_threshold=True, compat_names=False)
        if ranked[0]["encoding"] is None:
            raise InputError(f"{self}: this is not a text file. Save it as UTF-8 text, such as 'CSV UTF-8'.")
        scores = {
            name: found["confidence"] * WEIGHTS.get(name, RARE_WEIGHT) + HEAD_START * (name == WESTERN)
            for found in ranked
            if (name := found["encoding"])
        }
        best = max(scores, key=scores.__getitem__)
        if best != WESTERN and scores[best] < scores.get(WESTERN, 0) + MIN_LEAD:
            raise EncodingError(
                f"{self}: can't tell the encoding, which may be {best}. Save it as UTF-8.", best
            )
        return best.replace("ascii", "utf-8")

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """The text, with every line end read as a line feed, and UNDECODED for bytes that are no character."""
        encoding = self.encoding()
        with self.open_bytes() as stream:
            yield io.TextIOWrapper(stream, encoding, errors="dialoom.mark")

    def lines(self, keep_undecoded: bool = False) -> Iterator[str]:
        """Every line, blank ones too, without its line end. One that holds UNDECODED is an error, unless kept."""
        return chain.from_iterable(self._line_blocks(keep_undecoded))

    def _line_blocks(self, keep_undecoded: bool) -> Iterator[list[str]]:
        done = 0
        with self.open_text() as text:
            while block := text.read(BLOCK_CHARS):
                block += "" if block.endswith("\n") else text.readline(MAX_LINE_CHARS)
                if not keep_undecoded:
                    _require_decoded(self, block, done)
                lines = block.removesuffix("\n").split("\n")
                done += len(lines)
                if len(lines[-1]) > MAX_LINE_CHARS:
                    raise InputError(
                        f"{self}, line {done}: over {MAX_LINE_CHARS:,} characters. Put one record on a line."
                    )
                yield lines


class EncodingError(InputError):
    """A caller that lets the user name the encoding adds how."""

    def __init__(self, message: str, likeliest: str = "") -> None:
        super().__init__(message)
        self.likeliest = likeliest


def _is_mostly_utf8(sample: bytes) -> bool:
    """chardet rules UTF-8 out for one cut-off character, which would garble the whole file."""
    if sample.isascii():  # UTF-16 and ISO-2022 may be so too
        return b"\0" not in sample and b"\x1b" not in sample
    valid = sample.decode("utf-8", "ignore")
    faults = len(sample.decode("utf-8", "replace")) - len(valid)
    return len(valid) - len(valid.encode("ascii", "ignore")) >= max(1, faults)


def _telling_part(sample: bytes) -> bytes:
    """The words that are not ASCII, and their neighbours. Shown all, chardet goes by the English around them."""
    if b"\0" in sample or sample.isascii():  # UTF-16 and ISO-2022 have no such words
        return sample
    lines = (line for line in _without_cut_characters(sample).splitlines() if not line.isascii())
    words = re.findall(rb'[^\s,"]+', b" ".join(lines))
    near = (word for at, word in enumerate(words) if not b"".join(words[max(at - 1, 0) : at + 2]).isascii())
    return b" ".join(near) + b" "


def _without_cut_characters(sample: bytes) -> bytes:
    """chardet rules GBK out in the same way, so it isn't shown the few lines or strings that end in half a character.

    Big5, Korean and Japanese pair their bytes as GBK does.
    """
    pieces = re.split(rb'(?<=[\n"])', sample)
    foreign = {piece for piece in pieces if not piece.isascii()}
    cut = {piece for piece in foreign if "\ufffd" in piece.decode("gb18030", "replace")}
    if 2 * len(cut) > len(foreign):
        return sample
    return b"".join(piece for piece in pieces if piece not in cut)


def _require_decoded(file: InputFile, text: str, lines_before: int = 0) -> None:
    if UNDECODED in text:
        line = lines_before + text.count("\n", 0, text.index(UNDECODED)) + 1
        raise InputError(
            f"{file}, line {line}: not in the encoding of the lines before. Save the whole file as UTF-8."
        )


def list_files(paths: Iterable[Path]) -> list[InputFile]:
    """The files at or under `paths`, with archives opened, sorted by name. Hidden files and backups are skipped."""
    on_disk = dict.fromkeys(file for path in paths for file in walk(path))
    return sorted(_members(on_disk), key=lambda file: (file.name, str(file).replace(os.sep, "/")))


def read_text(path: Path) -> str:
    """The whole of a small text file, such as a configuration."""
    with InputFile(path).open_text() as stream:
        text = stream.read(MAX_LINE_CHARS + 1)
    if len(text) > MAX_LINE_CHARS:
        raise InputError(
            f"{path}: over {MAX_LINE_CHARS:,} characters. Check that this is the file you meant."
        )
    _require_decoded(InputFile(path), text)
    return text


def walk(path: Path) -> Iterator[Path]:
    """The file itself, or the files below the folder that are neither hidden nor backups, in no fixed order."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if _UNDECODED_NAME.search(path.name):
        raise InputError(f"{path}: the name is in another encoding than the system's. Rename it.")
    if not path.is_dir():
        if not is_backup(path.name):  # a shell's `chats*` names the backup too
            yield path
        return
    for child in path.iterdir():
        if not is_clutter(child.name):
            # `info` knows a plain file from the folder's listing, without asking the system again.
            is_plain = child.info.is_file() and not _UNDECODED_NAME.search(child.name)
            yield from [child] if is_plain else walk(child)


def _members(paths: Iterable[Path]) -> Iterator[InputFile]:
    room = HELD_BYTES
    for path in paths:
        for name, stream in unpack(path):
            if stream.seekable() and path.suffix.lower() in COMPRESSION_SUFFIXES:
                raise InputError(
                    f"{path}: not compressed, despite its name. Download it again, or take {path.suffix} off the name."
                )
            most = min(room, HELD_MEMBER_BYTES if name else HELD_FILE_BYTES)
            start = stream.read(most + 1)
            held = start if len(start) <= most else None
            room -= len(held or b"")
            yield InputFile(path, name, held)
