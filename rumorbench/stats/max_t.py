"""The max-t step-down correction, which uses the correlation between the tests of all pairs."""

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench.stats.resampling import create_rng
from rumorbench.stats.standard_error import MIN_VARIANCE, compute_difference_variances

NULL_SAMPLE_COUNT = 4_000
RELATIVE_VARIANCE_TOLERANCE = 1e-12


def apply_max_t_correction(p_values: Array, covariance: Array) -> Array:
    """Return the Westfall-Young step-down adjustment of the two-sided `p_values` of all pairwise differences.

    `p_values` is in the order of `np.triu_indices`, and `covariance` is that of the compared scores. Each step tests
    its pair against the largest standardized difference among the remaining pairs, in multivariate normal samples.
    """
    from scipy.special import ndtri

    order = np.argsort(p_values, kind="stable")
    first, second = (indices[order] for indices in np.triu_indices(len(covariance), 1))
    null_scores = _draw_normal_samples(covariance)
    # The difference between identical detectors is rounding error. The tolerance keeps it out of the maximum.
    tolerance = RELATIVE_VARIANCE_TOLERANCE * np.trace(covariance) + MIN_VARIANCE
    standard_errors = np.sqrt(compute_difference_variances(covariance)[first, second] + tolerance)
    # The normal quantile of a p-value puts tests with different degrees of freedom on one scale.
    statistics = -ndtri(p_values[order] / 2)
    null_maxima, extreme_counts = np.zeros(NULL_SAMPLE_COUNT), np.zeros(len(order))
    for step in reversed(range(len(order))):
        null_statistics = np.abs(null_scores[first[step]] - null_scores[second[step]]) / standard_errors[step]
        null_maxima = np.maximum(null_maxima, null_statistics)
        extreme_counts[step] = np.count_nonzero(null_maxima >= statistics[step])
    adjusted = np.maximum.accumulate((1 + extreme_counts) / (1 + NULL_SAMPLE_COUNT))
    return np.asarray(adjusted[np.argsort(order)])


def _draw_normal_samples(covariance: Array) -> Array:
    """Return zero-mean normal samples with `covariance`, of shape (variables, samples)."""
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    # The symmetric square root is unique, so it does not depend on the eigenvectors that a LAPACK build chooses.
    square_root = eigenvectors * np.sqrt(eigenvalues.clip(min=0)) @ eigenvectors.T
    return np.asarray(square_root @ create_rng().standard_normal((len(covariance), NULL_SAMPLE_COUNT)))
