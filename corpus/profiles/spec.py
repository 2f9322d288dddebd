"""The profile spec: which keys a profile has, and how people ask for and state each."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from corpus.languages.chinese import LANGUAGE
from corpus.languages.language import any_of, either
from corpus.text.folding import folded
from dialoom.core.tables import written_by
from dialoom.core.yaml_files import read_yaml, validate

BUILT_IN = Path(__file__).with_name("profile_spec.yaml")
SPEC_FILE = "profile_spec.json"
SLOT = "<value>"


def _one_value(text: str) -> str:
    if re.search("[,;、]", text):
        raise ValueError(
            f"'{text}' holds several values; write a list with half-width commas, as in [猫, 狗]"
        )
    return text


def _separate(questions: list[str]) -> list[str]:
    """YAML does not split a list at full-width commas, which by now are folded."""
    if len(questions) == 1 and re.search("[,、]", questions[0]):
        raise ValueError(f"'{questions[0]}' is one question; give several, between half-width commas")
    return questions


def _unspaced(values: list[str]) -> list[str]:
    if len(values) == 1 and re.search("[一-鿿] +[一-鿿]", values[0]):
        raise ValueError(f"'{values[0]}' is one value; give several, between half-width commas")
    return values


def _with_one_slot(text: str) -> str:
    if text.count(SLOT) != 1:
        raise ValueError(f"'{text}' must hold {SLOT} once, where the value stands")
    return text


def _regular_expression(pattern: str) -> str:
    try:
        if re.compile(pattern).fullmatch(""):
            raise ValueError(f"'{pattern}' matches empty text; make one part of it required")
        # It will be one part among several of a larger pattern, which global flags and named groups cannot be.
        re.compile(f"(?:{pattern})|(?:{pattern})" if "(?" in pattern else "")
        pc.match_substring_regex(pa.array([""]), pattern)
    except (re.error, pa.ArrowInvalid) as error:
        raise ValueError(f"'{pattern}' is no RE2 regular expression ({error})") from None
    return pattern


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
# The corpus has no traditional script or full-width forms, so an example with them would never match.
Example = Annotated[Text, AfterValidator(folded), StringConstraints(min_length=1)]
Value = Annotated[Example, AfterValidator(_one_value)]
Answer = Annotated[Example, AfterValidator(_with_one_slot)]
Pattern = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_regular_expression)]
Frame = Annotated[Pattern, AfterValidator(_with_one_slot)]


class KeySpec(BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True):
    """One key. The examples are enough; the patterns make mining more exact."""

    questions: Annotated[list[Example], AfterValidator(_separate)] = Field(
        min_length=1, description="Posts that ask the listener for the value."
    )
    values: Annotated[list[Value], AfterValidator(_unspaced)] = Field(
        min_length=1, description="Values, as a profile would hold them."
    )
    answers: list[Answer] = Field([], description="Replies that give the value, with <value> in its place.")
    negatives: list[Example] = Field([], description="Posts on the topic that ask nothing of the listener.")
    checks: list[Answer] = Field([], description="Yes/no questions, with <value> in place of the guess.")
    units: list[Value] = Field(
        [], description="Units and suffixes that follow a value and are no part of it."
    )
    synonyms: dict[Value, list[Value]] = Field({}, description="Other words for a value.")

    topic: Pattern | None = Field(None, description="Words that put a post on this topic.")
    asks: list[Pattern] = Field([], description="What follows 'you' in a question.")
    guesses: list[Pattern] = Field([], description="What follows 'you' in a yes/no question.")
    unclear: Pattern | None = Field(None, description="Questions that without 'you' may be about anything.")
    states: list[Frame] = Field([], description="What follows 'I' in a statement about oneself.")
    replies: list[Frame] = Field([], description="Clauses of a reply in which any word is the value.")
    value_list: Literal["places"] | None = Field(None, description="A built-in list of further values.")
    value_pattern: Pattern | None = Field(None, description="Values beyond the listed ones.")
    value_tags: list[str] = Field([], description="Parts of speech (jieba's tags) of unlisted values.")
    answer_tags: list[str] = Field([], description="Further tags, trusted only after a clear question.")
    not_values: Pattern | None = Field(None, description="Text that only looks as if it held a value.")

    @property
    def listed_values(self) -> list[str]:
        built_in = LANGUAGE.word_list(self.value_list) if self.value_list else []
        return [*self.values, *(word for words in self.synonyms.values() for word in words), *built_in]

    @property
    def any_value(self) -> str:
        """A pattern for the listed values and the others."""
        return either(filter(None, [self.value_pattern, any_of(self.listed_values)]))

    def canonical(self, value: str) -> str:
        """The listed value that `value` is another word for, else `value` itself."""
        return next((listed for listed, words in self.synonyms.items() if value in words), value)


class ProfileSpec(BaseModel, extra="forbid", frozen=True):
    keys: dict[Text, KeySpec] = Field(min_length=1, max_length=100)

    @classmethod
    def read(cls, path: Path | None = None) -> Self:
        """The spec in a YAML file, by default the built-in one."""
        path = path or BUILT_IN
        return validate(cls, read_yaml(path, numbers_as_text=True), path)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The spec that `save` left in an artifact, release or model folder."""
        return cls.model_validate_json(written_by("mine-profiles", folder / SPEC_FILE).read_bytes())

    def save(self, folder: Path) -> None:
        (folder / SPEC_FILE).write_bytes(self.model_dump_json(indent=1).encode() + b"\n")
