from pydantic import BaseModel, Field


class LinkSettings(BaseModel, extra="forbid", frozen=True):
    min_score: float = Field(
        default=0.3, gt=0, le=1, description="An item with no candidate this good is absent."
    )
    min_margin: float = Field(
        default=0.1, ge=0, le=1, description="An item is ambiguous if its best two are closer."
    )
    min_linked: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="Stop if a smaller share of the items is in the graph or has facts.",
    )
    min_confidence: float = Field(
        default=0.5,
        gt=0,
        lt=1,
        description="How likely typed words must be a name, not everyday words, to be linked.",
    )
    misspellings: bool = Field(default=True, description="Also link misspelt names.")
