"""The one training loop: early stopping, mixed precision, curves and checkpoints."""

import json
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from xxhash import xxh3_128

from dialoom.core.errors import InputError
from train.devices import pick_device, reduced_precision, unusable_cards
from train.loop_settings import LoopSettings
from train.muon import Muon
from train.saving import write_tensors

WARM_UP_SHARE = 0.05
Curve = list[dict[str, float]]
OnProgress = Callable[[int, int | None], None]
"""Takes the count done, and the total if that is known."""


def silently(done: int, total: int | None) -> None:
    pass


@dataclass
class TrainingState:
    """Everything that training needs to go on after a kill. It is saved as one safetensors file."""

    model: nn.Module
    optimizers: list[torch.optim.Optimizer]
    scaler: torch.amp.GradScaler
    curve: list[dict[str, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    step: int = 0
    epoch_step: int = 0
    epoch_loss: float = 0.0

    @property
    def groups(self) -> list[dict[str, Any]]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]

    def save(self, path: Path) -> None:
        groups = {
            "model": self.model.state_dict(),
            "best": self.best,
            "random": {"cpu": torch.get_rng_state()},
        }
        for number, optimizer in enumerate(self.optimizers):
            groups |= {f"{number}.{index}": state for index, state in optimizer.state_dict()["state"].items()}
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
            with safe_open(path, "pt", backend="pread") as file:
                metadata = file.metadata() or {}
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (no dict)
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
        moments: list[dict[int, dict[str, Tensor]]] = [{} for _ in self.optimizers]
        for group, state in groups.items():
            number, index = group.split(".")
            moments[int(number)][int(index)] = state
        for optimizer, own in zip(self.optimizers, moments, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": own})
        return True


def _checksum(tensors: dict[str, Tensor], counters: str) -> str:
    """A power cut can leave zeros in a file of the right length, which safetensors would read."""
    digest = xxh3_128(counters.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()


class Task(Protocol):
    """What a model learns from."""

    @property
    def steps_per_epoch(self) -> int:
        """Paces the schedule and the progress bar, so it may be an estimate."""

    def batches(self, epoch: int, rng: np.random.Generator) -> Iterable[Any]:
        """Draw randomness from `rng` alone: a resumed run draws the batches again and skips those done."""

    def loss(self, batch: Any) -> Tensor:
        """The batch's mean loss. The task moves the batch to the model's device."""

    def validate(self) -> dict[str, float]:
        """Figures for the curve. The first decides early stopping; without any, the last epoch is kept."""


@dataclass
class Run:
    """Where a model's phases report and keep checkpoints. The defaults do neither."""

    checkpoints: Path | None = None
    checkpoint_seconds: float = 30
    on_progress: OnProgress = silently
    on_epoch: Callable[[str, dict[str, float]], None] = lambda phase, figures: None
    on_notice: Callable[[str], None] = lambda words: None
    curves: dict[str, Curve] = field(default_factory=dict)


def fit(
    model: nn.Module,
    task: Task,
    settings: LoopSettings,
    run: Run | None = None,
    *,
    phase: str = "train",
    maximise: bool = False,
    groups: list[dict[str, Any]] | None = None,
    cpu_bfloat16: bool = False,
) -> Curve:
    """Train `model`, leave it in eval mode with its best epoch's weights, and return one row per epoch.

    `maximise` says that a higher validation figure is better. `groups` are optimizer parameter groups:
    those with `"muon": True` hold matrices that Muon trains, and AdamW trains the rest.
    The clock decides only when checkpoints are written, never what is computed.
    """
    run = run or Run()
    device, precision = pick_device(settings.device), reduced_precision(settings, cpu_bfloat16)
    if settings.device == "auto" and not run.curves:
        for card, fault in unusable_cards().items():
            run.on_notice(f"{card} does not work ({fault}), so training uses {device}.")
    model.to(device)
    groups = groups or [{"params": [weight for weight in model.parameters() if weight.requires_grad]}]
    optimizers = _optimizers(groups, settings)
    state = TrainingState(
        model, optimizers, torch.amp.GradScaler(device.type, enabled=precision == torch.float16)
    )
    peak_rates = [group["lr"] for group in state.groups]
    torch.manual_seed(settings.seed)
    checkpoint = run.checkpoints / f"{phase}.safetensors" if run.checkpoints else None
    if checkpoint and checkpoint.exists():
        if state.load(checkpoint):
            run.on_notice(f"{phase}: resuming from the last checkpoint.")
        else:
            run.on_notice(f"{phase}: {checkpoint} is damaged, so this phase starts again.")

    total, saved = settings.epochs * task.steps_per_epoch, time.monotonic()
    while (
        len(state.curve) < settings.epochs and _epochs_since_best(state.curve, maximise) < settings.patience
    ):
        epoch = len(state.curve)
        model.train()
        batches = task.batches(epoch, np.random.default_rng([settings.seed, epoch]))
        for batch in islice(batches, state.epoch_step, None):
            for group, peak in zip(state.groups, peak_rates, strict=True):
                group["lr"] = peak * (_linear_rate(state.step, total) if settings.schedule == "linear" else 1)
            with torch.autocast(device.type, precision, enabled=precision is not None):
                loss = task.loss(batch)
            _descend(state, loss, settings.clip)
            run.on_progress(state.step, total)
            if checkpoint and time.monotonic() - saved >= run.checkpoint_seconds:
                state.save(checkpoint)
                saved = time.monotonic()
        _finish_epoch(state, task, phase, maximise)
        run.on_epoch(phase, state.curve[-1])

    if checkpoint:
        state.save(checkpoint)  # so that a kill in a later phase does not repeat this one
    if state.best:
        model.load_state_dict(state.best)
    model.zero_grad()
    model.eval()
    run.curves[phase] = state.curve
    return state.curve


def best_epoch(curve: Curve, maximise: bool) -> int:
    """The number, from 1, of the epoch whose weights `fit` keeps. The earliest wins a tie."""
    scores = [list(row.values())[2] for row in curve if len(row) > 2]  # after "epoch" and "train_loss"
    if not scores:
        return len(curve)
    return scores.index(max(scores) if maximise else min(scores)) + 1


def _epochs_since_best(curve: Curve, maximise: bool) -> int:
    return len(curve) - best_epoch(curve, maximise)


def _optimizers(groups: list[dict[str, Any]], settings: LoopSettings) -> list[torch.optim.Optimizer]:
    rate, decay = settings.learning_rate, settings.weight_decay
    plain = [group for group in groups if not group.get("muon")]
    matrices = [group for group in groups if group.get("muon")]
    adam = torch.optim.AdamW(plain, lr=rate, weight_decay=decay, fused=True)
    return [adam, Muon(matrices, rate, decay)] if matrices else [adam]


def _linear_rate(step: int, total: int) -> float:
    warm_up = max(1.0, WARM_UP_SHARE * total)
    return min((step + 1) / warm_up, max(total - step, 1) / max(total - warm_up, 1), 1.0)


def _descend(state: TrainingState, loss: Tensor, clip: float) -> None:
    for optimizer in state.optimizers:
        optimizer.zero_grad()
    state.scaler.scale(loss).backward()
    if clip:
        for optimizer in state.optimizers:
            state.scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(state.model.parameters(), clip, foreach=True)
    for optimizer in state.optimizers:
        state.scaler.step(optimizer)
    state.scaler.update()
    state.step += 1
    state.epoch_step += 1
    state.epoch_loss += loss.item()


def _finish_epoch(state: TrainingState, task: Task, phase: str, maximise: bool) -> None:
    epoch = len(state.curve) + 1
    if not math.isfinite(state.epoch_loss):
        raise InputError(
            f"The loss of phase '{phase}' diverged in epoch {epoch}. Lower learning_rate in params.yaml."
        )
    state.model.eval()
    with torch.no_grad():
        figures = task.validate()
    state.curve.append({"epoch": epoch, "train_loss": state.epoch_loss / max(state.epoch_step, 1), **figures})
    state.epoch_step, state.epoch_loss = 0, 0.0
    if figures and best_epoch(state.curve, maximise) == epoch:
        state.best = {name: tensor.clone() for name, tensor in state.model.state_dict().items()}
