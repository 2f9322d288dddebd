"""Cross-entropy over many classes. It passes over the logits half as often as autograd does."""

from typing import Any

import torch
from torch import Tensor


def cross_entropies(logits: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """-log softmax(logits)[rows, columns]. A row may have several targets, or none."""
    return _CrossEntropies.apply(logits, rows, columns)


class _CrossEntropies(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        probabilities = logits.softmax(1)
        ctx.save_for_backward(probabilities, rows, columns)
        return -probabilities[rows, columns].float().clamp(min=torch.finfo().tiny).log()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        probabilities, rows, columns = ctx.saved_tensors
        shares = gradient.to(probabilities.dtype)
        of_rows = gradient.new_zeros(len(probabilities)).index_add_(0, rows, shares.float()).to(shares.dtype)
        of_logits = probabilities.mul_(of_rows[:, None])
        return of_logits.index_put_((rows, columns), -shares, accumulate=True), None, None
