"""The standard error of a score or a score difference, from test-set sampling variance and seed variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rumorbench._utils.ragged import Array

ALPHA = 0.05
"""The significance level of every test. Confidence intervals have the complementary coverage."""
EXPONENT_PER_DEGREE_OF_FREEDOM = 3 / 8
"""Chosen by simulation, to keep the type I error rate near the significance level with 2 or 3 seeds."""
MIN_VARIANCE = 1e-24
"""Avoids division by zero, as for the difference between two detectors with identical predictions."""


class SeedVariance(NamedTuple):
    """The variance of one detector's mean score that is due to the training seed."""

    excess: float
    """The component that the sampling of units does not already explain."""
    total: float
    """The sample variance over repeats, divided by the number of repeats."""
    degrees_of_freedom: float


@dataclass(frozen=True, eq=False)
class ScoreEstimate:
    """A score or a score difference, with the variance components of its Student's t distribution."""

    value: float
    influence_values: Array
    """The jackknife influence of each story or event on `value`. Their squares sum to the sampling variance."""
    unit_degrees_of_freedom: float
    seed_variances: tuple[SeedVariance, ...]
    """One for each detector whose predictions differ between repeats."""

    @classmethod
    def from_repeats(cls, scores: Array, influence_values: Array, degrees_of_freedom: float) -> Self:
        """Return the mean over repeats of `scores`, given `influence_values` of shape (repeats, units)."""
        repeat_count = len(scores)
        seed_variances: tuple[SeedVariance, ...] = ()
        if (scores != scores[0]).any() or (influence_values != influence_values[0]).any():
            # Repeats also differ in which units they classify correctly. The influence values include that variance.
            total, explained = scores.var(ddof=1), influence_values.var(axis=0, ddof=1).sum()
            excess = max(total - explained, 0)
            seed_variances = (SeedVariance(excess / repeat_count, total / repeat_count, repeat_count - 1),)
        return cls(float(scores.mean()), influence_values.mean(axis=0), degrees_of_freedom, seed_variances)

    def __sub__(self, other: ScoreEstimate) -> ScoreEstimate:
        """Return the paired difference. Influence values subtract unit by unit, and seed variances add."""
        return ScoreEstimate(
            self.value - other.value,
            self.influence_values - other.influence_values,
            self.unit_degrees_of_freedom,
            self.seed_variances + other.seed_variances,
        )

    @property
    def excess_seed_variance(self) -> float:
        """The variance that training seeds add to the sampling variance."""
        return sum(variance.excess for variance in self.seed_variances)

    def compute_t_interval(self) -> tuple[float, float]:
        """Return the lower and upper bound of the 95% confidence interval of `value`."""
        from scipy.special import stdtrit

        standard_error, degrees_of_freedom = self._compute_standard_error()
        margin = float(stdtrit(degrees_of_freedom, 1 - ALPHA / 2) * standard_error)
        return self.value - margin, self.value + margin

    def compute_probability_positive(self) -> float:
        """Return the probability, under the t distribution, that the true value is greater than zero."""
        from scipy.special import stdtr

        standard_error, degrees_of_freedom = self._compute_standard_error()
        return float(stdtr(degrees_of_freedom, self.value / standard_error))

    def compute_t_test_p_value(self) -> float:
        """Return the two-sided p-value against zero. It is significant exactly when the t interval excludes zero."""
        return float(_compute_two_sided_p_values(np.asarray(self.value), *self._compute_standard_error()))

    def _compute_standard_error(self) -> tuple[Array, Array]:
        sampling_variance = np.asarray(np.square(self.influence_values).sum())
        return _compute_standard_errors(self, sampling_variance, _sum_seed_variances(self))


def compute_pairwise_p_values(estimates: Sequence[ScoreEstimate]) -> Array:
    """Return the matrix of `(first - second).compute_t_test_p_value()` for all pairs of `estimates`."""
    values = np.array([estimate.value for estimate in estimates])
    sampling_variances = compute_difference_variances(compute_sampling_covariance(estimates))
    seed_sums = np.stack([_sum_seed_variances(estimate) for estimate in estimates], axis=1)
    errors = _compute_standard_errors(estimates[0], sampling_variances, seed_sums[:, None] + seed_sums[:, :, None])
    return _compute_two_sided_p_values(values[:, None] - values, *errors)


def compute_sampling_covariance(estimates: Sequence[ScoreEstimate]) -> Array:
    """Return the covariance matrix of `estimates` that is due to the sampling of units."""
    influence_values = np.array([estimate.influence_values for estimate in estimates])
    return np.asarray(influence_values @ influence_values.T)


def compute_difference_variances(covariance: Array) -> Array:
    """Return the variance of the difference between each two variables of the matrix `covariance`."""
    variances = np.diag(covariance)
    return np.asarray(np.maximum(variances[:, None] + variances - 2 * covariance, 0))


def _sum_seed_variances(estimate: ScoreEstimate) -> Array:
    """Return the excess variance, the total variance and the Welch-Satterthwaite denominator, which are additive."""
    terms = [(excess, total, total**2 / degrees) for excess, total, degrees in estimate.seed_variances]
    return np.asarray(np.sum([(0.0, 0.0, 0.0), *terms], axis=0))


def _compute_standard_errors(
    estimate: ScoreEstimate, sampling_variances: Array, seed_sums: Array
) -> tuple[Array, Array]:
    """Return standard errors and their degrees of freedom, elementwise, for statistics on the units of `estimate`."""
    if len(estimate.influence_values) < 2:  # the variance between units cannot be estimated from one unit
        return np.full_like(sampling_variances, np.inf), np.ones_like(sampling_variances)
    excess, total, welch_denominator = seed_sums
    sampling_variances = sampling_variances + MIN_VARIANCE
    variances = sampling_variances + excess
    seed_degrees_of_freedom = np.divide(total**2, welch_denominator, out=np.ones_like(total), where=excess > 0)
    # Welch-Satterthwaite uses the exponent 2, which overestimates the degrees of freedom for 2 or 3 seeds.
    exponents = np.minimum(EXPONENT_PER_DEGREE_OF_FREEDOM * seed_degrees_of_freedom, 2)
    sampling_term = (sampling_variances / variances) ** 2 / estimate.unit_degrees_of_freedom
    seed_term = (excess / variances) ** exponents / seed_degrees_of_freedom
    return np.sqrt(variances), np.maximum(1 / (sampling_term + seed_term), 1)


def _compute_two_sided_p_values(values: Array, standard_errors: Array, degrees_of_freedom: Array) -> Array:
    from scipy.special import stdtr

    return np.asarray(2 * stdtr(degrees_of_freedom, -np.abs(values) / standard_errors))
