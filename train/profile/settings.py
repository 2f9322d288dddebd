"""Settings of the profile chatbot's training, replies and evaluation."""

from typing import Literal

from pydantic import BaseModel, Field

from train.loop_settings import LoopSettings

Variant = Literal["full", "random_positions", "forward_from_value", "value_only", "seq2seq"]


class ProfileBotSettings(LoopSettings, extra="forbid", frozen=True):
    variant: Variant = Field(
        "full",
        description="full, or a comparison: random_positions, forward_from_value, value_only, seq2seq.",
    )
    vocabulary: int = Field(8000, ge=100, description="Most tokens; rarer words are spelt in characters.")
    embedding: int = Field(128, ge=8, description="Width of the token embeddings.")
    hidden: int = Field(128, ge=8, multiple_of=2, description="Width of the encoder and of each decoder.")
    layers: int = Field(1, ge=1, description="GRU layers of the encoder and of each decoder.")
    dropout: float = Field(
        0.1,
        ge=0,
        lt=1,
        description="Dropout on embeddings and decoder states, unless the pairs are read once.",
    )
    post_tokens: int = Field(24, ge=1, description="Only this many tokens at a post's end are read.")
    reply_tokens: int = Field(16, ge=4, description="Longest reply; pairs with a longer one are left out.")
    known_ngrams: int = Field(
        4, ge=1, le=8, description="Each run of this many tokens in an ordinary reply occurs in the corpus."
    )
    retrieval: bool = Field(
        True,
        description="Small talk may be a reply from the corpus, so the model folder holds many of its pairs.",
    )
    batch_size: int = Field(128, ge=8, description="Pairs in a step.")
    epochs: int = Field(10, ge=1, description="Most passes over all pairs, in the first phase.")
    max_steps: int = Field(1400, ge=1, description="Most steps of the first phase, whatever the corpus size.")
    bidirectional_every: int = Field(
        24,
        ge=1,
        description="In the first phase, one batch in this many also trains the bidirectional decoder.",
    )
    profile_steps: int = Field(
        700, ge=1, description="Most steps of the second phase, on triples and labelled posts."
    )
    alpha: float = Field(1.0, gt=0, description="Weight of the detector's loss beside the generation loss.")
    learning_rate: float = Field(6e-3, gt=0, description="The peak learning rate.")
    schedule: Literal["constant", "linear"] = Field(
        "linear", description="constant, or linear: a short warm-up, then decay to zero."
    )
    weight_decay: float = Field(0.02, ge=0, description="Decoupled weight decay.")
    clip: float = Field(1.0, ge=0, description="Largest gradient norm; 0 leaves gradients as they are.")


class ProfileEvaluationSettings(BaseModel, extra="forbid", frozen=True):
    seed: int = Field(0, ge=0, description="Seed of the profiles and posts drawn, and of the replies.")
    split: Literal["valid", "test"] = Field("test", description="The split to measure on.")
    pairs: int = Field(5000, ge=1, description="Most pairs for perplexity, and most posts for the detector.")
    replies: int = Field(200, ge=1, description="Most replies to decode, for each kind of post.")
    samples: int = Field(40, ge=0, description="Replies to keep in samples.json.")
