from typing import Literal

from pydantic import BaseModel, Field


class TextSettings(BaseModel, extra="forbid", frozen=True):
    """How text is cleaned and cut into words, at import and again when chatting."""

    segmenter: Literal["rjieba", "jieba"] = Field(
        default="rjieba", description="Word segmenter: rjieba or jieba."
    )
    simplify: bool = Field(default=True, description="Fold traditional script to simplified.")
    remove_personal_details: bool = Field(
        default=True, description="Remove @handles, e-mail addresses, and phone, ID and account numbers."
    )
