"""Everything that training needs to go on after a kill, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from xxhash import xxh3_128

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
        counters = json.dumps(
            [self.curve, self.step, self.epoch_step, self.epoch_loss, self.scaler.state_dict()]
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        try:
            write_tensors(draft, tensors, {"counters": counters, "checksum": _checksum(tensors, counters)})
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)  # on a full disk, give the room back

    def load(self, path: Path) -> bool:
        """Go on from a checkpoint. If it is damaged, change nothing and return False."""
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118 (no dict)
        except SafetensorError:
            return False
        counters = metadata.get("counters", "")
        if metadata.get("checksum") != _checksum(tensors, counters):
            return False
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = tensor
        self.curve, self.step, self.epoch_step, self.epoch_loss, scaler = json.loads(counters)
        self.scaler.load_state_dict(scaler)
        self.model.load_state_dict(groups.pop("model"))
        self.best = groups.pop("best", {})
        torch.set_rng_state(groups.pop("random")["cpu"])
        moments = {int(index): state for index, state in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        return True


def _checksum(tensors: dict[str, Tensor], counters: str) -> str:
    """A power cut can leave zeros in a file of the right length, which safetensors would read."""
    digest = xxh3_128(counters.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
