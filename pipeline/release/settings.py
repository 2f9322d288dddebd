from datetime import date

from pydantic import BaseModel, Field

VERSION = r"^\w[\w.+-]*$"  # it names a folder


class ReleaseSettings(BaseModel, extra="forbid", frozen=True):
    """What both releases say about themselves."""

    version: str = Field("1.0.0", pattern=VERSION, description="`publish` files a release under it.")
    creator: str = Field("unspecified", description="Who made the release.")
    url: str | None = Field(None, description="The release's home page.")
    date_published: date | None = Field(None, description="YYYY-MM-DD. Never read from the clock by a stage.")


class Credits(BaseModel, extra="forbid", frozen=True):
    """The terms of a release's sources."""

    licences: dict[str, str] = Field(
        {},
        description='File name or pattern to licence, such as {"redial*": cc-by-4.0}. The rest are "unknown".',
    )
    attribution: list[str] = Field([], description="Credit lines for the data set card.")
