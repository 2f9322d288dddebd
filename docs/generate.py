"""Rewrites the parts of the manual that list what the code knows. `make workspace` runs it."""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module
from inspect import getdoc
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import typer
from pydantic import BaseModel

import dialoom
from corpus.dialogs import catalogue
from corpus.formats import message_rows, pair_rows
from corpus.formats.sources import FORMATS
from corpus.profiles.spec import KeySpec
from dialoom.core.records import FileSettings
from kg.linking.domain import Domain
from pipeline.cli import COMMANDS, build_app
from pipeline.release.manifest import find_releases, read_manifest
from pipeline.stages.table import BRANCHES, stages

DOCS = Path(__file__).parent
GENERATED = re.compile(r"(<!-- generated:(\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

# The saved state of the linker and the miner.
INTERNAL_TABLES = ("linker_names", "linker_words", "question_classifier", "value_classifier")


def code(names: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in names)


def escaped(description: str) -> str:
    """Markdown would take `<value>` for a tag."""
    return description.replace("<", r"\<")


def commands() -> Iterator[str]:
    staged = dict.fromkeys(stage.subcommand for stage in stages())
    yield "\n## Stages\n"
    yield from (f"- `{name}`: {summary(name)}" for name in staged)
    yield "\n## Other commands\n"
    yield from (f"- `{usage(name)}`: {summary(name)}" for name in COMMANDS if name not in staged)


def summary(command: str) -> str:
    """The first sentence of its help."""
    text = getdoc(import_module(COMMANDS[command]).run) or ""
    return " ".join(re.split(r"(?<=\.)\s", text)[0].split())


def usage(name: str) -> str:
    command = typer.main.get_command(build_app([name]))
    for word in name.split():
        command = command.commands[word]  # type: ignore[attr-defined]
    words = [name]
    for parameter in command.params:
        word = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.opts[0].upper()
        if word != "--params":
            words.append(word if parameter.required else f"[{word}]")
    return " ".join(words)


def fields(model: type[BaseModel], explained: set[type[BaseModel]], indent: str = "") -> Iterator[str]:
    """A nested model's fields are listed where it first occurs."""
    explained.add(model)
    for name, field in model.model_fields.items():
        yield f"{indent}- `{name}`: {escaped(field.description or '')}".rstrip(": ")
        for inner in models_in(field.annotation):
            if inner not in explained:
                yield from fields(inner, explained, indent + "  ")


def models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from models_in(argument)


def columns() -> Iterator[str]:
    for name, others in (pair_rows.COLUMNS | message_rows.COLUMNS | catalogue.COLUMNS).items():
        if others:
            yield f"- `{name}`: {', '.join(others)}"


def schemas(workspace: Path) -> Iterator[str]:
    for release in find_releases(workspace):
        manifest = read_manifest(release)[0]
        internal = [name for name in manifest.tables if name in INTERNAL_TABLES]
        yield f"\n## release/{manifest.name}\n\nThe tables {code(internal)} are for dialoom's own use."
        for name, table in manifest.tables.items():
            if name not in internal:
                yield f"\n### {name}\n"
                yield from (f"- `{c.name}` (`{c.type}`): {escaped(c.description)}" for c in table.columns)


def current_pages(workspace: Path) -> dict[Path, str]:
    """Each page as it should read. The workspace must hold both releases."""
    parts = {
        "commands": commands(),
        "domain": fields(Domain, set()),
        "spec": fields(KeySpec, set()),
        "files": fields(FileSettings, set()),
        "formats": (f"- `{format.name}` has {format.layout}." for format in FORMATS),
        "columns": columns(),
        "schemas": schemas(workspace),
    }

    def filled(part: re.Match[str]) -> str:
        return f"{part[1]}\n{'\n'.join(parts[part[2]]).strip()}\n\n{part[3]}"

    return {page: GENERATED.sub(filled, page.read_text("utf-8")) for page in sorted(DOCS.glob("*.md"))}


def main() -> None:
    with TemporaryDirectory() as folder:
        workspace = dialoom.init(Path(folder, "sample"))
        for branch in BRANCHES.values():
            for stage in (*branch.data, branch.freeze):
                workspace.run(stage.name)
        for page, text in current_pages(workspace.folder).items():
            page.write_bytes(text.encode())


if __name__ == "__main__":
    main()
