"""A GRU over texts of different lengths. It equals `nn.GRU` on a packed sequence, and trains faster on a CPU.

Everything that need not wait for the previous step is done for all steps at once: the input
projection, the gates' derivatives and the weights' gradient.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

# Torch compiles a bfloat16 kernel for each new matrix shape, which costs more than a few spare rows do.
ROW_MULTIPLE = 16


class Packing(NamedTuple):
    """N places of a padded [B, T] batch, step by step, longest rows first: all tokens, and a little padding."""

    rows: Tensor  # [N]
    steps: Tensor  # [N]
    sizes: list[int]  # rows that are run at each step
    present: Tensor  # [B, T], false at padding

    @classmethod
    def of(cls, present: Tensor) -> Packing:
        order = present.sum(1).argsort(descending=True, stable=True)
        sizes = (present.sum(0) / ROW_MULTIPLE).ceil() * ROW_MULTIPLE
        steps, ranks = (torch.arange(len(order), device=order.device) < sizes[:, None]).nonzero(as_tuple=True)
        return cls(order[ranks], steps, steps.bincount().tolist(), present)

    def pack(self, values: Tensor) -> Tensor:
        """[B, T, ...] to [N, ...]."""
        return values.flatten(0, 1).index_select(0, self.rows * values.shape[1] + self.steps)

    def unpack(self, values: Tensor) -> Tensor:
        """[N, H] to [B, T, H], zero at padding."""
        padded = values.new_zeros(self.present.numel(), values.shape[1])
        places = self.rows * self.present.shape[1] + self.steps
        return padded.index_copy(0, places, values * self.pack(self.present)[:, None]).unflatten(
            0, self.present.shape
        )

    def mirror(self) -> Tensor:
        """[N] indices that reverse each row's tokens. Applied twice, they restore them."""
        starts = torch.tensor([0, *self.sizes[:-1]], device=self.steps.device).cumsum(0)
        ranks = torch.arange(len(self.steps), device=self.steps.device) - starts[self.steps]
        opposite = self.present.sum(1)[self.rows] - 1 - self.steps
        return starts[torch.where(opposite >= 0, opposite, self.steps)] + ranks


def run_gru(cell: nn.Module, inputs: Tensor, packing: Packing, state: Tensor | None = None) -> Tensor:
    """Packed inputs [N, width] to packed states [N, H], from `state` [B, H] or from zero."""
    assert isinstance(cell, nn.GRUCell)  # a ModuleList forgets its members' type
    projected = functional.linear(inputs, cell.weight_ih, cell.bias_ih)
    rows = packing.rows[: packing.sizes[0]]
    first = projected.new_zeros(len(rows), cell.hidden_size) if state is None else state.index_select(0, rows)
    tensors = (tensor.to(projected.dtype) for tensor in (projected, first, cell.weight_hh, cell.bias_hh))
    return _Recurrence.apply(*tensors, packing.sizes)


class _Recurrence(torch.autograd.Function):
    """r, z = sigmoid(x_rz + U_rz h), n = tanh(x_n + r U_n h), h' = (1 - z) n + z h."""

    @staticmethod
    def forward(
        ctx: Any, projected: Tensor, state: Tensor, weight: Tensor, bias: Tensor, sizes: list[int]
    ) -> Tensor:
        hidden, steps = state.shape[1], []
        for inputs in projected.split(sizes):
            previous = state[: len(inputs)]
            recurrent = torch.addmm(bias, previous, weight.T)
            gates = (inputs[:, :-hidden] + recurrent[:, :-hidden]).sigmoid_()
            new = torch.addcmul(inputs[:, -hidden:], gates[:, :hidden], recurrent[:, -hidden:]).tanh_()
            state = torch.lerp(new, previous, gates[:, hidden:])
            steps.append((state, previous, gates, new, recurrent[:, -hidden:]))
        states, *kept = map(torch.cat, zip(*steps, strict=True))
        ctx.sizes = sizes
        ctx.save_for_backward(weight, *kept)
        return states

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, None]:
        weight, previous, gates, new, recurrent = ctx.saved_tensors
        reset, update = gates.chunk(2, 1)
        # How h' changes with the input of n's tanh, and with each of the three parts of U h.
        by_new = (1 - update) * (1 - new * new)
        by_recurrent = by_new * reset
        by_reset, by_update = by_recurrent * recurrent * (1 - reset), (previous - new) * update * (1 - update)
        slopes = torch.stack([by_reset, by_update, by_recurrent], 1)

        gradient = gradient.clone(memory_format=torch.contiguous_format)
        carried = gradient[:0]
        steps = zip(*(tensor.split(ctx.sizes) for tensor in (gradient, slopes, update)), strict=True)
        for total, slope, kept in reversed(list(steps)):
            total[: len(carried)] += carried
            carried = torch.addmm(total * kept, slope.mul_(total[:, None]).flatten(1), weight)
        of_recurrent = slopes.flatten(1)
        of_projected = torch.cat([slopes[:, :2].flatten(1), gradient * by_new], 1)
        return of_projected, carried, of_recurrent.T @ previous, of_recurrent.sum(0), None
