"""Everything that training needs to go on after a kill, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn


@dataclass
class TrainingState:
    model: nn.Module
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    step: int = 0
    epoch_step: int = 0
    epoch_loss: float = 0.0

    def save(self, path: Path) -> None:
        groups = {
            "model": self.model.state_dict(),
            "best": self.best,
            "random": {"cpu": torch.get_rng_state()},
        }
        groups |= {str(index): state for index, state in self.optimizer.state_dict()["state"].items()}
        # Copies, because safetensors refuses tied weights.
        tensors = {
            f"{group}/{name}": tensor.to("cpu", copy=True).contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        counters = [self.curve, self.step, self.epoch_step, self.epoch_loss, self.scaler.state_dict()]
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        save_file(tensors, draft, {"counters": json.dumps(counters)})
        draft.replace(path)

    def load(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            counters = json.loads(file.metadata()["counters"])
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        self.curve, self.step, self.epoch_step, self.epoch_loss, scaler = counters
        self.scaler.load_state_dict(scaler)
        self.model.load_state_dict(groups.pop("model"))
        self.best = groups.pop("best", {})
        torch.set_rng_state(groups.pop("random")["cpu"])
        moments = {int(index): state for index, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
