"""Makes a new workspace from the files, URLs or releases that `init` is given."""

import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import parse_qsl, urldefrag, urlsplit

from dulwich import porcelain

from corpus.formats.conversation import SPLIT_NAMES
from dialoom.core.errors import InputError
from dialoom.core.files import walk
from dialoom.core.packages import ROOT
from dialoom.core.yaml_files import read_yaml, yaml_text
from pipeline.execution.console import say
from pipeline.execution.outputs import shareable
from pipeline.release.manifest import read_manifest, require_intact
from pipeline.release.publish import opened_releases
from pipeline.stages import table
from pipeline.workspace import layout
from pipeline.workspace.params import params_text

Chosen = Mapping[str, Mapping[str, Any]]

PRESETS: dict[str, Chosen] = read_yaml(Path(__file__).with_name("presets.yaml"))

SAMPLE_CREDITS = {"licences": {"*": "apache-2.0"}, "attribution": ["The model-written sample of dialoom."]}
SAMPLE_PARAMS: Chosen = {
    "release": {"creator": "dialoom", "date_published": "2027-01-02"},
    "freeze_knowledge": SAMPLE_CREDITS,
    "freeze_profiles": SAMPLE_CREDITS,
}
SECRET_PARAMETER = re.compile(r"token|key|secret|pass|pwd|auth|sig|cred|session|jwt|^code$", re.IGNORECASE)
GITIGNORE = "/.dialoom/\n/artifacts/\n/release/\n/models/\n/reports/\n/dvc_plots/\n.*.lock\n"
# Raw data is large and holds what cleaning removes, so it is shared only on purpose.
# To DVC, /data/* would match the folder itself, and hide the .dvc files in it.
RAW_DATA_IGNORE = "/data/?*\n!/data/*.dvc\n!/data/.gitignore\n"
# DVC hashes bytes, so git must not change the line ends in a clone on Windows.
GIT_ATTRIBUTES = "* -text\n"
CONFIG_ATTRIBUTES = "config/.gitattributes"
EMPTY_DOMAIN = """\
# The item types, the kinds of entity and the year are found from the graph and the catalogue.
# `dialoom check` shows what was found, and link-entities writes it to artifacts/links/domain.yaml.
# To correct a part of that, copy it here and edit it.
"""
DVC_FILES = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": "__pycache__\n.DS_Store\n.*.draft\n.*.lock\n",
}


@dataclass(frozen=True)
class Sources:
    """What a workspace is made from. With nothing named, it is the bundled sample."""

    files: Mapping[str, Sequence[Path]] = field(default_factory=dict)  # keys of the `inputs` section
    params: Chosen = field(default_factory=dict)  # sources that are settings: URLs and an endpoint
    releases: Sequence[str] = ()

    def has(self, name: str) -> bool:
        return bool(self.files.get(name) or self.params.get(f"import_{name}"))


def create_workspace(folder: Path, sources: Sources) -> None:
    """Write a workspace into `folder`, which may hold other files. Nothing there is overwritten."""
    branches = _branches(sources)
    if folder.is_file() or (folder / "dvc.yaml").exists():
        raise InputError(f"{folder}: already a workspace or a file. Choose a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder if folder.exists() else folder.parent, prefix=".dialoom-") as scratch:
        draft = Path(scratch)
        if sources.releases:
            _write_settings(draft, _copy_releases(sources.releases, draft), {}, from_release=True)
        elif branches:
            _copy_data(draft, sources.files, branches)
            _write_settings(draft, branches, {"release": {"date_published": date.today()}, **sources.params})
            (draft / ".gitignore").write_bytes((GITIGNORE + RAW_DATA_IGNORE).encode())
            if "knowledge" in branches:
                (draft / table.INPUTS["domain"].default).write_bytes(EMPTY_DOMAIN.encode())
        else:
            sample = {name: [layout.SAMPLE / name] for name in _sample_folders()}
            _copy_data(draft, sample, list(table.BRANCHES))
            _write_settings(draft, list(table.BRANCHES), SAMPLE_PARAMS)
            (draft / layout.DATA / ".gitattributes").write_bytes(GIT_ATTRIBUTES.encode())
        written = _move_in(draft, folder)
    if not (folder / ".git").exists():
        # `dvc exp run` needs a commit to start from.
        with porcelain.init(folder) as repository:
            porcelain.add(repository, [path.absolute() for path in written])
            porcelain.commit(
                repository, b"Create a dialoom workspace", b"dialoom <>", committer=b"dialoom <>", sign=False
            )


def checkout_files() -> dict[str, str]:
    """The files that make the project's own checkout a workspace on the sample."""
    inputs = {name: given.built_in for name, given in table.INPUTS.items() if given.built_in}
    inputs |= {name: f"pipeline/sample/{name}" for name in _sample_folders()}
    return settings_files(table.stages(), {**SAMPLE_PARAMS, "inputs": inputs})


def _sample_folders() -> list[str]:
    return [name for name in table.INPUTS if (layout.SAMPLE / name).is_dir()]


def _branches(sources: Sources) -> list[str]:
    for path in (path for paths in sources.files.values() for path in paths):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
    for extra, needed in (("graph", "dialogs"), ("facts", "dialogs"), ("labels", "pairs")):
        if sources.has(extra) and not sources.has(needed):
            raise InputError(f"--{extra} adds to a corpus. Give --{needed} too.")
    branches = [
        name for name, source in (("knowledge", "dialogs"), ("profiles", "pairs")) if sources.has(source)
    ]
    if branches and sources.releases:
        raise InputError("--release takes the place of raw data. Give one or the other.")
    return branches


def settings_files(stages: list[table.Stage], chosen: Chosen) -> dict[str, str]:
    return DVC_FILES | {
        "dvc.yaml": yaml_text(table.dvc_yaml(stages)),
        "params.yaml": params_text(table.sections(stages), chosen),
    }


def config_files(branches: list[str], from_release: bool) -> dict[str, str]:
    """The built-in text of each config file that a workspace's stages or chatbots read."""
    used = {name for stage in table.stages(branches, from_release) for name in stage.inputs}
    used |= {name for branch in branches for name in table.BRANCHES[branch].chat_inputs}
    sources = {name: table.INPUTS[name].built_in for name in sorted(used)}
    return {name: (ROOT / source).read_text("utf-8") for name, source in sources.items() if source}


def _write_settings(draft: Path, branches: list[str], chosen: Chosen, from_release: bool = False) -> None:
    files = settings_files(table.stages(branches, from_release), chosen)
    files |= {".gitignore": GITIGNORE, CONFIG_ATTRIBUTES: GIT_ATTRIBUTES}
    files |= {table.INPUTS[name].default: text for name, text in config_files(branches, from_release).items()}
    for name, text in files.items():
        (draft / name).parent.mkdir(exist_ok=True)
        (draft / name).write_bytes(text.encode())


def _copy_data(draft: Path, files: Mapping[str, Sequence[Path]], branches: list[str]) -> None:
    used = {name for stage in table.stages(branches) for name in stage.inputs}
    for name in (name for name in used if not table.INPUTS[name].built_in):
        target = draft / table.INPUTS[name].default
        target.mkdir(parents=True)
        paths = sorted(
            {path.resolve() if path.name == ".." else path.absolute() for path in files.get(name, ())},
            key=lambda path: path.parts,
        )
        folders = sorted({path.parent for path in paths}, key=lambda path: path.parts)
        numbers = {folder: str(number) for number, folder in enumerate(folders, 1)}
        has_namesakes = len({path.name.casefold() for path in paths}) < len(paths)  # as on Windows
        for path in paths:
            if path.is_dir() and draft.resolve().is_relative_to(path.resolve()):
                raise InputError(f"{path}: the workspace would be inside its own data. Put it elsewhere.")
            # Files of one folder stay together, because parallel files pair up by folder and name.
            place = target / numbers[path.parent] if has_namesakes else target
            if path.is_file() and path.parent.name.lower() in SPLIT_NAMES:
                place /= path.parent.name  # it names the file's split
            _copy(path, place if path.is_dir() and len(paths) == 1 else place / path.name)
        if not any(target.iterdir()):
            (target / layout.PLACEHOLDER).touch()


def _copy(source: Path, target: Path) -> None:
    """Copies content alone: a read-only source must not make a read-only workspace."""
    for file in walk(source):
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _copy_releases(locations: Sequence[str], draft: Path) -> list[str]:
    names: list[str] = []
    for location in locations:
        with opened_releases(location) as releases:
            for release in releases:
                require_intact(release)
                if (name := read_manifest(release)[0].name) in names:
                    raise InputError(f"{location}: more than one {name} release. Name one version's folder.")
                _copy(release, draft / table.BRANCHES[name].freeze.out)
                names.append(name)
    return names


def _move_in(draft: Path, folder: Path) -> list[Path]:
    # dvc.yaml marks a workspace, so it goes last.
    names = sorted(
        (p.relative_to(draft) for p in draft.rglob("*") if p.is_file()), key=lambda p: p.name == "dvc.yaml"
    )
    for name in names:
        if (folder / name).exists():
            raise InputError(
                f"{folder / name}: already there, and init overwrites nothing. Choose a new folder."
            )
    for place in (path for path in draft.rglob("*") if path.is_dir()):
        (folder / place.relative_to(draft)).mkdir(parents=True, exist_ok=True)
    for name in names:
        (draft / name).rename(folder / name)
    return [folder / name for name in names]


def gather_sources(
    dialogs: Sequence[str] = (),
    graph: Sequence[str] = (),
    pairs: Sequence[Path] = (),
    releases: Sequence[str] = (),
    preset: str | None = None,
    facts: Sequence[Path] = (),
    labels: Sequence[Path] = (),
) -> Sources:
    if preset and preset not in PRESETS:
        raise InputError(f"{preset}: no such preset. Choose one of {', '.join(PRESETS)}.")
    params = dict(PRESETS[preset]) if preset else {}
    if dialogs or graph:  # the preset's terms are those of its own files
        params.pop("freeze_knowledge", None)
    files = {
        "pairs": list(map(Path, pairs)),
        "facts": list(map(Path, facts)),
        "labels": list(map(Path, labels)),
    }
    for name, given in (("dialogs", dialogs), ("graph", graph)):
        if given:  # in place of the preset's
            remote = [
                str(source) for source in given if str(source).lower().startswith(("http://", "https://"))
            ]
            files[name] = [Path(source) for source in given if str(source) not in remote]
            params[f"import_{name}"] = _remote_settings(remote, may_be_endpoint=name == "graph")
    return Sources(files, params, releases)


def _remote_settings(addresses: Sequence[str], may_be_endpoint: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for address in addresses:
        url, fragment = urldefrag(address)
        is_endpoint = may_be_endpoint and not PurePosixPath(urlsplit(url).path).suffix
        url = _without_credentials(url, "DIALOOM_ENDPOINT" if is_endpoint else "DIALOOM_DOWNLOAD")
        if is_endpoint:
            if settings.setdefault("endpoint", url) != url:
                raise InputError(
                    f"{url}: a second SPARQL endpoint. Give one; a dump's URL ends in a file type."
                )
        else:
            settings.setdefault("urls", {})[url] = fragment.removeprefix("sha256=") or None
    return settings


def _without_credentials(url: str, variables: str) -> str:
    """The URL as it may go into params.yaml, and so into git. `variables` begins the names of the secrets' places."""
    parts = urlsplit(url)
    for name, _ in parse_qsl(parts.query):
        if SECRET_PARAMETER.search(name):
            raise InputError(
                f"{shareable(url)}: '{name}' in the URL looks like a secret, and the URL goes into git. Download the "
                f"file and give its path, or take '{name}' out and set {variables}_TOKEN to a bearer token."
            )
    if "@" not in parts.netloc:
        return url
    say(
        f"{shareable(url)}: the user and password are not saved, since the URL goes into git. Before `dvc repro`, "
        f"put them in ~/.netrc, or set {variables}_USER and {variables}_PASSWORD."
    )
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


if __name__ == "__main__":
    for file_name, content in checkout_files().items():
        (ROOT / file_name).parent.mkdir(exist_ok=True)
        (ROOT / file_name).write_bytes(content.encode())
