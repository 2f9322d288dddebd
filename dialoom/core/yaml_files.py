"""YAML files that users write, checked against a pydantic model."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError

from dialoom.core.errors import InputError
from dialoom.core.files import read_text

Model = TypeVar("Model", bound=BaseModel)

MAX_CHARS = 1_000_000


class _AsWritten(SafeConstructor):
    """Keeps 007, 1.80 and 2001-02-03 as they were typed."""


for _kind in ("int", "float", "timestamp"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", _AsWritten.construct_scalar)


def read_yaml(path: Path, numbers_as_text: bool = False) -> Any:
    text = read_text(path)
    if len(text) > MAX_CHARS:
        raise InputError(f"{path}: over {MAX_CHARS:,} characters. Check that this is the file you meant.")
    yaml = YAML(typ="safe")
    if numbers_as_text:
        yaml.Constructor = _AsWritten
    try:
        return yaml.load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        cause = f"{error.context}, {error.problem}" if error.problem.startswith("but ") else error.problem
        raise InputError(f"{path}, line {line}: {cause}. {_advice(text, line)}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. Check that this is the file you meant.") from None
    except Exception as error:
        # Building a value, such as a date that does not exist, raises built-in errors.
        raise InputError(f"{path}: {error}. Fix the YAML.") from None


def _advice(text: str, line: int) -> str:
    """A colon from a Chinese keyboard makes its line plain text, so the parser stumbles on the next one."""
    for number, written in list(enumerate(text.split("\n")[:line], 1))[-2:]:
        if re.match(r"\s*\w+：", written):
            return f"Line {number} has a full-width colon: write ':' and a space."
    return "Fix the YAML."


def validate[Model: BaseModel](
    model: type[Model], values: Any, path: Path, within: str = "", known: Iterable[str] = ()
) -> Model:
    """`values` as a `model`, or an error that names the first wrong key. `known` are further keys to suggest."""
    if values is None:
        raise InputError(f"{path}: the file is empty. Fill it in, or restore it.")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also counts as a missing one, but only the former says what to change.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = ".".join(str(part) for part in (within, *first["loc"]) if part != "")
        cause = first["msg"].removeprefix("Value error, ").replace("valid tuple", "valid list")
        if first["type"] == "extra_forbidden":
            key = str(first["loc"][-1])
            near = get_close_matches(key.lower(), [*_all_keys(model), *known], n=1)
            advice = (
                f"did you mean '{near[0]}'?"
                if near not in ([], [key])
                else "check its indentation, or remove it."
            )
            cause = f"unknown key; {advice}"
        elif first["type"] == "model_type":
            cause = "expected 'key: value' lines here, with a space after each colon."
        raise InputError(f"{path}, {place or 'top level'}: {cause}") from None


def _all_keys(model: type[BaseModel]) -> list[str]:
    """The keys of `model` and of the models within it."""
    schema = model.model_json_schema()
    return [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]


def yaml_text(values: Any) -> str:
    yaml, text = YAML(), StringIO()
    yaml.width = 1000
    yaml.dump(values, text)
    return text.getvalue()
