"""The profile that a user gives the chatbot, and the topics that it may have a value for."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from corpus.profiles.spec import Answer, Example, ProfileSpec
from dialoom.core.errors import InputError
from dialoom.core.requests import BaseRequest
from dialoom.core.yaml_files import read_yaml, validate

BUILT_IN = Path(__file__).with_name("profile.yaml")
LONGEST_VALUE = 200
MOST_KEYS = 120


class Topic(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """The examples mean what they do in the profile spec."""

    names: tuple[Example, ...] = ()
    questions: tuple[Example, ...] = ()
    negatives: tuple[Example, ...] = ()
    checks: tuple[Answer, ...] = ()
    answers: tuple[Answer, ...] = ()
    values: tuple[Example, ...] = ()
    vague: tuple[str, ...] = ()  # guesses that a value neither confirms nor rules out
    within: dict[str, str] = {}  # a value, and the narrower ones that it covers, between spaces
    instead: str | None = None  # the key that answers if the profile lacks this one

    def __add__(self, other: Topic) -> Topic:
        joined = {name: own + getattr(other, name) for name, own in self if isinstance(own, tuple)}
        return self.model_copy(update=joined | {"within": self.within | other.within})

    @property
    def nouns(self) -> list[str]:
        return [name for name in self.names if not name.isascii()]

    def covers(self, wide: str, narrow: str) -> bool:
        parts = self.within.get(wide, "").split()
        return any(part in narrow or self.covers(part, narrow) for part in parts)


class BuiltIn(BaseModel, extra="forbid", frozen=True):
    """topics.yaml, which explains its parts."""

    topics: dict[str, Topic]
    again: list[str]
    doubt: list[str]
    small_talk: list[str]


@cache
def built_in() -> BuiltIn:
    return BuiltIn.model_validate(read_yaml(Path(__file__).with_name("topics.yaml")))


def built_in_name(key: str) -> str | None:
    """The built-in topic that a key means: `job` for 职业."""
    key = key.strip().casefold().replace(" ", "_")
    return next((name for name, topic in built_in().topics.items() if key in (name, *topic.names)), None)


def topics_of(spec: ProfileSpec, own: Mapping[str, Topic] | None = None) -> dict[str, Topic]:
    """The spec's keys and a profile's `own` ones, each with its built-in examples, then the other built-in topics."""
    fields = {"questions", "negatives", "checks", "answers", "values"}
    topics = {name: Topic(**key.model_dump(include=fields)) for name, key in spec.keys.items()}
    for name, topic in (own or {}).items():
        topics[name] = topic + topics.get(name, Topic())
    others, renamed = dict(built_in().topics), {}
    for name, topic in topics.items():
        meant = renamed[name] = built_in_name(name) or ""
        topics[name] = topic + others.pop(meant, Topic(names=(name,)))
    topics |= {name: topic for name, topic in others.items() if not topic.instead}
    for topic in others.values():
        if topic.instead:
            answering = next((key for key, meant in renamed.items() if meant == topic.instead), topic.instead)
            topics[answering] += Topic(
                names=topic.names, questions=topic.questions, negatives=topic.negatives
            )
    return topics


class ChatRequest(BaseRequest):
    post: str
    profile: dict[str, Any] | None = None
    history: list[str] = Field(
        [], max_length=1_000, description="The earlier texts, oldest first, alternating from the user's."
    )


class Profile(NamedTuple):
    values: dict[str, str]
    topics: dict[
        str, Topic
    ]  # of the keys that the model was not trained on, and of those given with examples


def checked_profile(given: Mapping[Any, Any], keys: Sequence[str], place: str = "profile") -> Profile:
    """Values as text, under the model's spelling of each of its `keys`. An empty value counts as a missing key.

    A value may be a mapping with `value`, example `questions` and `answers`.
    """
    if len(given) > MOST_KEYS:
        raise InputError(f"{place}: more than {MOST_KEYS} keys. Leave some out.")
    profile = Profile({}, {})
    for name, entry in given.items():
        key, examples = _spelling(name, keys), {}
        if isinstance(entry, Mapping):
            examples = dict(entry)
            if "value" not in examples:
                raise InputError(f"{place}, {key}: expected one value, or `value` with `questions`.")
            entry = examples.pop("value")
        topic = validate(Topic, examples, Path(place), within=key)
        if key not in keys and key.isascii() and not (built_in_name(key) or topic.questions or topic.nouns):
            raise InputError(
                f"{place}: unknown key '{key[:40]}'. The model knows {', '.join(keys)}. Give a new key a Chinese "
                "name, or example questions: `sport: {value: 足球, questions: [你喜欢什么运动, 你爱打什么球]}`."
            )
        if text := _as_text(entry, f"{place}, {key}"):
            profile.values[key] = text
            if examples or key not in keys:
                profile.topics[key] = topic
    return profile


def _spelling(name: object, keys: Sequence[str]) -> str:
    """The model's key that a name means, as 年龄 and AGE mean age, or else the name."""
    text = str(name).strip()
    meant = built_in_name(text)
    same = [key for key in keys if key.casefold() == text.casefold()]
    return next(iter(same or [key for key in keys if meant and built_in_name(key) == meant]), text)


def _as_text(value: object, place: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise InputError(f"{place}: expected one value. Write it as text in quotes, such as '唱歌和跳舞'.")
    text = "" if value is None else " ".join(str(value).split())
    if len(text) > LONGEST_VALUE:
        raise InputError(f"{place}: the value has more than {LONGEST_VALUE} characters. Shorten it.")
    return text


def read_profile(path: Path | None, changes: Sequence[str], keys: Sequence[str]) -> dict[str, Any]:
    """The profile in a YAML file, by default the built-in one, after changes of the form `key=value`."""
    values = read_yaml(path or BUILT_IN, numbers_as_text=True) or {}
    if not isinstance(values, dict):
        raise InputError(
            f"{path}: expected one 'key: value' a line, with an ASCII colon and a space after it."
        )
    if path is None:
        values = {key: value for key, value in values.items() if key in keys}
    entries = {_spelling(name, keys): entry for name, entry in values.items()}
    for name, text in checked_profile(entries, keys, str(path)).values.items():
        # YAML takes an indented line without ': ' for more of the value above it.
        if stray := next((key for key in keys if f" {key}：" in text or f" {key}:" in text), None):
            raise InputError(
                f"{path}, {name}: the value runs on into {stray}. Write '{stray}: ' at the start of a line."
            )
    for change in changes:
        name, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: expected key=value, such as --set city=泉州.")
        key = _spelling(name, keys)
        entries[key] = entries[key] | {"value": value} if isinstance(entries.get(key), dict) else value
    return {key: entries[key] for key in checked_profile(entries, keys, "--set").values}
