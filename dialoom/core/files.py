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
MIN_CONFIDENCE = 0.01
UNDECODED = "\ufdd0"  # a code point that Unicode keeps free for a program's own use
codecs.register_error("dialoom.mark", lambda error: (UNDECODED, getattr(error, "end")))  # noqa: B009
BLOCK_CHARS = 100_000
# Small files are read just once. That saves most for a member, which comes after an index or all the others.
HELD_FILE_BYTES, HELD_MEMBER_BYTES, HELD_BYTES = 2**16, 2**20, 2**28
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

    @property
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

        found = chardet.detect(_without_cut_characters(sample), compat_names=False)
        if found["encoding"] is None:
            raise InputError(f"{self}: this is not a text file. Save it as UTF-8 text, such as 'CSV UTF-8'.")
        if found["confidence"] < MIN_CONFIDENCE:
            raise EncodingError(f"{self}: can't tell the encoding. Save it as UTF-8.")
        return found["encoding"].replace("ascii", "utf-8")  # an ASCII beginning says nothing about the rest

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


def _is_mostly_utf8(sample: bytes) -> bool:
    """chardet rules UTF-8 out for one cut-off character, which would garble the whole file."""
    valid = sample.decode("utf-8", "ignore")
    faults = len(sample.decode("utf-8", "replace")) - len(valid)
    return len(valid) - len(valid.encode("ascii", "ignore")) >= max(1, faults)


def _without_cut_characters(sample: bytes) -> bytes:
    """chardet rules GBK out in the same way, so it isn't shown the few lines or strings that end in half a character.

    Big5, Korean and Japanese pair their bytes as GBK does. UTF-16, told by its zero bytes, has no such lines.
    """
    pieces = re.split(rb'(?<=[\n"])', sample)
    foreign = {piece for piece in pieces if not piece.isascii()}
    cut = {piece for piece in foreign if "\ufffd" in piece.decode("gb18030", "replace")}
    if b"\0" in sample or 2 * len(cut) > len(foreign):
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
    if re.search("[\ud800-\udfff]", path.name):  # how Python keeps the bytes that it can't decode
        raise InputError(f"{path}: the name is in another encoding than the system's. Rename it.")
    if path.is_dir():
        for child in path.iterdir():
            if not is_clutter(child.name):
                yield from walk(child)
    elif not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    elif not is_backup(path.name):  # a shell's `chats*` names the backup too
        yield path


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
