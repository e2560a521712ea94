import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom

from rumorbench.stats.win_margin import compute_dominance_matrix, compute_min_margin, sort_topologically


@pytest.mark.parametrize(("dataset_count", "expected"), [(1, 1), (2, 2), (7, 2), (8, 3), (16, 3), (17, 4)])
def test_min_margin_is_binomial_quantile(dataset_count, expected):
    assert compute_min_margin(dataset_count) == expected == 1 + binom.isf(0.05 + 1e-9, dataset_count, 0.05)


@pytest.mark.parametrize(("wins", "losses", "expected"), [(1, 0, False), (2, 0, True), (2, 1, False), (3, 1, True)])
def test_order_requires_margin_of_wins_over_losses(wins, losses, expected):
    assert compute_dominance_matrix(np.array([[0, wins], [losses, 0]]), 4).tolist() == [
        [False, expected],
        [False, False],
    ]


def test_detectors_in_cycle_tie():
    assert not compute_dominance_matrix(np.array([[0, 4, 2], [2, 0, 4], [4, 2, 0]]), 6).any()


@pytest.mark.parametrize("seed", range(5))
def test_order_has_edges_outside_cycles_found_by_networkx(seed):
    win_counts = np.triu(np.random.default_rng(seed).integers(0, 3, (8, 8)), 1)
    win_counts[5, 1] = 4
    graph = nx.from_numpy_array(win_counts - win_counts.T >= 2, create_using=nx.DiGraph)
    expected = [[graph.has_edge(i, j) and not nx.has_path(graph, j, i) for j in graph] for i in graph]
    assert compute_dominance_matrix(win_counts, 4).tolist() == expected


def test_sort_departs_from_preferred_order_only_for_superior_detector():
    is_above = np.zeros((4, 4), bool)
    is_above[2, 0] = True
    assert sort_topologically(is_above, [3, 0, 1, 2]) == [3, 1, 2, 0]
