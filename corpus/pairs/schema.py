"""The settings of `import-pairs`, and the table that it writes."""

import re

import pyarrow as pa
from pydantic import Field, field_validator

from corpus.text.settings import TextSettings
from dialoom.core.records import FileSettings
from dialoom.core.tables import described_schema


class PairSettings(TextSettings, extra="forbid", frozen=True):
    """Reading, cleaning and splitting Chinese post and response pairs."""

    files: dict[str, FileSettings] = Field(
        {}, description="For a file's name or a pattern: its format, columns, encoding, separator or quotes."
    )
    drop_obscene: bool = Field(True, description="Drop pairs with obscene words.")
    blocked_words: tuple[str, ...] = Field((), description="Also drop pairs that hold any of these words.")
    max_chars: int = Field(200, ge=1, le=5000, description="Drop pairs with a longer post or response.")
    max_response_repeats: int = Field(
        5, ge=1, description="How many pairs may share one response of 8 or more characters."
    )
    max_malformed_share: float = Field(
        0.05, ge=0, le=1, description="Refuse a file with a larger share of unreadable rows."
    )
    valid_share: float = Field(0.03, ge=0, le=0.4, description="Share of posts and dialogs for validation.")
    test_share: float = Field(0.03, ge=0, le=0.4, description="Share of posts and dialogs for testing.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seed of the split.")

    @field_validator("blocked_words")
    @classmethod
    def _parted(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        # YAML does not split a list at the marks of a Chinese keyboard.
        if joined := next(filter(re.compile("[，、；]").search, words), None):
            raise ValueError(
                f"'{joined}' is one entry. Put half-width commas between words, and quotes around a phrase with one."
            )
        return words


PAIRS_FILE = "pairs.parquet"


PAIRS = described_schema(
    ("pair_id", pa.int64(), "Row number. Rows are ordered by a hash of the post."),
    ("split", pa.string(), "train, valid or test. Pairs that share a post or a dialog share a split."),
    ("post", pa.string(), "The cleaned post."),
    ("response", pa.string(), "The cleaned response."),
    ("post_tokens", pa.list_(pa.string()), "The post's words. Joined, they give the post."),
    ("response_tokens", pa.list_(pa.string()), "The response's words. Joined, they give the response."),
    (
        "dialog_id",
        pa.int64(),
        "A number that the pairs of one dialog share. Null for a pair that stands alone.",
    ),
    ("turn", pa.int32(), "The post's place in its dialog, from 0. A pair that was dropped leaves a gap."),
    ("given_key", pa.string(), "The profile key that a .keys file gives the post."),
    ("given_positive", pa.bool_(), "Whether a .keys file says that the post asks for the key."),
    ("speaker_gender", pa.string(), "男 or 女, from the responder's own profile."),
    ("speaker_city", pa.string(), "Province and city, from the responder's own profile."),
)
