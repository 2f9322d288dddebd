"""YAML files that users write, checked against a pydantic model."""

from collections.abc import Iterable
from difflib import get_close_matches
from io import StringIO
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from corpus.errors import InputError
from corpus.files import read_text

Model = TypeVar("Model", bound=BaseModel)


def read_yaml(path: Path) -> Any:
    text = read_text(path)
    try:
        return YAML(typ="safe").load(text)
    except MarkedYAMLError as error:
        raise InputError(
            f"{path}, line {error.problem_mark.line + 1}: {error.problem}. Fix the YAML."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. Check that this is the file you meant.") from None
    except (YAMLError, ValueError) as error:  # ValueError: a date that does not exist
        raise InputError(f"{path}: {error}. Fix the YAML.") from None


def validate(
    model: type[Model], values: Any, path: Path, within: str = "", known: Iterable[str] = ()
) -> Model:
    """`values` as a `model`, or an error that names the first wrong key. `known` are further keys to suggest."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(part) for part in (within, *first["loc"]) if part != "")
        cause = first["msg"]
        if first["type"] == "extra_forbidden":
            near = get_close_matches(str(first["loc"][-1]).lower(), [*model.model_fields, *known], n=1)
            cause = f"unknown key; did you mean '{near[0]}'?" if near else "unknown key; remove it."
        raise InputError(f"{path}, {place or 'top level'}: {cause}") from None


def yaml_text(values: Any) -> str:
    yaml, text = YAML(), StringIO()
    yaml.width = 1000
    yaml.dump(values, text)
    return text.getvalue()
