from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from simulation import STORY_SIZES, Scenario
from synthetic_rankings import flip_labels

from rumorbench.stats.metrics import compute_macro_f1
from rumorbench.stats.resampling import EvaluationSample


def test_permutation_test_and_bootstrap_match_scipy():
    rng = np.random.default_rng(3)
    labels = rng.integers(2, size=200)
    first, second = (labels ^ (rng.random(200) > 0.8) for _ in range(2))
    sample = EvaluationSample(labels, np.arange(200), 2)

    def compute_score(true_labels, predictions):
        return compute_macro_f1(true_labels, predictions, 2)

    def compute_difference(first_predictions, second_predictions):
        return compute_score(labels, first_predictions) - compute_score(labels, second_predictions)

    permutation_result = stats.permutation_test(
        (first, second), compute_difference, permutation_type="samples", n_resamples=3000, random_state=0
    )
    assert sample.compute_p_value(first[None], second[None]) == pytest.approx(permutation_result.pvalue, abs=0.05)
    bootstrap_result = stats.bootstrap(
        (labels, first), compute_score, paired=True, n_resamples=600, method="percentile", random_state=0
    )
    assert sample.compute_interval(first[None]) == pytest.approx(bootstrap_result.confidence_interval, abs=0.012)


def test_stratified_resampling_excludes_variance_between_events():
    labels, event_ids = np.tile([0, 1], 100), np.repeat([0, 1], 100)
    predicted = (labels ^ event_ids)[None]  # always correct on event 0, always wrong on event 1
    stratified_width = np.ptp(EvaluationSample(labels, np.arange(200), 2, event_ids).compute_interval(predicted))
    pooled_width = np.ptp(EvaluationSample(labels, np.arange(200), 2).compute_interval(predicted))
    assert stratified_width < pooled_width / 4


def test_single_story_strata_are_ignored():
    sample, [predicted] = Scenario(STORY_SIZES["10 stories of 50"]).draw_trial(np.random.default_rng(0), [0.8], [3])
    stratified_sample: EvaluationSample = replace(sample, stratum_ids=sample.story_ids)
    assert stratified_sample.compute_interval(predicted) == sample.compute_interval(predicted)


def test_t_interval_excludes_zero_exactly_when_p_value_is_significant():
    outcomes = set()
    for sample, predictions in Scenario(STORY_SIZES["200 stories of 1 to 9"], 0.01).draw_trials(
        100, [0.85, 0.8], [3, 1]
    ):
        low, high = sample.compute_difference_interval(*predictions)
        outcomes.add((sample.compute_p_value(*predictions) < 0.05, not low <= 0 <= high))
    assert outcomes == {(True, True), (False, False)}


@pytest.mark.parametrize(("discordant_count", "is_significant"), [(0, False), (5, False), (6, True), (40, True)])
def test_permutation_interval_excludes_zero_exactly_when_p_value_is_significant(discordant_count, is_significant):
    labels = np.tile([0, 1], 100)
    sample, predictions = EvaluationSample(labels, np.arange(200), 2), flip_labels(labels, range(discordant_count))
    assert (sample.compute_p_value(labels[None], predictions) < 0.05) == is_significant
    assert (sample.compute_difference_interval(labels[None], predictions)[0] > 0) == is_significant


def test_p_value_matches_welch_t_test_when_seed_variance_dominates():
    labels = np.tile([0, 1], 50_000)
    accuracies = [0.95, 0.9, 0.8], [0.7, 0.5, 0.62]
    first, second = (labels ^ (np.arange(100_000) >= 100_000 * np.array(by_seed)[:, None]) for by_seed in accuracies)
    expected = stats.ttest_ind(*accuracies, equal_var=False).pvalue
    assert EvaluationSample(labels, np.arange(100_000), 2).compute_p_value(first, second) == pytest.approx(
        expected, rel=0.01
    )


def test_single_story_gives_uninformative_p_value_and_interval():
    labels = np.tile([0, 1], 20)
    correct, wrong = np.tile(labels, (3, 1)), np.tile(1 - labels, (3, 1))
    sample = EvaluationSample(labels, np.zeros(40, int), 2)
    assert sample.compute_p_value(correct, wrong) == 1
    assert sample.compute_interval(correct) == (0, 1)


def test_identical_predictions_have_p_value_one():
    labels = np.tile([0, 1], 20)
    predicted = np.tile(labels, (3, 1))
    assert EvaluationSample(labels, np.arange(40), 2).compute_p_value(predicted, predicted) == 1
