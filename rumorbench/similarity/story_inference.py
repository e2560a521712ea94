"""Label-free inference of stories from text, at two levels.

A story cluster is a community of the nearest-neighbor graph. It favors recall, because cross-validation loses nothing
by keeping unrelated texts in one fold. A story is an average-linkage cluster within it. It favors precision, because a
protocol with a fixed test set excludes every story of that set from training.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import shuffle_with_seed
from rumorbench.similarity.communities import detect_communities
from rumorbench.similarity.linkage import Clusters, link_clusters
from rumorbench.similarity.neighbor_graph import build_edges, build_neighbor_graph
from rumorbench.similarity.tfidf import VECTOR_NORM, compute_tfidf_vectors

MIN_THRESHOLD = 0.04  # a lower cosine recovers almost no more same-story pairs in Twitter15 and Twitter16
MAX_THRESHOLD = 0.7
MAX_SUBGROUP_THRESHOLD = 0.15
"""A higher cosine within part of a corpus indicates a story, and a lower one may be only a shared language."""
TUKEY_MULTIPLIER = 2  # interquartile ranges above the upper quartile
CLUSTER_MARGIN_FRACTION = 0.7
"""Two communities need only this fraction of a story's margin over the median pair, since their mean is less noisy."""
_THRESHOLD_SAMPLE_SIZE = 300


class StoryPartitions(NamedTuple):
    """A story id and a story cluster id for each item. Every story is within one cluster."""

    stories: Array
    clusters: Array


class _Thresholds(NamedTuple):
    """The minimum similarity of an edge, of a merge within a story, and of a merge of two communities."""

    edge: float
    story: float
    cluster: float


def infer_stories(
    texts: list[str],
    group_ids: Array,
    has_story_id: Array,
    event_codes: Array,
    tukey_multiplier: float = TUKEY_MULTIPLIER,
) -> StoryPartitions:
    """Return the stories and story clusters of `texts`.

    Args:
        texts: The source text of each item.
        group_ids: Must-link constraints: items with equal ids are in one story.
        has_story_id: Cannot-link constraints: two groups that each have a true item are never one story.
        event_codes: Each item's event, or -1. Events affect only the stories, and never the clusters.
        tukey_multiplier: Sets the similarity thresholds, as Tukey fences over random pairs.
    """
    node_indices = np.unique(group_ids, return_inverse=True)[1]
    unit_sizes = np.ones(len(texts), np.int64)
    event_codes = np.where(event_codes < 0, np.nan, event_codes)
    nodes = Clusters(compute_tfidf_vectors(texts), unit_sizes, has_story_id, event_codes, event_codes)
    nodes = nodes.merge_clusters(node_indices, unit_sizes)
    nodes.sizes[:] = 1  # a group counts once, however many duplicates it has
    thresholds = _estimate_thresholds(nodes.centroids, tukey_multiplier)
    edges = build_neighbor_graph(nodes.centroids, thresholds.edge)
    edges = edges.select_edges(~nodes.has_story_id[edges.pairs].all(axis=0))

    # Modularity divides a story that holds much of the corpus, so average linkage then joins its communities.
    community_ids = detect_communities(edges, len(nodes.sizes))
    communities = nodes.drop_events().merge_clusters(community_ids, nodes.sizes)
    community_edges = build_edges(communities.centroids, community_ids[edges.pairs])
    cluster_ids = link_clusters(communities, community_edges, thresholds.cluster)[community_ids]

    inner_edges = edges.select_edges(cluster_ids[edges.pairs[0]] == cluster_ids[edges.pairs[1]])
    story_ids = link_clusters(nodes, inner_edges, thresholds.story)
    return StoryPartitions(story_ids[node_indices], cluster_ids[node_indices])


def _estimate_thresholds(vectors: sparse.csr_matrix, tukey_multiplier: float) -> _Thresholds:
    """Return the similarities above which a pair is an outlier among random pairs.

    Long texts, and texts with a small vocabulary, are similar by chance. Each sampled text gives one Tukey fence. The
    lower quartile of the fences is used, because true matches raise the fences of the texts in a large story.
    """
    sample = vectors[shuffle_with_seed(np.flatnonzero(np.diff(vectors.indptr)), "sample")[:_THRESHOLD_SAMPLE_SIZE]]
    if not sample.shape[0]:
        return _Thresholds(*[MIN_THRESHOLD * VECTOR_NORM**2] * 3)
    similarities = (sample @ sample.T).toarray().astype(np.int64)
    np.fill_diagonal(similarities, 0)
    lower_quartiles, medians, upper_quartiles = np.quantile(similarities, [0.25, 0.5, 0.75], axis=1, method="lower")

    def compute_threshold(upper_quartiles: Array) -> float:
        fences = upper_quartiles + tukey_multiplier * (upper_quartiles - lower_quartiles)
        threshold = np.quantile(fences, 0.25, method="lower")
        return float(np.clip(threshold, MIN_THRESHOLD * VECTOR_NORM**2, MAX_THRESHOLD * VECTOR_NORM**2))

    background = float(np.quantile(medians, 0.25, method="lower"))
    edge_threshold = story_threshold = compute_threshold(upper_quartiles)
    if background < MIN_THRESHOLD * VECTOR_NORM**2:
        # With four stories or fewer, the upper quartile is a true match. The mirrored lower quartile is not.
        edge_threshold = min(edge_threshold, compute_threshold(2 * medians - lower_quartiles))
        story_threshold = min(story_threshold, max(edge_threshold, MAX_SUBGROUP_THRESHOLD * VECTOR_NORM**2))
    cluster_threshold = background + CLUSTER_MARGIN_FRACTION * (story_threshold - background)
    return _Thresholds(edge_threshold, story_threshold, cluster_threshold)
