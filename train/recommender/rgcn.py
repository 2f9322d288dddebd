"""A relational graph convolution that computes only the entities asked for.

    h_v = Σ_r mean_{w ∈ N_r(v)} W_r x_w + W_0 x_v + b,    W_r = Σ_b a_rb V_b

The first layer's input is one-hot, so there V_b x_w is a row of parameters. Rows are kept only for
entities that can reach a target; the others would never get a gradient.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from train.recommender.sparse import SparsePattern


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
        basis_rows = (messages // relations)[:, None] * bases + torch.arange(bases)
        self.compose = SparsePattern(
            torch.arange(len(messages)).repeat_interleave(bases),
            basis_rows.flatten(),
            (len(messages), len(sources) * bases),
        )
        self.gather = SparsePattern(target_row, message_row, (len(targets), len(messages)))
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
        coefficients = self.coefficients.index_select(0, self.message_relations)
        messages = self.compose(coefficients.flatten(), basis.view(-1, len(self.bias)))
        return self.gather(self.shares, messages) + root + self.bias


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
