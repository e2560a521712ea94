import numpy as np
import pytest

from rumorbench._utils.probabilities import find_invalid_rows


@pytest.mark.parametrize("row", [[0.5, 0.6], [0.4, 0.5], [-0.1, 1.1], [np.nan, 1.0], [np.inf, 0.0]])
def test_row_that_is_not_a_distribution_is_invalid(row):
    assert find_invalid_rows(np.array([[0.25, 0.75], row])).tolist() == [1]


def test_probabilities_rounded_to_two_decimals_are_valid():
    probabilities = np.random.default_rng(0).dirichlet(np.ones(6), 1000).round(2)
    assert find_invalid_rows(probabilities).tolist() == []
