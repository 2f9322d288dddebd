"""The settings that every model's training shares."""

from typing import Literal

from pydantic import BaseModel, Field


class LoopSettings(BaseModel, extra="forbid", frozen=True):
    seed: int = Field(0, ge=0, description="Seed of the weights, batches and dropout.")
    epochs: int = Field(10, ge=1, description="Most passes over the training data.")
    patience: int = Field(
        3, ge=1, description="Stop after this many epochs without a better validation score."
    )
    learning_rate: float = Field(3e-3, gt=0, description="The peak learning rate.")
    schedule: Literal["constant", "linear"] = Field(
        "constant", description="constant, or linear: a short warm-up, then decay to zero."
    )
    weight_decay: float = Field(0.0, ge=0, description="Decoupled weight decay.")
    clip: float = Field(0.0, ge=0, description="Largest gradient norm; 0 leaves gradients as they are.")
    device: str = Field(
        "auto",
        pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$",
        description="auto (a CUDA card that works, else the CPU), cpu, cuda:N or mps.",
    )
    precision: Literal["auto", "float32"] = Field(
        "auto", description="auto uses mixed precision where the hardware gains from it; or float32."
    )
