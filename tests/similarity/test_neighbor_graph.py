import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from synthetic_rows import generate_story_rows, get_true_story

from rumorbench.similarity import neighbor_graph
from rumorbench.similarity.communities import RESOLUTION, detect_communities
from rumorbench.similarity.neighbor_graph import Edges, build_neighbor_graph
from rumorbench.similarity.tfidf import VECTOR_NORM, compute_tfidf_vectors


def test_exact_graph_matches_sorted_similarities_across_blocks(monkeypatch):
    monkeypatch.setattr(neighbor_graph, "_SIMILARITIES_PER_BLOCK", 1_000)
    vectors = compute_tfidf_vectors([row["text"] for row in generate_story_rows([50, 10, 3])])
    similarities = (vectors @ vectors.T).toarray()
    np.fill_diagonal(similarities, 0)
    min_similarity = 0.04 * VECTOR_NORM**2
    expected_pairs = {
        (min(row, column), max(row, column))
        for row, row_similarities in enumerate(similarities)
        for column in np.argsort(-row_similarities)[: neighbor_graph.EXACT_NEIGHBOR_COUNT]
        if row_similarities[column] >= min_similarity
    }
    edges = build_neighbor_graph(vectors, min_similarity)
    assert set(map(tuple, edges.pairs.T)) == expected_pairs
    assert edges.similarities.tolist() == similarities[*edges.pairs].tolist()


def test_communities_of_approximate_graph_are_stories(monkeypatch):
    monkeypatch.setattr(neighbor_graph, "MAX_EXACT_ROWS", 0)
    rows = generate_story_rows([6] * 30)
    edges = build_neighbor_graph(compute_tfidf_vectors([row["text"] for row in rows]), 0.04 * VECTOR_NORM**2)
    true_stories = [get_true_story(row["id"]) for row in rows]
    assert adjusted_rand_score(true_stories, detect_communities(edges, len(rows))) > 0.95


def test_communities_reach_modularity_of_networkx():
    graph = nx.planted_partition_graph(10, 20, 0.4, 0.03, seed=0)
    pairs = np.sort(np.array(graph.edges).T, axis=0)
    community_ids = detect_communities(Edges(pairs, np.full(pairs.shape[1], VECTOR_NORM**2)), len(graph))
    communities = [set(np.flatnonzero(community_ids == community_id)) for community_id in set(community_ids)]
    expected_communities = nx.community.louvain_communities(graph, resolution=RESOLUTION, seed=0)
    expected_modularity = nx.community.modularity(graph, expected_communities, resolution=RESOLUTION)
    assert nx.community.modularity(graph, communities, resolution=RESOLUTION) == pytest.approx(
        expected_modularity, abs=0.01
    )


def test_nodes_without_edges_are_separate_communities():
    assert detect_communities(Edges(np.zeros((2, 0), np.int64), np.zeros(0, np.int64)), 3).tolist() == [0, 1, 2]
