"""An overall rating of detectors across datasets, from a Bradley-Terry model of pairwise comparisons."""

from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench.stats.standard_error import ALPHA, ScoreEstimate

MEAN_RATING = 1000
POINTS_PER_LOGIT = 400 / np.log(10)
"""The Elo scale: a difference of 400 points corresponds to odds of 10 to 1."""
PRIOR_STANDARD_DEVIATION = 600 / POINTS_PER_LOGIT
"""Keeps an undefeated detector's rating finite."""
NEWTON_ITERATION_COUNT = 50


class Rating(NamedTuple):
    """A detector's rating, with a 95% confidence interval that covers the choice of datasets."""

    value: float
    low: float
    high: float


def compute_ratings(estimates_by_dataset: Sequence[Sequence[ScoreEstimate]], detector_count: int) -> list[Rating]:
    """Return the rating of each detector. Each dataset has the scores of all detectors, in the same order."""
    win_matrix = sum(map(_compute_win_matrix, estimates_by_dataset), np.zeros((detector_count, detector_count)))
    strengths, standard_errors = _fit_bradley_terry(win_matrix)
    margins = NormalDist().inv_cdf(1 - ALPHA / 2) * standard_errors
    logits = np.stack([strengths, strengths - margins, strengths + margins], axis=1)
    # Rounding removes floating-point differences between machines, and lets equal detectors tie.
    return list(map(Rating._make, (MEAN_RATING + POINTS_PER_LOGIT * logits).round(1).tolist()))


def _compute_win_matrix(estimates: Sequence[ScoreEstimate]) -> Array:
    """Return the fractional wins on one dataset, indexed by (winner, loser).

    A win is the probability of having the higher true score, so a difference within the error counts about 0.5.
    """
    win_matrix = np.zeros((len(estimates), len(estimates)))
    for first, second in combinations(range(len(estimates)), 2):
        win_matrix[first, second] = (estimates[first] - estimates[second]).compute_probability_positive()
        win_matrix[second, first] = 1 - win_matrix[first, second]
    # All pairs derive from one ordering of k detectors. For a random ordering, each pair carries 3 / (k + 1) of the
    # information of an independent comparison.
    return win_matrix * 3 / (len(estimates) + 1)


def _fit_bradley_terry(win_matrix: Array) -> tuple[Array, Array]:
    """Return the maximum a posteriori strengths in logits, and the standard errors of the mean-centered strengths."""
    comparison_counts, identity_matrix = win_matrix + win_matrix.T, np.eye(len(win_matrix))
    strengths = np.zeros(len(win_matrix))
    for _ in range(NEWTON_ITERATION_COUNT):
        win_probabilities = 1 / (1 + np.exp(strengths - strengths[:, None]))
        information = comparison_counts * win_probabilities * win_probabilities.T
        precision = np.diag(information.sum(axis=1)) - information + identity_matrix / PRIOR_STANDARD_DEVIATION**2
        residuals = win_matrix - comparison_counts * win_probabilities
        gradient = residuals.sum(axis=1) - strengths / PRIOR_STANDARD_DEVIATION**2
        strengths = strengths + np.linalg.solve(precision, gradient)
    centering_matrix = identity_matrix - 1 / len(win_matrix)
    return strengths, np.sqrt(np.diag(centering_matrix @ np.linalg.inv(precision) @ centering_matrix))
