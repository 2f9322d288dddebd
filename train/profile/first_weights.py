"""Starts the network from counts, which take in the whole corpus in less time than thirty steps do."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from corpus.vectors.table import WordVectors
from train.profile.data import END, PairStream
from train.profile.network import ProfileNetwork

# Beside the neighbour vectors. Some of the random start stays, to keep near-synonyms apart.
RANDOM_SHARE, VECTOR_SHARE = 0.4, 0.6
CONTEXT_SMOOTHING = 0.75


@torch.no_grad()
def start_from_vectors(network: ProfileNetwork, vectors: WordVectors, neighbours: Tensor | float = 0) -> None:
    rows = vectors.ids(network.words)
    tokens = torch.from_numpy(np.flatnonzero(rows >= 0) + network.first_word)
    found = torch.tensor(vectors.matrix[rows[rows >= 0], : network.settings.embedding])
    start = network.decoder.embedding.weight.clone()
    start[tokens] *= RANDOM_SHARE
    start[tokens, : found.shape[1]] += functional.normalize(found - found.mean(0))
    network.detector.embedding.weight.copy_(start)
    network.decoder.embedding.weight.copy_(functional.normalize(VECTOR_SHARE * start + neighbours))


@torch.no_grad()
def start_at_frequencies(network: ProfileNetwork, reply_counts: np.ndarray) -> None:
    """The sampled softmax needs the tokens' frequencies, and they make a good first bias."""
    counts = torch.tensor(reply_counts + 1, dtype=torch.float32)
    for decoder in network.decoders:
        decoder.frequencies.copy_(counts / counts.sum())
        decoder.bias.copy_(decoder.frequencies.log())


def neighbour_vectors(stream: PairStream, width: int) -> Tensor:
    """[tokens, width], alike for tokens that come after and before the same ones, and zero for unseen tokens.

    Word vectors tell what a word is about. These tell where it can stand, which a decoder needs first.
    """
    follows = _bigram_counts(stream)
    counts = sparse.hstack([follows, follows.T], "coo")
    tokens, contexts = counts.sum(1), counts.sum(0) ** CONTEXT_SMOOTHING
    surprise = np.log1p(counts.data * contexts.sum() / (tokens[counts.row] * contexts[counts.col]))
    values = surprise * counts.data / (counts.data + 1)  # a rare pair is weak evidence
    matrix = sparse.csr_array((values.astype(np.float32), counts.coords), counts.shape)
    found = functional.normalize(_main_directions(matrix, min(width, len(tokens))))
    found = functional.normalize(found - found.mean(0)) * torch.from_numpy(tokens > 0)[:, None]
    return functional.pad(found, (0, width - found.shape[1]))


def _main_directions(matrix: sparse.csr_array, rank: int) -> Tensor:
    """U √S of a randomised singular value decomposition."""
    basis = torch.randn(matrix.shape[0], rank)
    for _ in range(3):
        basis = torch.linalg.qr(torch.from_numpy(matrix @ (matrix.T @ basis.numpy()))).Q
    projected = torch.from_numpy(matrix.T @ basis.numpy())
    squares, rotation = torch.linalg.eigh(projected.T @ projected)
    return (basis @ rotation * squares.clamp_min(0) ** 0.25).flip(1)


def _bigram_counts(stream: PairStream) -> sparse.csr_array:
    """[tokens, tokens], in the posts and replies of the first window. END stands between texts."""
    shape = (len(stream.vocabulary),) * 2
    counts = sparse.csr_array(shape, dtype=np.float32)
    for column in stream.first_window().columns:
        texts = column.combine_chunks()
        ids = np.insert(texts.flatten().to_numpy(), texts.offsets.to_numpy(), END)
        counts += sparse.coo_array((np.ones(len(ids) - 1, np.float32), (ids[:-1], ids[1:])), shape).tocsr()
    return counts
