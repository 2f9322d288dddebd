"""Reads what a file holds, whatever it is packed in. The content says how it is packed, not the name.

Nothing is ever unpacked to disk, so an archive's member names can't place a file anywhere.
"""

import bz2
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from corpus.errors import InputError

# DBpedia's dumps expand about 20 times. Small files may expand further, by the allowance.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 2**26
SYSTEM_FILES = (".", "__MACOSX", "~$", "Thumbs.db", "desktop.ini")
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".bzip2", ".xz", ".zst")
OFFICE_SUFFIXES = (".xlsx", ".ods", ".docx")  # zips, but one document to their users

Members = Generator[tuple[str | None, BinaryIO], None, None]

_ZIP = b"PK\x03\x04", b"PK\x05\x06"
_BZIP2 = rb"BZh[1-9](1AY|\x17rE)"
# indexed_bzip2 raises RuntimeError and ValueError. gzip, bz2 and zstd raise OSError.
_DAMAGE: tuple[Any, ...] = (  # Any: the stubs of isal declare its error as an instance
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    isal_zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


def unpack(path: Path, threads: int = 1, only: str | None = None) -> Members:
    """Each visible member of a zip or tar with its name, or else the file's content with None.

    Read each before taking the next. Only a file that is not packed at all can seek. `threads` speed up bzip2.
    """
    with path.open("rb") as raw, _naming_damage(path), ExitStack() as stack:
        if raw.peek().startswith(_ZIP) and path.suffix.lower() not in OFFICE_SUFFIXES:
            yield from _zip_members(stack.enter_context(zipfile.ZipFile(raw)), path, only)
            return
        if threads > 1 and re.match(_BZIP2, raw.peek()):
            import indexed_bzip2

            stream = stack.enter_context(indexed_bzip2.open(str(path), parallelization=threads))
            raw.seek(0, io.SEEK_END)  # the threads read ahead, so the whole file counts as read
        else:
            stream = _decompressed(raw)
        content = raw if stream is raw else _Guard(path, raw.tell).watch(stream)
        head = content.peek()
        if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
            yield from _tar_members(content, _Guard(path, raw.tell), only)
        else:
            yield None, content


def _zip_members(archive: zipfile.ZipFile, path: Path, only: str | None) -> Members:
    if any(info.flag_bits & 1 for info in archive.infolist()):
        raise InputError(f"{path}: the archive has a password. Unpack it first.")
    size = path.stat().st_size
    _Guard(path, lambda: size).count(sum(info.file_size for info in archive.infolist()))
    guard = _Guard(path, lambda: size)
    for name in sorted(archive.namelist()):
        if _is_wanted(name, only):
            yield name, guard.watch(_decompressed(archive.open(name)))


def _tar_members(content: BinaryIO, guard: "_Guard", only: str | None) -> Members:
    with tarfile.open(fileobj=content, mode="r:" if content.seekable() else "r|") as archive:
        for member in archive:
            if member.isfile() and _is_wanted(member.name, only):
                yield member.name, guard.watch(_decompressed(archive.extractfile(member)))
    # tarfile stops at its own end mark, before the checksum of the compression around it.
    while content.read(2**20):
        pass


def _is_wanted(name: str, only: str | None) -> bool:
    if only is not None:
        return name == only
    hidden = any(part.startswith(SYSTEM_FILES) and part != ".." for part in PurePosixPath(name).parts)
    return not hidden and not name.endswith("/")


def _open_zstd(raw: Any) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(raw, "zstd")


_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    _BZIP2: bz2.open,
    rb"\x1f\x8b": igzip.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstd,
}


def _decompressed(raw: Any) -> Any:
    start = raw.peek(8)
    return next((opener(raw) for magic, opener in _DECOMPRESSORS.items() if re.match(magic, start)), raw)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, InputError) or getattr(error, "errno", None):  # the latter is the system's fault
            raise
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: cut off or damaged ({cause}). Download or pack it again.") from None


@dataclass
class _Guard:
    """Keeps the bytes unpacked from one file in proportion to the packed bytes read."""

    path: Path
    packed_bytes: Callable[[], int]
    unpacked_bytes: int = 0

    def watch(self, stream: Any) -> io.BufferedReader:
        return io.BufferedReader(_Watched(stream, self))

    def count(self, size: int) -> None:
        self.unpacked_bytes += size
        if self.unpacked_bytes > EXPANSION_ALLOWANCE + MAX_EXPANSION * self.packed_bytes():
            raise InputError(
                f"{self.path}: expands to over {MAX_EXPANSION} times its size. If you trust it, unpack it first."
            )


class _Watched(io.RawIOBase):
    def __init__(self, stream: Any, guard: _Guard) -> None:
        self.stream, self.guard = stream, guard

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _naming_damage(self.guard.path):
            size = self.stream.readinto(buffer)
        self.guard.count(size)
        return size
