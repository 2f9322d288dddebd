from typing import Literal

from pydantic import BaseModel, Field

from dialoom.core.records import FileSettings


class DialogSettings(BaseModel, extra="forbid", frozen=True):
    urls: dict[str, str | None] = Field(
        default={}, description="Files to download, each with its SHA-256 or null."
    )
    files: dict[str, FileSettings] = Field(
        default={},
        description="For a file's name or a pattern: its format, columns, encoding, separator or quotes.",
    )
    roles: dict[str | int, Literal["seeker", "recommender", "tool"]] = Field(
        default={}, description="What the files' own names for speakers mean. A tool's messages are left out."
    )
    max_malformed_share: float = Field(
        default=0.05, ge=0, le=1, description="Refuse a file with a larger share of unreadable lines."
    )
    valid_share: float = Field(
        default=0.1,
        ge=0,
        le=0.4,
        description="Share of the latest training dialogs to validate on, if none are given.",
    )
    test_share: float = Field(
        default=0.1,
        ge=0,
        le=0.4,
        description="Share of the latest training dialogs to test on, if none are given.",
    )
