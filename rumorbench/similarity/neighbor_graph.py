"""The nearest-neighbor graph of integer TF-IDF vectors. Similarities are cosines, scaled by `VECTOR_NORM**2`."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import splitmix64
from rumorbench.similarity.minhash import PAIRS_PER_BLOCK, compute_weighted_signatures, iter_candidate_pairs

MAX_EXACT_ROWS = 20_000  # exact search takes quadratic time
EXACT_NEIGHBOR_COUNT = 30
APPROXIMATE_NEIGHBOR_COUNT = 8
_SIMILARITIES_PER_BLOCK = 4_000_000
_HASH_COUNT = 24
_WINDOW_SIZE = 2


class Edges(NamedTuple):
    """The weighted edges of an undirected graph."""

    pairs: Array
    """Node indices of shape (2, edges), with the lower index in row 0."""
    similarities: Array

    def select_edges(self, selection: Array) -> Edges:
        """Return the edges at the indices or mask `selection`."""
        return Edges(self.pairs[:, selection], self.similarities[selection])

    def concatenate_edges(self, other: Edges) -> Edges:
        """Return these edges, followed by `other`."""
        return Edges(np.hstack([self.pairs, other.pairs]), np.concatenate([self.similarities, other.similarities]))


def build_neighbor_graph(vectors: sparse.csr_matrix, min_similarity: float) -> Edges:
    """Return an edge from each row of `vectors` to its nearest neighbors that reach `min_similarity`."""
    if vectors.shape[0] <= MAX_EXACT_ROWS:
        return _find_exact_neighbors(vectors, min_similarity)
    return _find_approximate_neighbors(vectors, min_similarity)


def build_edges(vectors: sparse.csr_matrix, pairs: Array) -> Edges:
    """Return one edge for each distinct pair of different rows in `pairs`, weighted by their dot product."""
    pairs = np.sort(pairs[:, pairs[0] != pairs[1]], axis=0)
    pairs = pairs[:, _find_unique_pairs(pairs)]
    similarities = np.zeros(pairs.shape[1], np.int64)
    for start in range(0, len(similarities), PAIRS_PER_BLOCK):
        left, right = pairs[:, start : start + PAIRS_PER_BLOCK]
        similarities[start : start + PAIRS_PER_BLOCK] = vectors[left].multiply(vectors[right]).sum(axis=1).A1
    return Edges(pairs, similarities)


def prune_edges(edges: Edges, neighbor_count: int) -> Edges:
    """Return the edges among the top `neighbor_count` of either endpoint, by descending similarity."""
    edges = edges.select_edges(_find_unique_pairs(edges.pairs))
    # Break ties by a hash of the pair. Breaking them by index would merge a chain of n equal edges in O(n) iterations.
    tie_breakers = (splitmix64(_pack_pairs(edges.pairs)) >> 32).astype(np.int64)
    edges = edges.select_edges(np.argsort(-(edges.similarities << 32 | tie_breakers), kind="stable"))
    return edges.select_edges(rank_edges(edges).min(axis=0) < neighbor_count)


def rank_edges(edges: Edges) -> Array:
    """Return, for both endpoints of each edge, the number of earlier edges at that node."""
    endpoints = edges.pairs.T.ravel()
    # This equals a stable argsort, which is several times slower.
    order = np.sort(endpoints.astype(np.int64) << 32 | np.arange(len(endpoints))) & (2**32 - 1)
    degrees = np.bincount(endpoints)
    ranks = np.empty(len(endpoints), np.int64)
    ranks[order] = np.arange(len(endpoints)) - np.repeat(np.cumsum(degrees) - degrees, degrees)
    return ranks.reshape(-1, 2).T


def _find_exact_neighbors(vectors: sparse.csr_matrix, min_similarity: float) -> Edges:
    row_count, transposed = vectors.shape[0], vectors.T.tocsr()
    block_size = 1 + _SIMILARITIES_PER_BLOCK // row_count
    neighbor_count = min(EXACT_NEIGHBOR_COUNT, row_count)
    pair_blocks, similarity_blocks = [], []
    for start in range(0, row_count, block_size):
        block = (vectors[start : start + block_size] @ transposed).toarray().astype(np.int64)
        np.fill_diagonal(block[:, start:], 0)
        # Distinct keys make the selection among ties independent of the partition algorithm.
        keys = block * row_count + np.arange(row_count)
        columns = np.argpartition(keys, -neighbor_count, axis=1)[:, -neighbor_count:].ravel()
        rows = np.repeat(np.arange(len(block)), neighbor_count)
        is_similar = block[rows, columns] >= min_similarity
        pair_blocks.append(np.sort([rows + start, columns], axis=0)[:, is_similar])
        similarity_blocks.append(block[rows, columns][is_similar])
    return prune_edges(Edges(np.hstack(pair_blocks), np.concatenate(similarity_blocks)), EXACT_NEIGHBOR_COUNT)


def _find_approximate_neighbors(vectors: sparse.csr_matrix, min_similarity: float) -> Edges:
    """Compare only the candidate pairs from weighted MinHash, in about linear time."""
    edges = Edges(np.zeros((2, 0), np.int64), np.zeros(0, np.int64))
    nonempty_rows = np.flatnonzero(np.diff(vectors.indptr))
    signatures = compute_weighted_signatures(vectors[nonempty_rows], _HASH_COUNT)
    for hash_indices in np.array_split(np.arange(_HASH_COUNT), 3):
        candidates = [edges.pairs[:, :0]]
        for hash_index in hash_indices:
            sort_keys = signatures[:, hash_index - 1].astype(np.uint64) << 32 | signatures[:, hash_index - 2]
            candidates += iter_candidate_pairs(signatures[:, hash_index], sort_keys, nonempty_rows, _WINDOW_SIZE)
        new_edges = build_edges(vectors, nonempty_rows[np.hstack(candidates)])
        new_edges = new_edges.select_edges(new_edges.similarities >= min_similarity)
        edges = prune_edges(edges.concatenate_edges(new_edges), APPROXIMATE_NEIGHBOR_COUNT)
    return edges


def _pack_pairs(pairs: Array) -> Array:
    return np.asarray(pairs[0].astype(np.int64) << 32 | pairs[1])


def _find_unique_pairs(pairs: Array) -> Array:
    """Return the column index of one occurrence of each pair, in the order of the pairs."""
    packed_pairs = _pack_pairs(pairs)
    order = np.argsort(packed_pairs)
    return order[np.diff(packed_pairs[order], prepend=-1) > 0]
