from pydantic import BaseModel, Field


class DialogSettings(BaseModel, extra="forbid", frozen=True):
    urls: dict[str, str | None] = Field(
        default={}, description="Files to download, each with its SHA-256 or null."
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
