"""An RDF file as a stream of bytes, read in blocks of whole lines."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from dialoom.core.errors import InputError

HEAD_BYTES = 2**16
BLOCK_BYTES = 2**21
MAX_LINE_BYTES = 2**23

# Gives an archive's members with their names, or a file's content with None, as `dialoom.core.archives.unpack` does.
Unpack = Callable[[Path], Generator[tuple[str | None, BinaryIO]]]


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
            raise InputError(
                f"{self.name}: a line is longer than {MAX_LINE_BYTES >> 20} MB. Write one triple a line."
            )
        return rest if rest.endswith(b"\n") else rest + b"\n"


def documents(path: Path, unpack: Unpack) -> Generator[Document]:
    """Read each one before taking the next."""
    with closing(unpack(path)) as members:
        for name, stream in members:
            yield Document(f"{path}:{name}" if name else str(path), stream.read(HEAD_BYTES), stream)
