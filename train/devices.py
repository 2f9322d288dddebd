"""Picks the device and the arithmetic."""

import warnings
from functools import cache

import torch
from torch.nn.functional import embedding_bag

from dialoom.core.errors import InputError
from train.loop_settings import LoopSettings


def pick_device(name: str = "auto") -> torch.device:
    """The named device, or for `auto` the first CUDA card that works, and failing that the CPU."""
    if name == "auto":
        return torch.device(next((card for card in _cards() if not _fault(card)), "cpu"))
    if name != "cpu" and (fault := _fault(name)):
        raise InputError(f"device: {name} does not work here ({fault}). Set device: auto in params.yaml.")
    return torch.device(name)


def unusable_cards() -> dict[str, str]:
    """The CUDA cards that torch finds but cannot compute on, each with the reason."""
    return {card: fault for card in _cards() if (fault := _fault(card))}


def reduced_precision(settings: LoopSettings, cpu_bfloat16: bool) -> torch.dtype | None:
    """The type to autocast to, or None. `cpu_bfloat16` says that the model's time goes to dense products."""
    device = pick_device(settings.device)
    if settings.precision == "float32":
        return None
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.get_device_capability(device) >= (8, 0) else torch.float16
    # Without these instructions bfloat16 is emulated, and slower than float32.
    if device.type == "cpu" and cpu_bfloat16 and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None


def _cards() -> list[str]:
    with warnings.catch_warnings(action="ignore"):  # torch warns of an old driver, and counts no card
        return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


@cache
def _fault(device: str) -> str | None:
    """Why the device cannot train. Torch lists cards that it has no kernels for, so only a trial tells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _trial_step(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        first_sentence = str(error).strip().partition("\n")[0].partition(". ")[0]
        return first_sentence or type(error).__name__
    return None


@torch.enable_grad()
def _trial_step(device: str) -> None:
    weights = torch.ones(2, 2, device=device, requires_grad=True)
    rows = torch.tensor([[0, 1]], device=device)
    loss = (embedding_bag(rows, weights, mode="sum", per_sample_weights=weights[:1]) @ weights).sum()
    loss.backward()
    loss.item()  # a card reports its errors only when a result is read
