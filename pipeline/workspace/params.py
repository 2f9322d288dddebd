"""Reads params.yaml. A stage validates only its own section, so it imports only its own settings."""

import json
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, create_model

from dialoom.core.errors import InputError
from dialoom.core.files import walk
from dialoom.core.yaml_files import read_yaml, validate
from pipeline.execution.outputs import watch_path, watch_value
from pipeline.stages.table import INPUTS, SECTIONS, Stage, stages
from pipeline.workspace import layout


class AbsentInputError(InputError):
    """Raw data that the original workspace has, and this clone of it lacks."""


_input_fields: dict[str, Any] = {
    name: (Path, Field(Path(given.default), description=given.description)) for name, given in INPUTS.items()
}
Inputs = create_model("Inputs", __config__={"extra": "forbid", "frozen": True}, **_input_fields)


class Execution(BaseModel, extra="forbid", frozen=True):
    """Where partitioned stages run. Neither setting changes an output, so neither reruns a stage."""

    scheduler: str | None = Field(
        default=None, description="Address of a Dask cluster, such as tcp://HOST:8786."
    )
    workers: int | None = Field(default=None, ge=1, description="Local workers; by default, one a core.")


class Params:
    """A parameter file. Without one, every setting has its default."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or layout.PARAMS
        exists = path is not None or self.path.exists()
        self.values: dict[str, Any] = (read_yaml(self.path) if exists else None) or {}
        if not isinstance(self.values, dict):
            raise InputError(f"{self.path}: expected sections such as 'inputs:' at the top level.")
        rest = {name: value for name, value in self.values.items() if name not in SECTIONS}
        execution = validate(Execution, rest, self.path, known=SECTIONS)
        self.scheduler, self.workers = execution.scheduler, execution.workers

    def section[Settings: BaseModel](self, name: str, model: type[Settings]) -> Settings:
        if self.values:
            watch_value(
                f"{self.path}, {name}", self.values.get(name), lambda: Params(self.path).values.get(name)
            )
        return validate(model, self.values.get(name) or {}, self.path, within=name)

    @property
    def inputs(self) -> Any:
        """The path of each of the table's INPUTS, as an attribute. Paths are relative to the workspace."""
        return validate(Inputs, self.values.get("inputs") or {}, self.path, within="inputs")

    def data(self, name: str) -> Path:
        """The input of this name, all of which DVC must be able to watch."""
        place: Path = getattr(self.inputs, name)
        for path in sorted(place.rglob("[!.]*/")):
            if path.is_symlink():
                raise InputError(
                    f"{path}: DVC does not look into a linked folder here, so a change in it would rerun "
                    f"nothing. Link its files, or name it as inputs.{name}."
                )
        if (place / layout.ABSENT).exists() and not any(walk(place)):
            raise AbsentInputError(f"{place}: the raw data is not in this copy of the workspace.")
        return watch_path(place)

    def config_file(self, name: str, given: Path | None) -> Path | None:
        """The file given as an option, else the workspace's. None means the built-in one.

        That serves outside a workspace, and in one that is older than this input.
        """
        if given or "inputs" not in self.values:
            return given
        path: Path = getattr(self.inputs, name)
        return watch_path(path) if name in self.inputs.model_fields_set or path.exists() else None


def workspace_stages() -> list[Stage]:
    """Those of our stages that the current folder's dvc.yaml has."""
    if not layout.DVC_YAML.exists():
        raise InputError(
            "dvc.yaml: not in this folder. Go to a workspace, or make one with `dialoom init DIR`."
        )
    names = read_yaml(layout.DVC_YAML)["stages"]
    return [stage for stage in stages() if stage.name in names]


def section_model(name: str) -> type[BaseModel]:
    module, _, model = SECTIONS[name].partition(":")
    return getattr(import_module(module), model)


def params_text(sections: Iterable[str], chosen: Mapping[str, Mapping[str, Any]]) -> str:
    """The `sections` with their defaults, except for the `chosen` values."""
    lines = ["# Change a value and run `dvc repro`: its stage, and those below it, run again.", ""]
    lines += _field_lines(Execution(), "")
    for name in sections:
        lines += [
            "",
            f"{name}:",
            *_field_lines(section_model(name).model_validate(chosen.get(name, {})), "  "),
        ]
    return "\n".join(lines) + "\n"


def _field_lines(settings: BaseModel, indent: str) -> Iterator[str]:
    values = settings.model_dump(mode="json")
    values |= {name: path.as_posix() for name, path in settings if isinstance(path, Path)}  # alike on Windows
    for name, field in type(settings).model_fields.items():
        value = values[name]
        comment = f"  # {field.description}" if field.description else ""
        if isinstance(nested := getattr(settings, name), BaseModel):
            yield f"{indent}{name}:{comment}"
            yield from _field_lines(nested, indent + "  ")
        elif value and isinstance(value, dict):
            yield f"{indent}{name}:{comment}"
            yield from (f"{indent}  {_scalar(key)}: {_scalar(member)}" for key, member in value.items())
        elif isinstance(value, list) and len(_scalar(value)) > 60:
            yield f"{indent}{name}:{comment}"
            yield from (f"{indent}  - {_scalar(member)}" for member in value)
        else:
            yield f"{indent}{name}: {_scalar(value)}{comment}"


def _scalar(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)  # JSON is YAML
