"""Approximate average-linkage clustering by cosine similarity, in about linear time and memory.

The average cosine between two clusters is the dot product of their centroids. Each cluster keeps its strongest few
edges, and every iteration merges the clusters that are mutual nearest neighbors.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rumorbench._utils.ragged import Array
from rumorbench.similarity.groups import merge_groups
from rumorbench.similarity.minhash import PAIRS_PER_BLOCK
from rumorbench.similarity.neighbor_graph import Edges, build_edges, prune_edges, rank_edges
from rumorbench.similarity.tfidf import VECTOR_NORM

MIN_CROSS_EVENT_THRESHOLD = 0.3  # events of one type, such as two shootings, share vocabulary but no story
_EDGES_PER_CLUSTER = 8
_MIN_CENTROID_WEIGHT = VECTOR_NORM // 256  # dropping smaller weights bounds the nonzeros of a large cluster's centroid
_MIN_SIZE_RATIO = 8


class Clusters(NamedTuple):
    """The centroid, size and merge constraints of each cluster."""

    centroids: sparse.csr_matrix
    sizes: Array
    has_story_id: Array
    """Whether any item of the cluster has an annotated story id. Two such clusters are never merged."""
    min_event: Array
    max_event: Array
    """The range of the cluster's event codes, or NaN. Merging across events needs `MIN_CROSS_EVENT_THRESHOLD`."""

    def merge_clusters(self, new_indices: Array, weights: Array) -> Clusters:
        """Merge cluster `i` into cluster `new_indices[i]`, with weight `weights[i]` in the new centroid."""
        sizes = np.bincount(new_indices, self.sizes).astype(np.int64)
        min_event, max_event = np.full((2, len(sizes)), np.nan)
        np.fmin.at(min_event, new_indices, self.min_event)
        np.fmax.at(max_event, new_indices, self.max_event)
        centroids = _compute_centroids(self.centroids, new_indices, weights)
        return Clusters(centroids, sizes, np.bincount(new_indices, self.has_story_id) > 0, min_event, max_event)

    def drop_events(self) -> Clusters:
        """Return these clusters without their event codes."""
        no_events = np.full(len(self.sizes), np.nan)
        return self._replace(min_event=no_events, max_event=no_events)


def link_clusters(clusters: Clusters, edges: Edges, threshold: float) -> Array:
    """Merge `clusters` along `edges` while the average similarity reaches `threshold`. Return their new indices."""
    cluster_indices = np.arange(len(clusters.sizes))
    edges = prune_edges(_filter_edges(edges, clusters, threshold), _EDGES_PER_CLUSTER)
    while len(edges.similarities):
        old_indices = np.arange(len(clusters.sizes))
        new_indices = np.unique(merge_groups(old_indices, _select_merges(edges, clusters)), return_inverse=True)[1]
        is_active = np.isin(old_indices, edges.pairs)  # a cluster without edges is final and needs no centroid
        clusters = clusters.merge_clusters(new_indices, clusters.sizes * is_active)
        cluster_indices = new_indices[cluster_indices]
        edges = Edges(np.sort(new_indices[edges.pairs], axis=0), edges.similarities)
        is_stale = np.asarray((np.bincount(new_indices)[edges.pairs] > 1).any(axis=0))
        updated_edges = _filter_edges(build_edges(clusters.centroids, edges.pairs[:, is_stale]), clusters, threshold)
        edges = prune_edges(edges.select_edges(~is_stale).concatenate_edges(updated_edges), _EDGES_PER_CLUSTER)
    return cluster_indices


def _compute_centroids(vectors: sparse.csr_matrix, cluster_indices: Array, weights: Array) -> sparse.csr_matrix:
    rows = np.flatnonzero(weights)
    total_weights = np.bincount(cluster_indices, weights).astype(np.int64)
    shape = len(total_weights), len(cluster_indices)
    membership = sparse.csr_matrix((weights[rows], (cluster_indices[rows], rows)), shape)
    blocks = []
    # Each block copies the vectors of its members, so its size is counted in members.
    block_starts = np.unique(membership.indptr[:-1] // PAIRS_PER_BLOCK, return_index=True)[1]
    for start, stop in pairwise([*block_starts, len(total_weights)]):
        block = membership[start:stop]
        centroids = block[:, block.indices] @ vectors[block.indices]
        centroids.data //= np.repeat(total_weights[start:stop], np.diff(centroids.indptr))
        centroids.data[centroids.data < _MIN_CENTROID_WEIGHT] = 0
        centroids.eliminate_zeros()
        blocks.append(centroids.astype(np.int32).sorted_indices())
    return sparse.vstack(blocks, "csr")


def _filter_edges(edges: Edges, clusters: Clusters, threshold: float) -> Edges:
    """Return the mergeable `edges` that reach `threshold`. An average of the discarded edges cannot reach it."""
    is_cross_event = np.fmin.reduce(clusters.min_event[edges.pairs]) < np.fmax.reduce(clusters.max_event[edges.pairs])
    thresholds = np.where(is_cross_event, max(threshold, MIN_CROSS_EVENT_THRESHOLD * VECTOR_NORM**2), threshold)
    return edges.select_edges((edges.similarities >= thresholds) & ~clusters.has_story_id[edges.pairs].all(axis=0))


def _select_merges(edges: Edges, clusters: Clusters) -> Array:
    """Return the pairs of mutual nearest neighbors, and those in which a cluster's nearest neighbor is much larger.

    The second type need not be mutual, because a `_MIN_SIZE_RATIO` times smaller cluster barely shifts the centroid.
    """
    is_nearest = rank_edges(edges) == 0
    is_much_smaller = clusters.sizes[edges.pairs] * _MIN_SIZE_RATIO <= clusters.sizes[edges.pairs[::-1]]
    is_absorbed = is_nearest & is_much_smaller & ~clusters.has_story_id[edges.pairs]
    return np.asarray(edges.pairs[:, is_nearest.all(axis=0) | is_absorbed.any(axis=0)])
