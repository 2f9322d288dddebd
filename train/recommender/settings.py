"""Settings of the recommender's training and of KBRD's evaluation."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from train.loop_settings import LoopSettings


class RecommenderSettings(LoopSettings, frozen=True):
    epochs: int = Field(3, ge=1, description="Most passes over the training data.")
    learning_rate: float = Field(8e-3, gt=0, description="Adam's peak learning rate.")
    schedule: Literal["constant", "linear"] = Field(
        "linear", description="constant, or linear: a short warm-up, then decay to zero."
    )
    variant: Literal["default", "paper"] = Field(
        "default", description="paper is KBRD as published; default adds order, speaker, words and dislikes."
    )
    batch_size: int = Field(
        512, ge=1, description="Most cases in a step; a small corpus gets smaller batches."
    )
    sampled_items: int = Field(
        1000, ge=1, description="Default variant: about how many items a step compares its targets with."
    )
    width: int | None = Field(
        None,
        ge=2,
        description="Size of the entity and user vectors; null is 128 for paper and 64 for default.",
    )
    layers: int = Field(1, ge=1, description="R-GCN layers.")
    bases: int | None = Field(None, ge=1, description="R-GCN bases; null is 8 for paper and 1 for default.")
    graph: bool = Field(True, description="false drops every edge: the paper's ablation without the graph.")
    other_entities: bool = Field(
        True, description="false ignores mentions of people, genres and other non-items."
    )
    refit: bool = Field(
        True, description="Once validation has chosen the epochs, train again on train and valid."
    )
    members: int = Field(5, ge=1, description="Default variant: networks to train and average.")
    vocabulary: int = Field(20_000, ge=0, description="Default variant: most words and word pairs to learn.")
    dropout: float = Field(
        0.3, ge=0, lt=1, description="Default variant: share of the user vector dropped in training."
    )
    text_encoder: str | None = Field(
        None, description="Default variant: hub name or folder of a sentence encoder; needs transformers."
    )

    @property
    def vector_width(self) -> int:
        return self.width or (128 if self.variant == "paper" else 64)

    @model_validator(mode="after")
    def _paper_reads_no_text(self) -> Self:
        if self.variant == "paper" and self.text_encoder:
            raise ValueError("variant: paper reads no text; set text_encoder to null or variant to default")
        return self


class KbrdEvaluationSettings(BaseModel, extra="forbid", frozen=True):
    seed: int = Field(0, ge=0, description="Seed of the bootstrap and of the choice of replies.")
    resamples: int = Field(1000, ge=10, description="Bootstrap samples of dialogs behind each 95% interval.")
    generated: int = Field(2000, ge=1, description="Most test replies to decode, for BLEU and distinct-n.")
    samples: int = Field(20, ge=0, description="Decoded replies to keep as examples.")
