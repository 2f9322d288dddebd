"""Brings the files of a workspace that an earlier dialoom made up to date. The user's values stay."""

import hashlib
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo
from ruamel.yaml import YAML

from dialoom.core.files import read_text
from dialoom.core.writing import replacing_file
from pipeline.stages import table
from pipeline.workspace import layout
from pipeline.workspace.params import Params, workspace_stages
from pipeline.workspace.scaffold import (
    CONFIG_ATTRIBUTES,
    GIT_ATTRIBUTES,
    RAW_DATA_IGNORE,
    config_files,
    settings_files,
)

# What `init` wrote in version 0.1. A file that still has these bytes holds nothing of the user's.
FIRST_RAW_DATA_IGNORE = "/data/*/*\n!.gitkeep\n"
FIRST_CONFIG_SHA256 = {
    "domain": "3691f55a65ba02d5a87fc8c88b4ca2fcfcf07d3c80ee785518ea21466d64d126",
    "profile_spec": "278267e583745e18112ac3765e936c0259e53a3b6c400ae43c5ecaeb8c19580d",
}


def upgrade_workspace() -> Iterator[str]:
    """Upgrade the current folder, and yield a line for each file that changed."""
    present, params = workspace_stages(), Params()
    branches = [name for name, branch in table.BRANCHES.items() if branch.models[0] in present]
    from_release = not any(table.BRANCHES[name].freeze in present for name in branches)
    stages = table.stages(branches, from_release)
    fresh = settings_files(stages, {})

    files = {
        layout.PARAMS: _merged(layout.PARAMS, fresh["params.yaml"], _add_missing_keys),
        layout.DVC_YAML: _merged(layout.DVC_YAML, fresh["dvc.yaml"], _renew_stages),
    }
    for name, text in config_files(branches, from_release).items():
        path: Path = getattr(params.inputs, name)
        is_new = not path.exists() and name not in params.inputs.model_fields_set
        if is_new or (path.is_file() and _sha256_of_text(path) == FIRST_CONFIG_SHA256.get(name)):
            files[path] = text
    if not Path(CONFIG_ATTRIBUTES).exists():
        files[Path(CONFIG_ATTRIBUTES)] = GIT_ATTRIBUTES
    if (ignore := Path(".gitignore")).exists() and FIRST_RAW_DATA_IGNORE in read_text(ignore):
        files[ignore] = read_text(ignore).replace(FIRST_RAW_DATA_IGNORE, RAW_DATA_IGNORE)
        yield from _remove_placeholders()
    for path, text in files.items():
        if not path.exists() or read_text(path) != text:
            yield _replace(path, text)


def _merged(path: Path, fresh: str, merge: Any) -> str:
    """The user's file, comments and all, after `merge` has taken into it what it needs of the `fresh` one."""
    yaml, before, after = YAML(), StringIO(), StringIO()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.representer.add_representer(type(None), _null)
    document = yaml.load(read_text(path))
    yaml.dump(document, before)
    merge(document, yaml.load(fresh))
    yaml.dump(document, after)
    return read_text(path) if after.getvalue() == before.getvalue() else after.getvalue()


def _null(representer: Any, _: None) -> Any:
    return representer.represent_scalar("tag:yaml.org,2002:null", "null")


def _add_missing_keys(own: Any, fresh: Any) -> None:
    """New sections and inputs, which dvc.yaml names. Any other key that is left out takes its default."""
    for section, defaults in fresh.items():
        own.setdefault(section, defaults)
    for name, path in fresh["inputs"].items():
        if name not in own["inputs"]:
            own["inputs"].insert(0, name, path, comment=table.INPUTS[name].description)


def _renew_stages(own: Any, fresh: Any) -> None:
    """Our stages get today's command, inputs and outputs. Other stages, and flags such as `frozen`, stay."""
    for name, entry in fresh["stages"].items():
        own["stages"].setdefault(name, entry).update(entry)
    for part in ("metrics", "plots"):
        listed = own.setdefault(part, [])
        listed.extend([entry for entry in fresh[part] if entry not in listed])


def _remove_placeholders() -> Iterator[str]:
    """`dvc add` refuses a folder in which git tracks a file."""
    placeholders = sorted(layout.DATA.glob("*/.gitkeep"))
    try:
        with Repo.discover(".") as repository:
            index = repository.open_index()
            for path in placeholders:
                name = path.absolute().relative_to(Path(repository.path).absolute()).as_posix().encode()
                if name in index:
                    del index[name]
            index.write()
    except NotGitRepository:
        pass
    for path in placeholders:
        path.unlink()
        if not any(path.parent.iterdir()):
            path.parent.rmdir()  # in a clone, an empty folder would pass for withdrawn data
        yield f"Removed {path}."


def _replace(path: Path, text: str) -> str:
    line = f"Added {path}."
    if path.exists():
        backup = layout.BEFORE_UPGRADE / path.name
        backup.parent.mkdir(parents=True, exist_ok=True)
        backup.write_bytes(path.read_bytes())
        line = f"Updated {path}. The old file is {backup}."
    with replacing_file(path) as draft:
        draft.write_bytes(text.encode())
    return line


def _sha256_of_text(path: Path) -> str:
    return hashlib.sha256(read_text(path).encode()).hexdigest()
