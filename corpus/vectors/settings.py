from pydantic import BaseModel, Field


class VectorSettings(BaseModel, extra="forbid", frozen=True):
    """Word vectors: trained on the pairs, unless inputs.vectors holds a word2vec file."""

    dimensions: int = Field(100, ge=2, le=1000, description="Width of the trained vectors.")
    window: int = Field(5, ge=1, le=20, description="How many words on each side are a word's context.")
    min_count: int = Field(2, ge=1, description="Rarer words get no trained vector.")
    max_words: int = Field(100_000, ge=10, description="Size of the vocabulary, most frequent words first.")
    max_pairs: int = Field(2_000_000, ge=1, description="Use a sample of about this many pairs, at most.")
    character_weight: float = Field(
        0.7, ge=0, le=10, description="How far a word moves towards the words that share its characters."
    )
    seed: int = Field(0, ge=0, description="Seed of the randomised SVD.")
