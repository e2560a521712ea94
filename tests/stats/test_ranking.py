from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from simulation import STORY_SIZES, Scenario
from synthetic_rankings import flip_labels

from rumorbench.stats.max_t import apply_max_t_correction
from rumorbench.stats.ranking import PairwiseTests, apply_holm_correction, run_new_event_tests, run_pairwise_tests
from rumorbench.stats.resampling import EvaluationSample
from rumorbench.stats.standard_error import compute_pairwise_p_values

LABELS = np.tile([0, 1], 200)
SAMPLE = EvaluationSample(LABELS, np.arange(400), 2)


def draw_trial(story_sizes, repeat_counts):
    accuracies = np.linspace(0.9, 0.7, len(repeat_counts))
    return Scenario(STORY_SIZES[story_sizes], 0.02).draw_trial(np.random.default_rng(0), accuracies, repeat_counts)


def run_event_tests(first_scores, second_scores, pooled_scores=(0.9, 0.5), pooled_p_value=0.0):
    pooled_tests = PairwiseTests(np.array(pooled_scores), np.full((2, 2), pooled_p_value))
    return run_new_event_tests([np.atleast_2d(first_scores), np.atleast_2d(second_scores)], pooled_tests)


def test_holm_correction_matches_worked_example():
    assert apply_holm_correction([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_first_max_t_step_matches_tukey_range_test_for_independent_scores():
    scores = np.array([4.2, 2.5, 2.0, 1.5, 1.0, 0.0])
    first, second = np.triu_indices(6, 1)
    p_values = 2 * stats.norm.sf((scores[first] - scores[second]) / 2**0.5)
    expected = stats.studentized_range.sf(np.ptp(scores), 6, np.inf)
    assert apply_max_t_correction(p_values, np.eye(6)).min() == pytest.approx(expected, abs=0.008)


def test_last_max_t_step_has_no_multiplicity():
    assert apply_max_t_correction(np.array([1e-9, 1e-9, 0.04]), np.eye(3))[2] == pytest.approx(0.04, abs=0.008)


def test_duplicate_detectors_add_no_multiplicity():
    first, second = flip_labels(LABELS, range(20)), flip_labels(LABELS, range(100, 138))
    tests = run_pairwise_tests(SAMPLE, [first] * 5 + [second] * 5)
    assert tests.p_values[0, 9] == pytest.approx(SAMPLE.compute_p_value(first, second), abs=0.01)


def test_vectorized_p_values_match_single_pair_tests():
    sample, predictions = draw_trial("200 stories of 1 to 9", [1, 2, 3, 5])
    estimates = list(map(sample.estimate_score, predictions))
    expected = [[(first - second).compute_t_test_p_value() for second in estimates] for first in estimates]
    np.testing.assert_allclose(compute_pairwise_p_values(estimates), expected, rtol=1e-6)


def test_adjusted_p_values_are_between_unadjusted_and_bonferroni():
    sample, predictions = draw_trial("300 single posts", [3, 3, 1, 1, 1, 1])
    estimates, tests = list(map(sample.estimate_score, predictions)), run_pairwise_tests(sample, predictions)
    unadjusted = compute_pairwise_p_values(estimates)
    assert (unadjusted <= tests.p_values).all()
    assert (tests.p_values <= 15 * unadjusted).all()
    assert (tests.p_values < np.minimum(10 * unadjusted, 1)).any()


def test_few_stories_get_holm_correction():
    sample, predictions = draw_trial("10 stories of 50", [1] * 4)
    expected = apply_holm_correction([sample.compute_p_value(*pair) for pair in combinations(predictions, 2)])
    assert run_pairwise_tests(sample, predictions).p_values[np.triu_indices(4, 1)] == pytest.approx(expected)


def test_two_detectors_get_the_unadjusted_p_value():
    sample, predictions = draw_trial("300 single posts", [1, 1])
    assert run_pairwise_tests(sample, predictions).p_values[0, 1] == sample.compute_p_value(*predictions)


def test_pair_that_the_permutation_test_accepts_is_not_significant():
    # Five discordant examples have an exact p-value of 2 / 2 ** 5, and a t-test p-value of 0.025.
    tests = run_pairwise_tests(SAMPLE, [flip_labels(LABELS, range(count)) for count in (0, 5, 200)])
    assert tests.p_values[0, 1] == pytest.approx(2 / 2**5, abs=0.008)
    assert tests.best_ranks.tolist() == [1, 1, 3]


def test_tied_detectors_have_equal_rank_ranges():
    error_indices = [range(100), range(20), range(100, 122), range(200, 304)]
    tests = run_pairwise_tests(SAMPLE, [flip_labels(LABELS, indices) for indices in error_indices])
    assert tests.best_ranks.tolist() == [3, 1, 1, 3]
    assert tests.worst_ranks.tolist() == [4, 2, 2, 4]


def test_large_difference_stays_significant_after_correction_for_40_detectors():
    tests = run_pairwise_tests(SAMPLE, [LABELS[None]] * 39 + [np.zeros((1, 400), int)])
    assert tests.best_ranks.tolist() == [1] * 39 + [40]
    assert tests.p_values[0, -1] < 0.001


def test_new_event_test_matches_paired_t_test():
    first, second = [0.9, 0.7, 0.8, 0.6, 0.75], [0.7, 0.72, 0.6, 0.55, 0.7]
    assert run_event_tests(first, second).p_values[0, 1] == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_new_event_test_includes_seed_variance():
    first, second = np.array([0.8, 0.71, 0.6, 0.52]), np.array([0.7, 0.6, 0.5, 0.4])
    assert run_event_tests(first, second).is_better[0, 1]
    assert not run_event_tests(first + np.array([[-0.2], [0], [0.2]]), second).is_better[0, 1]


def test_equal_gain_on_each_event_is_no_more_significant_than_on_pooled_examples():
    assert run_event_tests([0.75, 0.5], [0.5, 0.25], pooled_p_value=0.3).p_values[0, 1] == 0.3


def test_new_event_verdict_never_reverses_pooled_verdict():
    assert not run_event_tests([0.75, 0.5], [0.5, 0.25], pooled_scores=(0.5, 0.9)).is_better.any()


def test_single_event_gives_no_verdict_on_new_events():
    assert run_event_tests([0.9], [0.1]).p_values[0, 1] == 1
