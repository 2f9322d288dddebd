from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from train.recommender.rgcn import RGCN, Edges

ENTITIES, RELATIONS, WIDTH, BASES = 30, 4, 6, 3


@pytest.fixture(scope="module")
def peer_layer():
    # torch-geometric 2.8 calls torch.jit.script while it is imported, and torch no longer has it.
    with patch("torch.jit.script", lambda unscripted: unscripted, create=True):
        from torch_geometric.nn import RGCNConv
    return RGCNConv


def random_graph(seed, edges):
    """Has repeated edges, self loops, entities without edges and an unused relation."""
    torch.manual_seed(seed)
    source, target = torch.randint(ENTITIES - 3, (2, edges))
    return Edges(source.numpy(), torch.randint(RELATIONS - 1, (edges,)).numpy(), target.numpy())


def shared_parameters(layer, conv, pick):
    """The peer's parameters, or their gradients, cut down to the rows that our layer keeps."""
    basis, root = pick(conv.weight).transpose(0, 1), pick(conv.root)
    if layer.featureless:
        basis, root = basis[layer.sources], root[layer.targets]
    return {"basis": basis, "root": root, "coefficients": pick(conv.comp), "bias": pick(conv.bias)}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:torch_geometric")
@pytest.mark.parametrize("layers", [1, 2, 3])
@settings(max_examples=15)
@given(seed=st.integers(0, 1000), edges=st.integers(1, 150), targets=st.integers(1, ENTITIES))
def test_outputs_and_gradients_equal_rgcnconv(peer_layer, layers, seed, edges, targets):
    graph = random_graph(seed, edges)
    wanted = torch.randperm(ENTITIES)[:targets].sort().values.numpy()
    ours = RGCN(graph, wanted, RELATIONS, WIDTH, BASES, layers)
    convs = [
        peer_layer(WIDTH if depth else ENTITIES, WIDTH, RELATIONS, num_bases=BASES) for depth in range(layers)
    ]
    for layer, conv in zip(ours.layers, convs, strict=True):
        torch.nn.init.normal_(conv.bias)
        layer.load_state_dict(shared_parameters(layer, conv, lambda parameter: parameter.data))

    expected = None
    for conv in convs:
        features = None if expected is None else expected.relu()
        expected = conv(
            features,
            torch.from_numpy(np.stack([graph.source, graph.target])),
            torch.from_numpy(graph.relation),
        )
    rows = np.flatnonzero(torch.rand(targets) < 0.7)
    found, pull, wanted = ours(rows), torch.randn(len(rows), WIDTH), wanted[rows]
    torch.testing.assert_close(found, expected[wanted])

    (found * pull).sum().backward()
    (expected[wanted] * pull).sum().backward()
    for layer, conv in zip(ours.layers, convs, strict=True):
        for name, gradient in shared_parameters(layer, conv, lambda parameter: parameter.grad).items():
            torch.testing.assert_close(getattr(layer, name).grad, gradient)
    # The rows that we leave out have no gradient in the peer either.
    torch.testing.assert_close(ours.layers[0].basis.grad.abs().sum(), convs[0].weight.grad.abs().sum())


def test_a_graph_without_edges_leaves_each_entity_its_own_vector():
    rgcn = RGCN(random_graph(0, 0), np.array([2, 5]), RELATIONS, WIDTH, BASES, layers=1)
    vectors = rgcn(np.arange(2))
    vectors.sum().backward()
    assert torch.equal(vectors, rgcn.layers[0].root)
    assert torch.equal(rgcn.layers[0].root.grad, torch.ones(2, WIDTH))
