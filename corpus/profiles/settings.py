"""Settings of profile mining and position labelling."""

from typing import Literal

from pydantic import BaseModel, Field


class MiningSettings(BaseModel, extra="forbid", frozen=True):
    max_post_length: int = Field(
        60, ge=1, le=1000, description="A post with more characters is no question about the listener."
    )
    statements: bool = Field(True, description="Also mine what speakers say of themselves unasked.")
    min_confidence: float = Field(
        0.7, gt=0, le=1, description="A value that the miner is less sure of is no triple."
    )
    classifier_threshold: float = Field(
        0.9, gt=0.5, le=1, description="Probability at which the classifier adds a question; 1 turns it off."
    )


class PositionSettings(BaseModel, extra="forbid", frozen=True):
    method: Literal["guided", "cosine", "paper"] = Field(
        "guided",
        description="guided: cosine, helped by the mined value; cosine: unaided; paper: the plain argmax.",
    )
    min_margin: float = Field(
        0.05, ge=0, le=2, description="A label that leads the next token by less is marked doubtful."
    )
