"""Reads and checks the profile that a user gives the chatbot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dialoom.core.errors import InputError
from dialoom.core.yaml_files import read_yaml

BUILT_IN = Path(__file__).with_name("profile.yaml")
LONGEST_VALUE = 200


def checked_profile(values: Mapping[Any, Any], keys: Sequence[str], place: str = "profile") -> dict[str, str]:
    """Values as text under the model's spelling of each key. An empty value counts as a missing key."""
    spellings = {key.casefold(): key for key in keys}
    profile = {}
    for given, value in values.items():
        key = spellings.get(str(given).strip().casefold())
        if key is None:
            raise InputError(
                f"{place}: unknown key '{str(given)[:40]}'. The model knows {', '.join(keys)}; "
                "to add a key, put it in the profile spec and train again."
            )
        if isinstance(value, bool) or not isinstance(value, str | int | float | None):
            raise InputError(
                f"{place}, {key}: expected one value. Write it as text in quotes, such as '唱歌和跳舞'."
            )
        text = "" if value is None else " ".join(str(value).split())
        if len(text) > LONGEST_VALUE:
            raise InputError(
                f"{place}, {key}: the value has more than {LONGEST_VALUE} characters. Shorten it."
            )
        if text:
            profile[key] = text
    return profile


def read_profile(path: Path | None, changes: Sequence[str], keys: Sequence[str]) -> dict[str, str]:
    """The profile in a YAML file, by default the built-in one, after changes of the form `key=value`."""
    values = read_yaml(path or BUILT_IN, numbers_as_text=True) or {}
    if not isinstance(values, dict):
        raise InputError(
            f"{path}: expected one 'key: value' a line, with an ASCII colon and a space after it."
        )
    if path is None:
        values = {key: value for key, value in values.items() if key in keys}
    profile = checked_profile(values, keys, str(path))
    for name, text in profile.items():
        # YAML takes an indented line without ': ' for more of the value above it.
        if stray := next((key for key in keys if f" {key}：" in text or f" {key}:" in text), None):
            raise InputError(
                f"{path}, {name}: the value runs on into {stray}. Write '{stray}: ' at the start of a line."
            )
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: expected key=value, such as --set city=泉州.")
        (name,) = checked_profile({key: "any"}, keys, "--set")
        profile = checked_profile(profile | {name: value}, keys, "--set")
    return profile
