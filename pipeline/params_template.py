"""Writes a commented params.yaml from the settings models, so that defaults are stated once."""

import json
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any

from pydantic import BaseModel

from pipeline.dag import SECTIONS
from pipeline.params import Execution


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
