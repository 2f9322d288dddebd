"""Installed as sitecustomize, this makes the `dialoom` command fail on Linux where it would fail on Windows."""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path


def held_files(folder):
    """The files at or below `folder` that this process has open or mapped. Windows can't move or delete them."""
    lines = Path("/proc/self/maps").read_text("utf-8").splitlines()
    held = {Path(line.split(maxsplit=5)[-1]) for line in lines}
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            held.add(descriptor.readlink())
    folder = Path(os.fsdecode(folder)).resolve()
    return sorted(file for file in held if file.is_relative_to(folder) and file.suffix != ".lock")


def refuse(event, arguments):
    if event == "os.fork":
        raise AssertionError("Windows can't fork.")
    if event in ("os.rename", "os.remove", "shutil.rmtree"):
        for path in arguments[: 2 if event == "os.rename" else 1]:
            assert not (held := held_files(path)), f"{event} of {path}, while {held[0]} is in use"


if __name__ == "sitecustomize" and any(word.endswith("bin/dialoom") for word in sys.orig_argv):
    sys.addaudithook(refuse)
    ours = r"(dialoom|pipeline|train|kg|corpus)\."
    warnings.filterwarnings("ignore", category=EncodingWarning)
    warnings.filterwarnings("error", category=EncodingWarning, module=ours)
