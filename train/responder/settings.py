"""Settings of the responder: its sizes, its training and the way it writes."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from train.loop_settings import LoopSettings


class ResponderSettings(LoopSettings, frozen=True):
    epochs: int | None = Field(  # type: ignore[assignment]
        default=None, ge=1, description="Most passes over the data; null is 1, or 2 under 40,000 replies."
    )
    learning_rate: float = Field(default=0.012, gt=0, description="Peak learning rate, of Muon and Adam.")
    schedule: Literal["constant", "linear"] = Field(
        default="linear", description="constant, or linear: a short warm-up, then decay to zero."
    )
    clip: float = Field(
        default=1.0, ge=0, description="Largest gradient norm; 0 leaves gradients as they are."
    )
    batch_size: int = Field(
        default=96, ge=1, description="Replies in a batch; a small corpus gets smaller batches."
    )
    width: int = Field(default=128, ge=2, description="Size of the token vectors. The paper has 300.")
    layers: int = Field(default=2, ge=1, description="Layers of the decoder.")
    encoder_layers: int = Field(default=1, ge=1, description="Layers of the encoder. The paper has 2.")
    heads: int = Field(default=2, ge=1, description="Attention heads; must divide width.")
    feed_forward: int = Field(default=256, ge=1, description="Hidden size of each layer. The paper has 300.")
    dropout: float = Field(
        default=0.0, ge=0, lt=1, description="Dropout on each sub-layer's output; try 0.1 with many epochs."
    )
    cut_rate: float = Field(
        default=0.25,
        ge=0,
        le=1,
        description="Share of the seeker's turns at which training hides all earlier ones.",
    )
    vocabulary_bias: bool = Field(
        default=True, description="Bias the words by the recommender's user vector."
    )
    bias_hidden: int = Field(default=32, ge=1, description="Hidden size of that bias. The paper has 512.")
    bias_dropout: float = Field(
        default=0.5, ge=0, lt=1, description="Dropout on that bias's input and hidden layer."
    )
    min_count: int = Field(
        default=2, ge=1, description="A word must occur this often to be in the vocabulary."
    )
    max_words: int = Field(default=8_000, ge=10, description="Largest vocabulary.")
    frequent_words: int = Field(
        default=512,
        ge=10,
        description="Words in the softmax's first level; max_words makes it a plain softmax.",
    )
    turn_tokens: int = Field(default=64, ge=4, le=1024, description="Tokens kept of one turn.")
    context_tokens: int = Field(
        default=384, ge=16, le=8192, description="Most tokens of a dialog read at once."
    )

    @model_validator(mode="after")
    def sizes_fit(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        if self.context_tokens <= 2 * self.turn_tokens:
            raise ValueError("context_tokens must be more than twice turn_tokens")
        return self


class Decoding(BaseModel, extra="forbid", frozen=True):
    """How a reply is written. It needs no training, so it is chosen when chatting."""

    method: Literal["sample", "greedy", "beam"] = "sample"
    candidates: int = Field(
        default=8, ge=1, le=64, description="Samples to choose from, or the beam's width."
    )
    temperature: float = Field(
        default=0.9, gt=0, description="Below 1, samples keep closer to the likeliest words."
    )
    min_p: float = Field(
        default=0.05, ge=0, le=1, description="Sample no word below this share of the likeliest."
    )
    recommend_share: float = Field(
        default=0.35, gt=0, le=1, description="Recommend when at least this share of the samples do."
    )
    token_bonus: float = Field(
        default=1.6, description="Log-probability added per token, against curt stock lines."
    )
    max_items: int = Field(default=3, ge=0, description="Most items in a reply.")
    max_tokens: int = Field(default=32, ge=2, le=1024, description="Longest reply.")
    seed: int = Field(default=0, ge=0, description="With the conversation, decides the samples.")
