"""Opens users' files: folders, archives, compression and text encodings.

Nothing is ever unpacked to disk, so an archive's member names can't place a file anywhere.
"""

import bz2
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
from isal import igzip, isal_zlib

from corpus.errors import InputError

MAX_LINE_CHARS = 16_000_000
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 100_000_000
SAMPLE_BYTES = 200_000
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": igzip.open,
    ".tgz": igzip.open,
    ".bz2": bz2.open,
    ".bzip2": bz2.open,
    ".xz": lzma.open,
}
DAMAGE: tuple[Any, ...] = (  # Any: the stubs of isal declare its error as an instance
    NotImplementedError,
    EOFError,
    OSError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
SYSTEM_FILES = (".", "__MACOSX", "~$", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or a member of a zip or tar archive. Reading it undoes any compression."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        """The name without folders or compression: `a.csv` for `data/a.csv.gz`."""
        name = PurePosixPath(self.member or self.path.name)
        return name.stem if name.suffix.lower() in DECOMPRESSORS else name.name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as packed, ExitStack() as stack, _naming_damage(self):
            stream = _decompressed(packed, self.path.name)
            if self.member:
                if self.path.suffix.lower() == ".zip":
                    stream = stack.enter_context(zipfile.ZipFile(packed)).open(self.member)
                else:
                    tar = stack.enter_context(tarfile.open(fileobj=stream, mode="r:"))
                    stream = tar.extractfile(next(m for m in tar if m.name == self.member)) or io.BytesIO()
                stream = _decompressed(stream, self.member)
            yield packed if stream is packed else io.BufferedReader(_ExpansionGuard(stream, packed, self))

    def encoding(self) -> str:
        with self.open_bytes() as stream:
            sample = stream.read(SAMPLE_BYTES)
        found = chardet.detect(
            sample, include_encodings=ENCODINGS, no_match_encoding="utf-8", compat_names=False
        )["encoding"]
        if found is None:
            raise InputError(f"{self}: this is not a text file. Save it as UTF-8 text, such as 'CSV UTF-8'.")
        return "utf-8" if found == "ascii" else found  # an ASCII beginning says nothing about the rest

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """The decoded text, without a byte order mark, and with every line end read as a line feed."""
        encoding = self.encoding()
        try:
            with self.open_bytes() as stream:
                yield io.TextIOWrapper(stream, encoding)
        except UnicodeError:
            raise InputError(
                f"{self}, line {self._first_undecodable_line(encoding)}: the file begins as {encoding} "
                "but this line is not. Save the whole file as UTF-8."
            ) from None

    def lines(self) -> Iterator[str]:
        """Every line, blank ones too, without its line end."""
        for block in self.line_blocks():
            yield from block

    def line_blocks(self, chars: int = 100_000) -> Iterator[list[str]]:
        """The lines, in lists of about `chars` characters."""
        done = 0
        with self.open_text() as text:
            while block := text.read(chars):
                rest = "" if block.endswith("\n") else text.readline(MAX_LINE_CHARS)
                lines = (block + rest).removesuffix("\n").split("\n")
                done += len(lines)
                if len(lines[-1]) > MAX_LINE_CHARS:
                    raise InputError(
                        f"{self}, line {done}: over {MAX_LINE_CHARS:,} characters. Put one record on a line."
                    )
                yield lines

    def _first_undecodable_line(self, encoding: str) -> int:
        number = 1
        with self.open_bytes() as stream:
            text = io.TextIOWrapper(stream, encoding, errors="replace")
            while (block := text.read(SAMPLE_BYTES)) and "\ufffd" not in block:
                number += block.count("\n")
        return number + block.partition("\ufffd")[0].count("\n")


def list_files(paths: Iterable[Path]) -> list[InputFile]:
    """The files at or under `paths`, with archives opened, sorted by name. Hidden files are skipped."""
    on_disk = dict.fromkeys(file for path in paths for file in walk(path))
    files = [file for path in on_disk for file in _members(path)]
    return sorted(files, key=lambda file: (file.name, str(file)))


def read_text(path: Path) -> str:
    """The whole of a small text file, such as a configuration."""
    with InputFile(path).open_text() as stream:
        text = stream.read(MAX_LINE_CHARS + 1)
    if len(text) > MAX_LINE_CHARS:
        raise InputError(
            f"{path}: over {MAX_LINE_CHARS:,} characters. Check that this is the file you meant."
        )
    return text


def walk(path: Path) -> Iterator[Path]:
    """The file itself, or the files below the folder that are not hidden, in no fixed order."""
    if path.is_dir():
        for child in path.iterdir():
            if not child.name.startswith(SYSTEM_FILES):
                yield from walk(child)
    elif path.exists():
        yield path
    else:
        raise InputError(f"{path}: no such file or folder. Check the path.")


def _members(path: Path) -> list[InputFile]:
    file = InputFile(path)
    if path.suffix.lower() == ".zip":
        with _naming_damage(file), zipfile.ZipFile(path) as archive:
            if any(info.flag_bits & 1 for info in archive.infolist()):
                raise InputError(f"{path}: the archive has a password. Unpack it first.")
            names = [info.filename for info in archive.infolist() if not info.is_dir()]
    elif file.suffix == ".tar" or path.suffix.lower() == ".tgz":
        with file.open_bytes() as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            names = [info.name for info in tar if info.isfile()]
    else:
        return [file]
    return [
        InputFile(path, name)
        for name in names
        if not any(part.startswith(SYSTEM_FILES) and part != ".." for part in PurePosixPath(name).parts)
    ]


def _decompressed(stream: IO[bytes], name: str) -> IO[bytes]:
    decompress = DECOMPRESSORS.get(PurePosixPath(name).suffix.lower())
    return decompress(stream) if decompress else stream


@contextmanager
def _naming_damage(file: InputFile) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        if getattr(error, "errno", None):  # the system's fault, such as a full disk, not the file's
            raise
        raise InputError(f"{file}: cut off or damaged ({error}). Download or pack it again.") from None


class _ExpansionGuard(io.RawIOBase):
    """Passes unpacked bytes on, while they stay in proportion to the packed bytes read."""

    def __init__(self, unpacked: IO[bytes], packed: IO[bytes], file: InputFile) -> None:
        self.unpacked, self.packed, self.file = unpacked, packed, file
        self.start = packed.tell() if file.path.suffix.lower() == ".zip" else 0
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.unpacked.read(len(buffer))
        self.size += len(data)
        if self.size > FREE_EXPANSION_BYTES + MAX_EXPANSION * (self.packed.tell() - self.start):
            raise InputError(
                f"{self.file}: expands to over {MAX_EXPANSION} times its size. If you trust it, unpack it first."
            )
        buffer[: len(data)] = data
        return len(data)
