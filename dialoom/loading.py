"""Opens releases and models."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialoom.core.errors import InputError
from dialoom.core.packages import require_own_packages

if TYPE_CHECKING:
    import pyarrow as pa

    from corpus.profiles.annotator import ProfileAnnotator
    from kg.linking.linker import Linker, Mention
    from train.guard.guard import Guard
    from train.profile.bot import ProfileBot
    from train.recommender.recommender import Recommender
    from train.responder.responder import Responder

type Place = str | PathLike[str]


def load(path: Place, *, guard: Place | None = None) -> Release | Recommender | Responder | ProfileBot:
    """Open the release or the model in a folder.

    `guard` is a file of the chatbots' fixed replies. By default a bot in a workspace takes that workspace's.
    """
    require_own_packages()
    folder = Path(path).expanduser()
    if (folder / "manifest.json").is_file():
        return Release(folder)
    if (folder / "responder.json").is_file():
        from train.responder.responder import Responder

        return Responder.load(folder, _guard(folder, guard))
    if (folder / "config.json").is_file() and (folder / "catalogue.parquet").is_file():
        from train.recommender.recommender import Recommender

        return Recommender.load(folder)
    if (folder / "config.json").is_file() and (folder / "profile_spec.json").is_file():
        from train.profile.bot import ProfileBot

        return ProfileBot(folder, _guard(folder, guard))
    raise InputError(f"{folder}: no release or model is here. {_advice(folder)}")


def _advice(folder: Path) -> str:
    if folder.is_file():
        return "Name the folder of one; unpack an archive first."
    for pattern in ("*/manifest.json", "*/trained_on.json", "*/*/manifest.json", "*/*/trained_on.json"):
        if found := sorted(folder.glob(pattern)):
            return f"Name the folder of one, such as {found[0].parent}."
    return "Check the path, or build the workspace with `dvc repro`."


def _guard(model: Path, replies: Place | None) -> Guard:
    from pipeline.workspace.params import Params
    from train.guard.guard import Guard

    if replies:
        return Guard(Path(replies))
    root = model.absolute().parent.parent
    if not (root / "dvc.yaml").is_file():
        return Guard()
    edited = root / Params(root / "params.yaml").inputs.guard
    return Guard(edited if edited.is_file() else None)


class Release(Mapping[str, "pa.Table"]):
    """A data release that matches its manifest. It maps names to Arrow tables, each read when asked for."""

    def __init__(self, folder: Place) -> None:
        require_own_packages()
        from pipeline.release.manifest import read_manifest, require_intact

        self.folder = Path(folder).absolute()
        require_intact(self.folder)
        self.manifest, self.id = read_manifest(self.folder)

    def __getitem__(self, name: str) -> pa.Table:
        import pyarrow.parquet as pq

        if name not in self:
            raise MissingTableError(f"{self.folder}: no table '{name}'. It has {', '.join(self)}.")
        return pq.read_table(self.folder / f"{name}.parquet")

    def __contains__(self, name: object) -> bool:
        return name in self.manifest.tables

    def __iter__(self) -> Iterator[str]:
        return iter(self.manifest.tables)

    def __len__(self) -> int:
        return len(self.manifest.tables)

    def link(self, text: str) -> list[Mention]:
        """The items and entities that a message names. For a knowledge release."""
        return self._linker.link(text)

    def annotate(self, post: str, response: str, key: str | None = None) -> dict[str, Any]:
        """The profile key that a pair gives a value for, and where that stands. For a profiles release."""
        from corpus.profiles.annotator import Pair

        return self._annotator.annotate([Pair(post=post, response=response, key=key)])[0]

    @cached_property
    def _linker(self) -> Linker:
        from kg.linking.linker import Linker

        return Linker.load(self._folder_of("knowledge"))

    @cached_property
    def _annotator(self) -> ProfileAnnotator:
        from pipeline.commands.annotate_profiles import load_annotator

        return load_annotator(self._folder_of("profiles"))

    def _folder_of(self, branch: str) -> Path:
        if self.manifest.name != branch:
            raise InputError(
                f"{self.folder}: a {self.manifest.name} release. Load a {branch} release for this."
            )
        return self.folder

    def __repr__(self) -> str:
        tables = ", ".join(f"{name} ({table.rows:,})" for name, table in self.manifest.tables.items())
        return f"<Release {self.manifest.name} {self.manifest.version}: {tables}>"

    def _repr_html_(self) -> str:
        rows = ["<tr><th>Table</th><th>Rows</th><th>Columns</th></tr>"]
        for name, table in self.manifest.tables.items():
            columns = escape(", ".join(column.name for column in table.columns))
            rows.append(f"<tr><td>{escape(name)}</td><td>{table.rows:,}</td><td>{columns}</td></tr>")
        title = escape(f"{self.manifest.name} release {self.manifest.version}")
        return f"<table><caption>{title}</caption>{''.join(rows)}</table>"


class MissingTableError(InputError, KeyError):
    """Also a KeyError, as `Mapping.get` expects."""

    __str__ = InputError.__str__  # KeyError would put the message in quotes
