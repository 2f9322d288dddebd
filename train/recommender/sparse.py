"""Products of a sparse matrix, whose pattern never changes, with a dense one."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag


def row_offsets(rows: Tensor, count: int) -> Tensor:
    """Where each row starts once the entries are sorted by row, and where the last one ends."""
    return torch.cat([rows.new_zeros(1), torch.bincount(rows, minlength=count).cumsum(0)])


def weighted_sums(columns: Tensor, offsets: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    """A compressed-row matrix times `dense`."""
    return embedding_bag(
        columns,
        dense,
        offsets,
        mode="sum",
        per_sample_weights=values.to(dense.dtype),
        include_last_offset=True,
    )


class SparsePattern(nn.Module):
    """The positions of a matrix's entries, sorted by row. `pattern(values, dense)` is the matrix product.

    Autograd's own backward pass sorts and scatters at every step. Here the transpose is worked out once,
    so the backward pass is a second product.
    """

    columns: Tensor
    offsets: Tensor
    by_column: Tensor
    rows_by_column: Tensor
    column_offsets: Tensor

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        super().__init__()
        self.shape = shape
        by_column = columns.argsort(stable=True)
        for name, tensor in {
            "columns": columns,
            "offsets": row_offsets(rows, shape[0]),
            "by_column": by_column,
            "rows_by_column": rows[by_column],
            "column_offsets": row_offsets(columns, shape[1]),
        }.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, values: Tensor, dense: Tensor) -> Tensor:
        with torch.autocast(dense.device.type, enabled=False):
            if dense.device.type != "cpu":  # not every device has the sparse product that `_Product` needs
                return weighted_sums(self.columns, self.offsets, values, dense.float())
            return _Product.apply(self, values.float(), dense.float())


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: SparsePattern, values: Tensor, dense: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(values, dense)
        # Detached, embedding_bag skips the bookkeeping for its own backward pass.
        return weighted_sums(pattern.columns, pattern.offsets, values.detach(), dense.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor]:
        pattern, gradient = ctx.pattern, gradient.contiguous()
        values, dense = (tensor.detach() for tensor in ctx.saved_tensors)
        of_dense = weighted_sums(
            pattern.rows_by_column, pattern.column_offsets, values[pattern.by_column], gradient
        )
        if not ctx.needs_input_grad[1]:
            return None, None, of_dense
        with warnings.catch_warnings(action="ignore"):  # torch calls its sparse layouts a beta
            entries = torch.sparse_csr_tensor(pattern.offsets, pattern.columns, values, pattern.shape)
        return None, torch.sparse.sampled_addmm(entries, gradient, dense.T, beta=0).values(), of_dense
