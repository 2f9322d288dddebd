"""Says what `dvc repro` will run because of the saved decisions.

It reads dvc.yaml and dvc.lock. `dvc status` would take DVC's lock, and so stop a `dvc repro` that starts meanwhile.
"""

import hashlib
import json
from collections.abc import Container
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from dialoom.core.yaml_files import read_yaml
from pipeline.server.site import Current, Site
from pipeline.workspace import layout

DATA_INPUTS = ("overrides", "corrections", "labels")
VERDICT_INPUTS = ("judged_links", "judged_triples")
IGNORED = (".*.lock", ".*.draft", ".DS_Store")  # as a workspace's .dvcignore has them


class Reruns:
    def __init__(self, site: Site) -> None:
        self.site = site
        self._stages, self._locked = Current(_read_stages), Current(_read_stages)

    def stages(self) -> dict[str, Any]:
        return self._stages.of(self.site.root / layout.DVC_YAML) if self.site.is_workspace else {}

    def readers(self, name: str) -> list[str]:
        """The stages that DVC runs when this input changes."""
        return [
            stage for stage, entry in self.stages().items() if f"${{inputs.{name}}}" in entry.get("deps", ())
        ]

    def pending(self) -> dict[str, list[str]]:
        """The files that differ from those of the last run, and the stages that follow, in running order."""
        changed = {name for name in (*DATA_INPUTS, *VERDICT_INPUTS) if self._has_changed(name)}
        stages = self._following([name for name in DATA_INPUTS if name in changed], data_changes=True)
        stages |= self._following([name for name in VERDICT_INPUTS if name in changed], data_changes=False)
        return {
            "files": sorted(self.shown(self.site.input(name)) for name in changed),
            "stages": [stage for stage in self.stages() if stage in stages],
        }

    def shown(self, path: Path) -> str:
        return (path.relative_to(self.site.root) if path.is_relative_to(self.site.root) else path).as_posix()

    def _has_changed(self, name: str) -> bool:
        readers, lock = self.readers(name), self.site.root / layout.DVC_LOCK
        if not readers or not (path := self.site.input(name)).exists():
            return False
        locked = self._locked.of(lock) if lock.exists() else {}
        seen = {dep["path"]: dep.get("md5") for dep in locked.get(readers[-1], {}).get("deps", ())}
        return seen.get(self.shown(path)) != _dvc_hash(path)

    def _following(self, inputs: list[str], data_changes: bool) -> set[str]:
        """Verdicts change a release's card but not its checksums, on which the models depend."""
        found = {stage for name in inputs for stage in self.readers(name)}
        written: set[PurePosixPath] = set()
        for stage, entry in self.stages().items():
            deps = [PurePosixPath(dep) for dep in entry.get("deps", ())]
            if any(_is_within(dep, written) for dep in deps if data_changes or dep.name != layout.CHECKSUMS):
                found.add(stage)
            if stage in found:
                outs = (next(iter(out)) if isinstance(out, dict) else out for out in entry.get("outs", ()))
                written.update(map(PurePosixPath, outs))
        return found


def _read_stages(path: Path) -> dict[str, Any]:
    return (read_yaml(path) or {}).get("stages", {})


def _is_within(path: PurePosixPath, folders: Container[PurePosixPath]) -> bool:
    return any(place in folders for place in (path, *path.parents))


def _dvc_hash(path: Path) -> str:
    if path.is_file():
        return _md5(path.read_bytes())
    files = sorted(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    watched = [
        name for name in files if not any(fnmatch(part, skip) for part in name.split("/") for skip in IGNORED)
    ]
    return (
        _md5(json.dumps([{"md5": _dvc_hash(path / name), "relpath": name} for name in watched]).encode())
        + ".dir"
    )


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
