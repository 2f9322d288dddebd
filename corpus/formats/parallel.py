"""Posts in one file and their responses in another, line by line, and perhaps labels in a third."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from corpus.formats.conversation import NO_EXTRAS, Conversation, Extras
from dialoom.core.delimited import UNDECODED_CAUSE
from dialoom.core.errors import InputError
from dialoom.core.files import UNDECODED, InputFile
from dialoom.core.formats import Format
from dialoom.core.records import Records

_SIDES = {
    "post": "post posts src source sources question questions query queries ask input inputs enc from in q",
    "response": "resp response responses tgt trg target targets answer answers reply replies "
    "output outputs dec to out a",
    "keys": "keys",
}
_SIDE_OF_WORD = {word: side for side, words in _SIDES.items() for word in words.split()}
_ONLY_AS_SUFFIX = ("q", "a", "in", "out", "from", "to")
_NEVER_ALONE = (".post", ".resp", ".response", ".src", ".tgt", ".keys")
_LABELS = {"positive": True, "negative": False}
_KEY_NAMES = {"location": "city"}


@dataclass
class ParallelRecords(Records):
    """`file` has the posts. `partners` are the responses, and the keys if there are any."""

    partners: list[InputFile] = field(default_factory=list)

    unit = "line"

    def describe(self) -> str:
        return "with " + " and ".join(file.name for file in self.partners)

    def read(self) -> Iterator[tuple[int, Any]]:
        files = [self.file, *self.partners]
        for number, lines in enumerate(zip_longest(*(file.lines(keep_undecoded=True) for file in files)), 1):
            joined = "".join(filter(None, lines))
            if not joined.strip():
                continue
            if None in lines:
                longer = next(file for file, line in zip(files, lines, strict=True) if line and line.strip())
                raise InputError(
                    f"{files[lines.index(None)]}: ends at line {number - 1}, but {longer.name} goes on. "
                    "Parallel files need one line each for every pair."
                )
            if UNDECODED in joined:
                self.skip(number, UNDECODED_CAUSE)
            else:
                yield number, lines


def find_parallel(files: Iterable[InputFile]) -> list[list[InputFile]]:
    """The sets of files in one folder whose names differ only in the word for their side. Posts come first."""
    groups: dict[tuple[str, ...], dict[str, list[InputFile]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        pieces = re.split(r"([._ -])", file.name.lower().removesuffix(".txt"))
        sides = [at for at, word in enumerate(pieces) if word in _SIDE_OF_WORD]
        sides = [
            at for at in sides if pieces[at] not in _ONLY_AS_SUFFIX or pieces[at - 1 :] == [".", pieces[at]]
        ]
        if sides and (file.suffix in (".txt", "") or sides[-1] == len(pieces) - 1):
            side, pieces[sides[-1]] = _SIDE_OF_WORD[pieces[sides[-1]]], "*"
            groups[str(PurePosixPath(str(file)).parent), *pieces][side].append(file)
    found = []
    for group in groups.values():
        members = [file for side in _SIDES for file in group.get(side, ())]
        if "post" in group and "response" in group:
            if twins := next((files for files in group.values() if len(files) > 1), None):
                raise InputError(f"{twins[1]}: {twins[0]} has the same role. Keep one of the two.")
            found.append(members)
        elif members[0].suffix in _NEVER_ALONE:
            missing = ".resp" if "post" in group else ".post"
            raise InputError(
                f"{members[0]}: there is no {missing} file of the same name beside it. Give both files."
            )
    return found


def _read(records: Records) -> Iterator[Conversation]:
    assert isinstance(records, ParallelRecords)
    for place, lines in records.values():
        extras = _label(lines[2], f"{records.partners[1]}, line {place}") if len(lines) > 2 else NO_EXTRAS
        yield Conversation(place, lines[:2], extras=extras)


def _label(line: str, where: str) -> Extras:
    words = line.lower().split()
    if not words:
        return NO_EXTRAS
    if words[0] not in _LABELS or len(words) > 2 or words == ["positive"]:
        raise InputError(f"{where}: write 'positive KEY' or 'negative KEY', such as 'positive age'.")
    key = _KEY_NAMES.get(words[1], words[1]) if words[1:] else None
    return Extras(given_key=key, given_positive=_LABELS[words[0]])


PARALLEL = Format(
    "parallel",
    "two files, such as a.post and a.resp",
    lambda records: isinstance(records, ParallelRecords),
    _read,
)
