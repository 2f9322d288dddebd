"""Reads what a file holds, whatever it is packed in. Packing is told from the content, whatever the name.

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
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Self

from isal import igzip, isal_zlib

from dialoom.core.errors import InputError

# DBpedia's dumps expand about 20 times. Small files may expand further, by the allowance.
MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 2**26
SYSTEM_FILES = (".", "__MACOSX", "~$", "Thumbs.db", "desktop.ini")
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".bzip2", ".xz", ".zst")
OFFICE_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods", ".docx")  # zips, but one document to their users

# What editors, patch and unfinished downloads leave beside a file. It holds the text that the user took out.
_BACKUP_ENDINGS = "old|tmp|temp|save|autosave|rej|sw[a-p]|xlk|wbk|part|crdownload"
_BACKUP = re.compile(
    rf"~$|^#.*#$|\.({_BACKUP_ENDINGS}|orig)(\.?\d+)?$|\.(bak|backup|bkp|bck)(?![a-z])", re.IGNORECASE
)

Members = Generator[tuple[str | None, BinaryIO]]

_ZIP = b"PK\x03\x04", b"PK\x05\x06"
_TAR = b"ustar\0", b"ustar "
_BZIP2 = rb"BZh[1-9](1AY|\x17rE)"
# indexed_bzip2 raises RuntimeError and ValueError. gzip and bz2 raise OSError.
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
    zstd.ZstdError,
)


def unpack(path: Path, threads: int = 1, only: str | None = None) -> Members:
    """Each visible member of a zip or tar with its name, or else the file's content with None.

    Read each before taking the next. Only a file that is not packed at all can seek. `threads` speed up bzip2.
    """
    suffix, is_named_tar = (
        path.suffix.lower(),
        uncompressed_name(path.name).lower().endswith((".tar", ".tgz")),
    )
    with path.open("rb") as raw, _naming_damage(path), ExitStack() as stack:
        if suffix in COMPRESSION_SUFFIXES and not raw.peek():
            raise EOFError("the file is empty")
        if suffix == ".zip" or (raw.peek().startswith(_ZIP) and suffix not in OFFICE_SUFFIXES):
            yield from _zip_members(stack.enter_context(zipfile.ZipFile(raw)), path, only)
            return
        if threads > 1 and re.match(_BZIP2, raw.peek()):
            import indexed_bzip2

            stream = stack.enter_context(indexed_bzip2.open(str(path), parallelization=threads))
            guard = _Guard(path, lambda: stream.tell_compressed() // 8)
        else:
            stream, guard = _decompressed(raw), _Guard(path, raw.tell)
        content = raw if stream is raw else guard.watch(stream)
        head = content.peek()
        if is_named_tar or (head[257:263] in _TAR and b"\0" in head[:257]):
            yield from _tar_members(content, _Guard(path, guard.packed_bytes), only)
        else:
            yield None, content


def _zip_members(archive: zipfile.ZipFile, path: Path, only: str | None) -> Members:
    listed, size = archive.infolist(), path.stat().st_size
    if any(info.flag_bits & 1 for info in listed):
        raise InputError(f"{path}: the archive has a password. Unpack it first.")
    # zipfile unpacks the other methods without bound, before a guard can count.
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in listed):
        raise InputError(f"{path}: this zip is packed by another method than Deflate. Unpack it first.")
    require_proportion(archive, path)
    guard = _Guard(path, lambda: size)
    for name in sorted(archive.namelist()):
        if _is_wanted(name, only):
            yield guard.member(name, archive.open(name))


def require_proportion(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuses a zip, such as a workbook, that says itself that it would expand too far."""
    _Guard(path, lambda: path.stat().st_size).count(sum(info.file_size for info in archive.infolist()))


def _tar_members(content: BinaryIO, guard: _Guard, only: str | None) -> Members:
    with tarfile.open(
        fileobj=content, mode="r:" if content.seekable() else "r|", tarinfo=_Header, errors="backslashreplace"
    ) as archive:
        for member in archive:
            if member.isfile() and _is_wanted(member.name, only):
                yield guard.member(member.name, archive.extractfile(member))
    # tarfile stops at its own end mark, before the checksum of the compression around it.
    while rest := content.read(2**20):
        if rest.strip(b"\0"):
            raise tarfile.ReadError("data after the end mark")


class _Header(tarfile.TarInfo):
    """tarfile takes any bad header but the first for the archive's end, and would silently lose the rest."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(error) from None


def uncompressed_name(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(COMPRESSION_SUFFIXES) else name


def is_backup(name: str) -> bool:
    """Whether a file or folder is an editor's copy of another, such as `chats.csv~` or `chats.csv.bak.gz`."""
    return _BACKUP.search(uncompressed_name(name)) is not None


def is_clutter(name: str) -> bool:
    return (name.startswith(SYSTEM_FILES) and name != "..") or is_backup(name)


def _is_wanted(name: str, only: str | None) -> bool:
    if only is not None:
        return name == only
    return not any(map(is_clutter, PurePosixPath(name).parts)) and not name.endswith("/")


_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    _BZIP2: bz2.open,
    rb"\x1f\x8b": igzip.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstd.open,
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
    """Watches one file: its unpacked bytes stay in proportion to the packed bytes read, and its names differ."""

    path: Path
    packed_bytes: Callable[[], int]
    unpacked_bytes: int = 0
    names: set[str] = field(default_factory=set)

    def member(self, name: str, stream: Any) -> tuple[str, BinaryIO]:
        if name in self.names:
            raise InputError(f"{self.path}: holds {name} twice. Unpack it, and give the copy that you mean.")
        self.names.add(name)
        return name, self.watch(_decompressed(stream))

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
