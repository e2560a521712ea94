"""Validation of predicted class probabilities."""

import numpy as np

from rumorbench._utils.ragged import Array

SUM_TOLERANCE = 0.03
"""Six probabilities that are rounded to two decimals can miss a sum of 1 by this much."""
_MIN_PROBABILITY = -1e-6


def find_invalid_rows(probabilities: Array) -> Array:
    """Return the indices of the rows that have a NaN or a negative value, or whose sum is not 1."""
    sum_errors = np.abs(probabilities.sum(axis=1) - 1)
    return np.flatnonzero(~((probabilities >= _MIN_PROBABILITY).all(axis=1) & (sum_errors <= SUM_TOLERANCE)))
