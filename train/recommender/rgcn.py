"""A relational graph convolution that computes only the entities asked for.

    h_v = Σ_r mean_{w ∈ N_r(v)} W_r x_w + W_0 x_v + b,    W_r = Σ_b a_rb V_b

The first layer's input is one-hot, so there V_b x_w is a row of parameters. Rows are kept only for
entities that can reach a target; the others would never get a gradient.
"""

import math
from typing import NamedTuple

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


class Edges(NamedTuple):
    """Typed edges between entity ids. A message travels from `source` to `target`."""

    source: Tensor
    relation: Tensor
    target: Tensor

    def where(self, keep: Tensor) -> Edges:
        return Edges(self.source[keep], self.relation[keep], self.target[keep])

    def into(self, entities: Tensor) -> Edges:
        return self.where(torch.isin(self.target, entities))


class RelationalLayer(nn.Module):
    """One layer, from the sorted entities `inputs` to the sorted entities `targets`.

    Without `inputs` the layer is featureless, and has parameters for its `sources` and `targets` alone.
    """

    sources: Tensor
    targets: Tensor
    message_relations: Tensor
    basis_rows: Tensor
    basis_offsets: Tensor
    edge_messages: Tensor
    edge_offsets: Tensor
    shares: Tensor

    def __init__(
        self,
        edges: Edges,
        targets: Tensor,
        relations: int,
        width: int,
        bases: int,
        inputs: Tensor | None = None,
    ) -> None:
        super().__init__()
        edges = edges.into(targets)
        edges = edges.where(edges.target.argsort(stable=True))
        sources, source_row = edges.source.unique(return_inverse=True)
        target_row = torch.searchsorted(targets, edges.target)

        # An entity sends the same message along all its edges of one relation, so that is computed once.
        messages, message_row = (source_row * relations + edges.relation).unique(return_inverse=True)
        _, group, sizes = (target_row * relations + edges.relation).unique(
            return_inverse=True, return_counts=True
        )

        self.featureless = inputs is None
        if inputs is not None:
            sources, targets = torch.searchsorted(inputs, sources), torch.searchsorted(inputs, targets)
        for name, tensor in {
            "sources": sources,
            "targets": targets,
            "message_relations": messages % relations,
            "basis_rows": ((messages // relations)[:, None] * bases + torch.arange(bases)).flatten(),
            "basis_offsets": torch.arange(len(messages) + 1) * bases,
            "edge_messages": message_row,
            "edge_offsets": row_offsets(target_row, len(targets)),
            "shares": 1 / sizes[group],
        }.items():
            self.register_buffer(name, tensor, persistent=False)

        self.basis = _glorot(len(sources) if self.featureless else width, bases, width)
        self.coefficients = _glorot(relations, bases)
        self.root = _glorot(len(targets) if self.featureless else width, width)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, features: Tensor | None = None) -> Tensor:
        basis: Tensor = self.basis  # [sources, bases, width]
        root: Tensor = self.root  # [targets, width]
        if features is not None:
            basis, root = features[self.sources] @ basis.flatten(1), features[self.targets] @ root
        coefficients = self.coefficients.index_select(0, self.message_relations).flatten()
        basis = basis.float().view(-1, len(self.bias))
        messages = weighted_sums(self.basis_rows, self.basis_offsets, coefficients, basis)
        return weighted_sums(self.edge_messages, self.edge_offsets, self.shares, messages) + root + self.bias


class RGCN(nn.Module):
    """Vectors of the sorted entities `targets`, [targets, width]. There is a ReLU between layers."""

    def __init__(
        self, edges: Edges, targets: Tensor, relations: int, width: int, bases: int, layers: int
    ) -> None:
        super().__init__()
        reached = [targets]
        for _ in range(layers - 1):
            reached.insert(0, torch.cat([reached[0], edges.into(reached[0]).source]).unique())
        self.layers = nn.ModuleList(
            RelationalLayer(edges, outputs, relations, width, bases, inputs)
            for inputs, outputs in zip([None, *reached], reached, strict=False)
        )

    def forward(self) -> Tensor:
        first, *others = self.layers
        vectors = first()
        for layer in others:
            vectors = layer(vectors.relu())
        return vectors


def _glorot(*shape: int) -> nn.Parameter:
    bound = math.sqrt(6 / (shape[0] + shape[-1]))
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
