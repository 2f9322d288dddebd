"""Everything that training needs to go on after a kill, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

from train.folders import write_tensors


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
        tensors = {
            f"{group}/{name}": tensor for group, members in groups.items() for name, tensor in members.items()
        }
        counters = [self.curve, self.step, self.epoch_step, self.epoch_loss, self.scaler.state_dict()]
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        try:
            write_tensors(draft, tensors, {"counters": json.dumps(counters)})
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)  # on a full disk, give the room back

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
