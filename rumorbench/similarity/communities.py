"""Louvain community detection (Blondel et al. 2008), vectorized and deterministic.

Edge weights are integers and the update order comes from a hash, so the result is the same on every platform.
"""

import numpy as np
from scipy import sparse

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import hash_with_seed
from rumorbench.similarity.neighbor_graph import Edges

RESOLUTION = 2
"""The weight of the null model in the modularity. At 1 or less, a corpus of equally similar texts is one community."""
_SWEEP_COUNT = 16


def detect_communities(edges: Edges, node_count: int) -> Array:
    """Return a community index for each node, from 0. A node without edges is a community of its own."""
    upper_triangle = sparse.csr_matrix((edges.similarities, edges.pairs), (node_count, node_count))
    adjacency = level_adjacency = upper_triangle + upper_triangle.T
    communities = np.arange(node_count)
    while True:
        level_communities = _move_nodes(level_adjacency, np.arange(level_adjacency.shape[0]))
        if level_communities.max() + 1 == len(level_communities):
            # Aggregation moves nodes only in groups, so a last pass corrects single nodes.
            return _move_nodes(adjacency, communities)
        membership = _build_membership(level_communities)
        level_adjacency = (membership.T @ level_adjacency @ membership).tocsr()
        communities = level_communities[communities]


def _move_nodes(adjacency: sparse.csr_matrix, communities: Array) -> Array:
    """Move each node to the adjacent community with the largest modularity gain, and renumber the communities."""
    degrees = adjacency.sum(axis=1).A1.astype(float)
    connected_nodes, communities = np.flatnonzero(degrees), communities.copy()
    # A self-loop moves with its node. A weight of 1 in its place keeps the node's own community a candidate.
    adjacency = adjacency - sparse.diags(adjacency.diagonal() - 1, dtype=np.int64)
    for sweep in range(_SWEEP_COUNT):
        # Half of the nodes move at once. If all did, two neighbors would swap communities indefinitely.
        nodes = connected_nodes[hash_with_seed(connected_nodes, "sweep", sweep) % 2 == 0]
        weights = adjacency[nodes] @ _build_membership(communities)
        row_starts, candidate_counts = weights.indptr[:-1], np.diff(weights.indptr)
        sources, candidates = np.repeat(nodes, candidate_counts), weights.indices
        other_degrees = np.bincount(communities, degrees)[candidates]
        other_degrees -= degrees[sources] * (communities[sources] == candidates)
        gains = weights.data - RESOLUTION * degrees[sources] * other_degrees / degrees.sum()
        is_best = gains == np.repeat(np.maximum.reduceat(gains, row_starts), candidate_counts)
        communities[nodes] = np.minimum.reduceat(np.where(is_best, candidates, len(communities)), row_starts)
    return np.unique(communities, return_inverse=True)[1]


def _build_membership(communities: Array) -> sparse.csr_matrix:
    """Return the one-hot matrix of `communities`, of shape (nodes, communities)."""
    return sparse.csr_matrix((np.ones(len(communities), np.int64), communities, np.arange(len(communities) + 1)))
