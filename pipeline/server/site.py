"""Finds the releases and models to serve, and notices when they are rebuilt."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from dialoom.core.errors import InputError
from pipeline.release.manifest import MANIFEST, read_manifest
from pipeline.server.errors import RefusalError
from pipeline.stages.table import INPUTS
from pipeline.workspace import layout
from pipeline.workspace.params import Params

type Part = Literal["knowledge", "profiles", "recommender", "responder", "profile"]

PLACES: dict[Part, Path] = {
    "knowledge": layout.KNOWLEDGE_RELEASE,
    "profiles": layout.PROFILES_RELEASE,
    "recommender": layout.RECOMMENDER,
    "responder": layout.RESPONDER,
    "profile": layout.PROFILE_BOT,
}
FROM_PAIRS = ("profiles", "profile")
MODEL_MARKS: dict[Part, tuple[str, ...]] = {
    "responder": ("responder.json",),
    "recommender": ("config.json", "catalogue.parquet"),
    "profile": ("config.json", "profile_spec.json"),
}


class Site:
    """A workspace, a copied release or model, or a folder of such copies."""

    def __init__(self, root: Path) -> None:
        self.root, self.is_workspace = root, (root / layout.DVC_YAML).is_file()
        self._inputs = Current(lambda params: Params(params).inputs)
        if self.is_workspace:
            self._places = {part: root / place for part, place in PLACES.items()}
            return
        nearest_last = [*sorted(root.glob("[!.]*/[!.]*/")), *sorted(root.glob("[!.]*/")), root]
        self._places = {part: folder for folder in nearest_last if (part := _part_in(folder))}
        if not self._places:
            raise InputError(
                f"{root}: no workspace, release or model is here. Name one, or make one with `dialoom init DIR`."
            )

    def folder(self, *parts: Part) -> Path:
        """Where the first of these parts that is built lies."""
        for part in parts:
            if part in self._places and self._places[part].is_dir():
                return self._places[part]
        raise RefusalError(404, self._why_missing(parts[0]), "model_not_found")

    def lack(self, *parts: Part) -> str | None:
        """Why none of these parts can be served, or None if one can."""
        try:
            self.folder(*parts)
        except RefusalError as missing:
            return str(missing)
        return None

    def input(self, name: str) -> Path:
        """Where the workspace keeps one of the stages' inputs. It may not exist yet."""
        return self.root / getattr(self._inputs.of(self.root / layout.PARAMS), name)

    def config_file(self, name: str) -> Path | None:
        """None stands for the built-in file. As in the commands, one that params.yaml names must exist."""
        if not self.is_workspace:
            copied = self.root / INPUTS[name].default
            return copied if copied.is_file() else None
        is_named = name in self._inputs.of(self.root / layout.PARAMS).model_fields_set
        return self.input(name) if is_named or self.input(name).is_file() else None

    def _why_missing(self, part: Part) -> str:
        what = f"{part} release" if PLACES[part].parent == layout.RELEASE else f"{part} model"
        if not self.is_workspace:
            return f"This folder has no {what}. Serve a workspace, or a folder that holds one."
        if PLACES[part].as_posix() in (self.root / layout.DVC_YAML).read_text("utf-8"):
            return f"The {what} is not built yet. Run `dvc repro`; it is then served without a restart."
        data = "pairs" if part in FROM_PAIRS else "dialogs"
        return f"This workspace has no {data}, and so no {what}. `dialoom init DIR --{data} PATH` makes one that has."


def _part_in(folder: Path) -> Part | None:
    with suppress(PermissionError):
        if (folder / MANIFEST).is_file() and b'"dialoom"' in (folder / MANIFEST).read_bytes():
            return "knowledge" if read_manifest(folder)[0].name == "knowledge" else "profiles"
    found = (part for part, marks in MODEL_MARKS.items() if all((folder / name).is_file() for name in marks))
    return next(found, None)


class Current[T]:
    """What `load` makes of some files and folders. It is made again when one of them has changed."""

    def __init__(self, load: Callable[..., T]) -> None:
        self._load, self._lock = load, Lock()
        self._kept: tuple[Hashable, T] | None = None

    def of(self, *paths: Path | None) -> T:
        with self._lock:
            stamp = tuple(path and (path, _stamp(path)) for path in paths)
            if self._kept is None or self._kept[0] != stamp:
                self._kept = None  # frees the old model before the new one loads
                self._kept = stamp, self._load(*paths)
            return self._kept[1]


def _stamp(path: Path) -> frozenset[Any]:
    found = [entry.stat() for entry in os.scandir(path)] if path.is_dir() else [path.stat()]
    return frozenset((status.st_ino, status.st_size, status.st_mtime_ns) for status in found)
