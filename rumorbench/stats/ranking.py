"""Tests of all pairs of detectors, corrected for multiple comparisons, and the ranks that they allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rumorbench._utils.ragged import Array
from rumorbench.stats.max_t import apply_max_t_correction
from rumorbench.stats.resampling import MIN_PERMUTATION_P_VALUE, EvaluationSample
from rumorbench.stats.standard_error import (
    ALPHA,
    ScoreEstimate,
    SeedVariance,
    compute_pairwise_p_values,
    compute_sampling_covariance,
)

SEED_VARIANCE_FLOOR_QUANTILE = 2 / 3
"""Close to the mean if all detectors have the same seed variance, and robust to a few that sometimes diverge."""


@dataclass(frozen=True, eq=False)
class PairwiseTests:
    """The score of each detector, and the symmetric matrix of adjusted p-values between them."""

    scores: Array
    p_values: Array

    @cached_property
    def is_better(self) -> Array:
        """True at (first, second) if detector `first` is significantly better than detector `second`."""
        return np.asarray((self.p_values < ALPHA) & (self.scores[:, None] > self.scores))

    @property
    def best_ranks(self) -> Array:
        """For each detector, 1 plus the number of detectors that are significantly better."""
        return np.asarray(1 + self.is_better.sum(axis=0))

    @property
    def worst_ranks(self) -> Array:
        """For each detector, the number of detectors minus the number that are significantly worse."""
        return np.asarray(len(self.scores) - self.is_better.sum(axis=1))


def apply_holm_correction(p_values: Sequence[float] | Array) -> list[float]:
    """Return the Holm-adjusted `p_values` of comparisons that were chosen in advance, in their original order."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(adjusted[np.argsort(order)].tolist())


def run_pairwise_tests(sample: EvaluationSample, predictions: Sequence[Array]) -> PairwiseTests:
    """Test all pairs of `predictions`, each of shape (repeats, examples), at a family-wise error rate of `ALPHA`.

    A pair is significant only if `sample.compute_p_value` also finds it so. Two detectors get exactly that p-value.
    """
    estimates = [sample.estimate_score(predicted) for predicted in predictions]
    scores = np.array([estimate.value for estimate in estimates])
    if len(predictions) == 1:
        return PairwiseTests(scores, np.ones((1, 1)))
    if len(predictions) == 2:
        return PairwiseTests(scores, _build_p_value_matrix([sample.compute_p_value(*predictions)], 2))
    pairs = np.triu_indices(len(predictions), 1)
    unadjusted = compute_pairwise_p_values(estimates)[pairs]
    adjusted = np.maximum(_compute_adjusted_p_values(sample, _apply_seed_variance_floor(estimates)), unadjusted)
    # Permuting every pair would be slow, and can change the verdict only if the t-test's p-value is not tiny.
    for index in np.flatnonzero((adjusted < ALPHA) & (unadjusted >= MIN_PERMUTATION_P_VALUE)):
        first, second = (predictions[int(indices[index])] for indices in pairs)
        if sample.can_resample(first, second):
            adjusted[index] = max(adjusted[index], sample.compute_p_value(first, second))
    return PairwiseTests(scores, _build_p_value_matrix(adjusted, len(predictions)))


def run_new_event_tests(event_scores: Sequence[Array], pooled_tests: PairwiseTests) -> PairwiseTests:
    """Test all pairs with events as the unit: paired t-tests of the mean score over events, with Holm's correction.

    Args:
        event_scores: For each detector, its score with shape (repeats, events).
        pooled_tests: The tests of the same detectors on the pooled examples of these events. A difference must hold
            there too, in the same direction, because a few events can agree by chance more closely than their
            examples warrant.
    """
    estimates = [_estimate_mean_over_events(scores) for scores in event_scores]
    means = np.array([estimate.value for estimate in estimates])
    unadjusted = compute_pairwise_p_values(estimates)[np.triu_indices(len(estimates), 1)]
    p_values = _build_p_value_matrix(apply_holm_correction(unadjusted), len(estimates))
    has_same_sign = (means[:, None] - means) * (pooled_tests.scores[:, None] - pooled_tests.scores) > 0
    return PairwiseTests(means, np.where(has_same_sign, np.maximum(p_values, pooled_tests.p_values), 1.0))


def _compute_adjusted_p_values(sample: EvaluationSample, estimates: list[ScoreEstimate]) -> Array:
    """Return the step-down adjusted p-value of each pair of `estimates`, in the order of `np.triu_indices`."""
    p_values = compute_pairwise_p_values(estimates)[np.triu_indices(len(estimates), 1)]
    holm_p_values = np.array(apply_holm_correction(p_values))
    if not sample.has_many_stories:  # a covariance from few stories has low rank, which makes max-t anticonservative
        return holm_p_values
    seed_covariance = np.diag([estimate.excess_seed_variance for estimate in estimates])
    max_t_p_values = apply_max_t_correction(p_values, compute_sampling_covariance(estimates) + seed_covariance)
    # Both bounds hold in theory, so clipping removes only Monte Carlo error.
    return np.asarray(np.clip(max_t_p_values, p_values, holm_p_values))


def _estimate_mean_over_events(scores: Array) -> ScoreEstimate:
    """Return the mean of `scores`, of shape (repeats, events), with one influence value for each event."""
    event_count = scores.shape[1]
    degrees_of_freedom = max(event_count - 1, 1)
    means = scores.mean(axis=1)
    influence_values = (scores - means[:, None]) / np.sqrt(event_count * degrees_of_freedom)
    return ScoreEstimate.from_repeats(means, influence_values, degrees_of_freedom)


def _build_p_value_matrix(p_values: Sequence[float] | Array, size: int) -> Array:
    """Return the symmetric matrix with `p_values` above its diagonal, and 1 on it."""
    matrix = np.ones((size, size))
    first, second = np.triu_indices(size, 1)
    matrix[first, second] = matrix[second, first] = p_values
    return matrix


def _apply_seed_variance_floor(estimates: list[ScoreEstimate]) -> list[ScoreEstimate]:
    """Raise each stochastic detector's excess seed variance to at least a quantile over all stochastic detectors.

    Among many detectors with few seeds each, some underestimate their seed variance by chance.
    """
    stochastic_estimates = [estimate for estimate in estimates if estimate.seed_variances]
    if len(stochastic_estimates) < 3:  # so that a single pair gets the same p-value as from the pairwise test
        return estimates
    excess_variances = [estimate.excess_seed_variance for estimate in stochastic_estimates]
    variance_floor = float(np.quantile(excess_variances, SEED_VARIANCE_FLOOR_QUANTILE))
    pooled_degrees_of_freedom = sum(
        variance.degrees_of_freedom for estimate in stochastic_estimates for variance in estimate.seed_variances
    )

    def apply_floor(estimate: ScoreEstimate) -> ScoreEstimate:
        deficit = max(variance_floor - estimate.excess_seed_variance, 0)
        added_variance = SeedVariance(deficit, deficit, pooled_degrees_of_freedom)
        return replace(estimate, seed_variances=(*estimate.seed_variances, added_variance))

    return [apply_floor(estimate) if estimate.seed_variances else estimate for estimate in estimates]
