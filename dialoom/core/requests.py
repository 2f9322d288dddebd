"""What a caller sends to a trained model or an annotator, as JSON."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from dialoom.core.errors import InputError


class BaseRequest(BaseModel, extra="forbid"):
    """A request, or a part of one. A misspelt field is an error, since ignoring it would change the answer."""


def parse_request[Request: BaseModel](model: type[Request], fields: Any) -> Request:
    """Parsed JSON as a `model`, or an error that names the first wrong field."""
    try:
        return model.model_validate(fields, extra="forbid")
    except ValidationError as error:
        # A misspelt field also counts as a missing one, but only the former says what to change.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = ".".join(map(str, first["loc"]))[:80]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        cause = f"unknown field; {_advice(model, str(first['loc'][-1]))}"
    elif first["type"] == "model_type":
        cause = "expected a JSON object."
    raise InputError(f"{place}: {cause}" if place else cause)


def _advice(model: type[BaseModel], field: str) -> str:
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    known = [name for part in parts for name in part.get("properties", ())]
    near = get_close_matches(field.lower(), known, n=1)
    if near and near != [field]:
        return f"did you mean '{near[0]}'?"
    return f"remove it. A request may have {', '.join(model.model_fields)} and id."
