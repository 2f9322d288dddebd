"""Stands for a stage's code in DVC, which cannot see into an installed package.

A fingerprint covers the modules that the stage imports, the data files that they name, and the versions of the
libraries that they import. Modules are read as text, never run, so this is quick.
"""

import hashlib
import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from dialoom.core.packages import PACKAGES, ROOT

IMPORT = re.compile(r"^[ \t]*(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)
FILE_NAME = re.compile(r"""(?<![\w-])[\w-]+\.[\w.]+(?=["'])""")
DISTRIBUTIONS = {"ruamel": "ruamel.yaml", "sklearn": "scikit-learn"}


def stage_fingerprint(stage: str) -> str:
    files, libraries = stage_code(stage)
    lines = [f"{file.relative_to(ROOT).as_posix()} {_digest(file)}" for file in files]
    lines += [f"{name}=={version}" for name, version in library_versions(libraries).items()]
    return "\n".join(sorted(lines)) + "\n"


def stage_code(stage: str) -> tuple[set[Path], set[str]]:
    """The project's files that a stage uses, and the top-level names of the other packages that they import."""
    files: set[Path] = set()
    libraries: set[str] = set()
    waiting = ["pipeline.stages." + stage.replace("-", "_")]
    while waiting:
        module = waiting.pop()
        package = module.partition(".")[0]
        if package not in PACKAGES:
            libraries.add(package)
        elif (file := _module_file(module)) and file not in files:
            imports, data_files = _references(file)
            files |= {file, *data_files}
            waiting += imports
    return files, libraries - sys.stdlib_module_names


def library_versions(libraries: set[str]) -> dict[str, str]:
    return dict(sorted(found for library in libraries if (found := _installed(library))))


@cache
def _installed(library: str) -> tuple[str, str] | None:
    name = DISTRIBUTIONS.get(library, library)
    # `metadata.version` parses the whole description, which would be most of the time of an idle `dvc repro`.
    for distribution in metadata.distributions(name=name):
        found = re.search(r"^Version: (\S+)", distribution.read_text("METADATA") or "", re.MULTILINE)
        return (name, found[1]) if found else None
    return None


@cache
def _module_file(module: str) -> Path | None:
    path = ROOT.joinpath(*module.split("."))
    return next((file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()), None)


@cache
def _references(file: Path) -> tuple[list[str], list[Path]]:
    source = file.read_text("utf-8")
    imports = []
    for plain, origin, names in IMPORT.findall(source):
        imports += [plain] if plain else [origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))]
    return imports, _data_files_of(file, source)


def _data_files_of(module: Path, source: str) -> list[Path]:
    """The data files that a module names, that are named after it, or that lie in a folder that it names."""
    named = set(FILE_NAME.findall(source))
    candidates = _data_files(module.relative_to(ROOT).parts[0])
    used = [
        path
        for path in candidates
        if path.name in named
        or (path.parent == module.parent and path.name.startswith(module.stem))
        or (path.parent.parent == module.parent and f'"{path.parent.name}"' in source)
    ]
    # A template may include others, so one file stands for its whole kind.
    kinds = {(path.parent, path.suffix) for path in used}
    return [path for path in candidates if (path.parent, path.suffix) in kinds]


@cache
def _data_files(package: str) -> list[Path]:
    sample = ROOT / "pipeline" / "sample"
    found = (ROOT / package).rglob("*.*")
    return [path for path in found if path.suffix not in (".py", ".pyc") and sample not in path.parents]


@cache
def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
