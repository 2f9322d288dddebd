"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

torch.optim.Muon always computes in bfloat16, which most laptops emulate slowly, and one matrix at a time.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

# x -> ax + bx³ + cx⁵, applied a few times, takes every singular value in (0, 1] close to 1.
POLYNOMIAL = (3.4445, -4.7750, 2.0315)
# The root mean square of a typical Adam update. Matching it lets both optimizers share a learning rate.
ADAM_UPDATE_SIZE = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, weight_decay: float) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95, "iterations": 5})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for shape, weights in by_shape.items():
                directions = torch.stack([self._direction(weight, group["momentum"]) for weight in weights])
                updates = orthogonalise(directions, group["iterations"])
                rate = group["lr"] * ADAM_UPDATE_SIZE * max(shape) ** 0.5
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)

    def _direction(self, weight: Tensor, momentum: float) -> Tensor:
        """Nesterov's momentum."""
        assert weight.grad is not None
        state = self.state[weight]
        if not state:
            state["average"] = torch.zeros_like(weight)
        return weight.grad.lerp(state["average"].lerp_(weight.grad, 1 - momentum), momentum)


def orthogonalise(matrices: Tensor, iterations: int) -> Tensor:
    """Newton-Schulz iteration on a stack of matrices: the same singular vectors, with values near 1."""
    if matrices.shape[1] > matrices.shape[2]:  # the Gram matrix of the shorter side is cheaper
        return orthogonalise(matrices.mT, iterations).mT
    a, b, c = POLYNOMIAL
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(iterations):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
