"""Opens a graph file, whatever it is packed in, as streams of bytes."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import dask
import indexed_bzip2
import pyarrow as pa

from kg.errors import GraphError

HEAD_BYTES = 2**16
BLOCK_BYTES = 2**21
MAX_LINE_BYTES = 2**23
# DBpedia's dumps expand about 20 times. Small files may expand further, up to the allowance.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 2**26

_BZIP2, _ZIP = b"BZh", b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    _BZIP2: bz2.open,
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
}
# indexed_bzip2 raises RuntimeError and ValueError. gzip, bz2 and zstd raise OSError.
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass
class Document:
    """One RDF file, unpacked. `head` has already been read from `stream`."""

    name: str
    head: bytes
    stream: BinaryIO

    def blocks(self, end: int | None = None) -> Iterator[bytes]:
        """Whole lines, a few megabytes at a time. With `end`, the lines that start before that byte."""
        start = self.head
        while True:
            size = BLOCK_BYTES if end is None else max(0, min(BLOCK_BYTES, end - self.stream.tell()))
            block, start = start + self.stream.read(size), b""
            if not block:
                return
            yield block if block.endswith(b"\n") else block + self.rest_of_line()

    def rest_of_line(self) -> bytes:
        rest = self.stream.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise GraphError(
                f"{self.name}: a line is longer than {MAX_LINE_BYTES >> 20} MB. Write one triple a line."
            )
        return rest if rest.endswith(b"\n") else rest + b"\n"


@dataclass
class _Package:
    """Watches everything that is unpacked from one file."""

    path: Path
    unpacked: int = 0

    @contextmanager
    def reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except GraphError:
            raise
        except _DAMAGE as error:
            cause = " ".join(str(error).split())
            raise GraphError(
                f"{self.path}: the archive is cut off or damaged ({cause}). Download or pack it again."
            ) from None

    def count(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * self.path.stat().st_size):
            raise GraphError(
                f"{self.path}: expands to more than {MAX_EXPANSION} times its size. "
                "If that is right, unpack it yourself."
            )


class _Watched(io.RawIOBase):
    def __init__(self, stream: Any, package: _Package) -> None:
        self.stream, self.package = stream, package

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self.package.reporting_damage():
            size = self.stream.readinto(buffer)
        self.package.count(size)
        return size


def is_packed(head: bytes) -> bool:
    return head.startswith((*_DECOMPRESSORS, _ZIP)) or _is_tar(head)


def documents(path: Path) -> Generator[Document, None, None]:
    """The file's content, or each visible member of a zip or tar. Read each one before taking the next."""
    package = _Package(path)
    with path.open("rb") as raw, package.reporting_damage():
        if raw.peek().startswith(_ZIP):
            with zipfile.ZipFile(raw) as archive:
                for name in filter(_is_visible, sorted(archive.namelist())):
                    yield _document(f"{path}:{name}", _decompressed(archive.open(name)), package)
        elif raw.peek().startswith(_BZIP2):
            threads = dask.config.get("num_workers", None) or 0
            with indexed_bzip2.open(str(path), parallelization=threads) as stream:
                yield from _file_or_tar(stream, package)
        else:
            yield from _file_or_tar(_decompressed(raw), package)


def _file_or_tar(stream: Any, package: _Package) -> Iterator[Document]:
    buffered = io.BufferedReader(_Watched(stream, package))
    if not _is_tar(buffered.peek()):
        yield Document(str(package.path), buffered.read(HEAD_BYTES), buffered)
        return
    with tarfile.open(fileobj=buffered, mode="r|") as archive:
        for member in archive:
            if member.isfile() and _is_visible(member.name):
                content = _decompressed(archive.extractfile(member))
                yield _document(f"{package.path}:{member.name}", content, package)
    # tarfile stops at its own end mark, before the checksum of the compression around it.
    while buffered.read(BLOCK_BYTES):
        pass


def _document(name: str, stream: Any, package: _Package) -> Document:
    buffered = io.BufferedReader(_Watched(stream, package))
    return Document(name, buffered.read(HEAD_BYTES), buffered)


def _decompressed(raw: Any) -> Any:
    start = raw.peek(8)
    return next((opener(raw) for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), raw)


def _is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def _is_visible(member: str) -> bool:
    hidden = any(part.startswith(".") and part != ".." for part in PurePosixPath(member).parts)
    return not hidden and not member.endswith("/")
