"""Picks the device and the arithmetic."""

import torch

from dialoom.core.errors import InputError
from train.loop_settings import LoopSettings


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"device: {name} was asked for, but torch finds no such GPU. Set device: auto.")
    return device


def reduced_precision(settings: LoopSettings, cpu_bfloat16: bool) -> torch.dtype | None:
    """The type to autocast to, or None. `cpu_bfloat16` says that the model's time goes to dense products."""
    kind = pick_device(settings.device).type
    if settings.precision == "float32":
        return None
    if kind == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    # Without these instructions bfloat16 is emulated, and slower than float32.
    if kind == "cpu" and cpu_bfloat16 and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None
