"""A relational graph convolution that computes only the entities asked for.

    h_v = Σ_r mean_{w ∈ N_r(v)} W_r x_w + W_0 x_v + b,    W_r = Σ_b a_rb V_b

The first layer's input is one-hot, so there V_b x_w is a row of parameters. Rows are kept only for
entities that can reach a target; the others would never get a gradient.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from train.recommender.matrices import Ragged


def indices(array: np.ndarray, beside: Tensor) -> Tensor:
    """Index work is done in NumPy, so that a step never waits for an accelerator to report a size."""
    return torch.from_numpy(array.astype(np.int64)).to(beside.device)


def weighted_sums(columns: Ragged, weights: Tensor, dense: Tensor) -> Tensor:
    """A compressed-row matrix times `dense`."""
    return embedding_bag(
        indices(columns.values, dense),
        dense,
        indices(columns.offsets, dense),
        mode="sum",
        per_sample_weights=weights.to(dense),
        include_last_offset=True,
    )


class Edges(NamedTuple):
    """Typed edges between entity ids. A message travels from `source` to `target`."""

    source: np.ndarray
    relation: np.ndarray
    target: np.ndarray

    def where(self, keep: np.ndarray) -> Edges:
        return Edges(self.source[keep], self.relation[keep], self.target[keep])

    def into(self, entities: np.ndarray) -> Edges:
        return self.where(np.isin(self.target, entities))


class RelationalLayer(nn.Module):
    """One layer, from the sorted entities `inputs` to the sorted entities `targets`.

    Without `inputs` the layer is featureless, and has parameters for its `sources` and `targets` alone.
    """

    def __init__(
        self,
        edges: Edges,
        targets: np.ndarray,
        relations: int,
        width: int,
        bases: int,
        inputs: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        edges = edges.into(targets)
        edges = edges.where(edges.target.argsort(stable=True))
        sources, self.source_rows = np.unique(edges.source, return_inverse=True)
        target_rows = targets.searchsorted(edges.target)
        groups = target_rows * relations + edges.relation
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.edges = Ragged.grouped(np.arange(len(groups)), target_rows, len(targets))
        self.relations, self.shares = edges.relation, (1 / sizes[group]).astype(np.float32)

        self.featureless = inputs is None
        if inputs is not None:
            sources, targets = inputs.searchsorted(sources), inputs.searchsorted(targets)
        self.sources, self.targets = sources, targets
        self.basis = _glorot(len(sources) if self.featureless else width, bases, width)
        self.coefficients = _glorot(relations, bases)
        self.root = _glorot(len(targets) if self.featureless else width, width)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, rows: np.ndarray, features: Tensor | None = None) -> Tensor:
        """The vectors of `targets[rows]`."""
        basis: Tensor = self.basis  # [sources, bases, width]
        _, bases, width = basis.shape
        if features is None:
            root = self.root.index_select(0, indices(rows, basis))
        else:
            root = features[indices(self.targets[rows], basis)] @ self.root
            basis = features[indices(self.sources, basis)] @ basis.flatten(1)
        edges, offsets = self.edges.take(rows)
        columns = Ragged((self.source_rows[edges, None] * bases + np.arange(bases)).ravel(), offsets * bases)
        coefficients = self.coefficients.index_select(0, indices(self.relations[edges], basis))
        weights = coefficients * torch.from_numpy(self.shares[edges, None]).to(basis.device)
        return weighted_sums(columns, weights.flatten(), basis.float().view(-1, width)) + root + self.bias


class RGCN(nn.Module):
    """Vectors of the sorted entities `targets`. There is a ReLU between layers."""

    def __init__(
        self, edges: Edges, targets: np.ndarray, relations: int, width: int, bases: int, layers: int
    ) -> None:
        super().__init__()
        self.reached = [targets]
        for _ in range(layers - 1):
            self.reached.insert(0, np.union1d(self.reached[0], edges.into(self.reached[0]).source))
        self.layers = nn.ModuleList(
            RelationalLayer(edges, outputs, relations, width, bases, inputs)
            for inputs, outputs in zip([None, *self.reached], self.reached, strict=False)
        )

    def forward(self, rows: np.ndarray) -> Tensor:
        """Those of `targets[rows]`, [rows, width]."""
        features = None
        for layer, outputs in zip(self.layers, self.reached[:-1], strict=False):
            features = layer(np.arange(len(outputs)), features).relu()
        return self.layers[-1](rows, features)


def _glorot(*shape: int) -> nn.Parameter:
    bound = math.sqrt(6 / (shape[0] + shape[-1]))
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
