from datetime import date
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, field_validator

VERSION = r"^\w[\w.+-]*$"  # it names a folder


class ReleaseSettings(BaseModel, extra="forbid", frozen=True):
    """What both releases say about themselves."""

    version: str = Field("1.0.0", pattern=VERSION, description="`publish` files a release under it.")
    creator: str = Field("unspecified", description="Who made the release.")
    url: str | None = Field(None, description="The release's home page.")
    date_published: date | None = Field(None, description="YYYY-MM-DD. Never read from the clock by a stage.")

    @field_validator("url")
    @classmethod
    def _public(cls, url: str | None) -> str | None:
        if url and "@" in urlsplit(url).netloc:
            raise ValueError("this is published as it is. Take the user and password out of it.")
        return url


class Credits(BaseModel, extra="forbid", frozen=True):
    """The terms of a release's sources."""

    licences: dict[str, str] = Field(
        {},
        description='File name or pattern to licence, such as {"redial*": cc-by-4.0}. The rest are "unknown".',
    )
    attribution: list[str] = Field([], description="Credit lines for the data set card.")
