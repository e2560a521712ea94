"""Monte Carlo checks of type I error rate, coverage and power, over hundreds of simulated evaluations each."""

import numpy as np
import pytest
from simulation import (
    STORY_SIZES,
    Scenario,
    compute_coverage,
    compute_familywise_rejection_rate,
    compute_rejection_rate,
)

from rumorbench.stats.resampling import EvaluationSample


def draw_duplicated_trial(rng):
    """Return 200 stories of 1 to 8 identical examples, and the predictions of two detectors with accuracy 0.8."""
    story_ids = np.repeat(np.arange(200), rng.integers(1, 9, 200))
    labels = rng.integers(2, size=200)
    predictions = [(labels ^ (rng.random(200) > 0.8))[None, story_ids] for _ in range(2)]
    return EvaluationSample(labels[story_ids], story_ids, 2), predictions


def test_bootstrap_and_permutation_test_have_nominal_error_rates():
    rng = np.random.default_rng(0)
    trials = [draw_duplicated_trial(rng) for _ in range(200)]
    assert 0.915 <= compute_coverage(trials, 0.8) <= 0.98
    assert 0.02 <= compute_rejection_rate(trials) <= 0.08


def test_t_test_has_nominal_error_rates_across_seed_variances_and_story_sizes():
    scenarios = [
        Scenario(STORY_SIZES["300 single posts"]),
        Scenario(STORY_SIZES["300 single posts"], 0.03),
        Scenario(STORY_SIZES["2,000 single posts"], 0.03),
        Scenario(STORY_SIZES["200 stories, the largest a fifth of all"], 0.03),
        Scenario(STORY_SIZES["10 stories of 50"], 0.01),
    ]
    rejection_rates, coverages = [], []
    for scenario in scenarios:
        trials = scenario.draw_trials(300, [0.8, 0.8], [3, 3])
        rejection_rates.append(compute_rejection_rate(trials))
        coverages.append(compute_coverage(trials, 0.8))
    assert 0.02 <= np.mean(rejection_rates) <= 0.07
    assert 0.93 <= np.mean(coverages) <= 0.98
    assert max(rejection_rates) <= 0.07 + 0.03  # two standard errors for 300 trials
    assert min(coverages) >= 0.93 - 0.03


@pytest.mark.parametrize("repeat_counts", [[3, 1], [2, 2], [10, 10]])
def test_type_i_error_rate_is_nominal_for_other_repeat_counts(repeat_counts):
    trials = Scenario(STORY_SIZES["300 single posts"], 0.03).draw_trials(500, [0.8, 0.8], repeat_counts)
    assert 0.01 <= compute_rejection_rate(trials) <= 0.07


def test_error_rates_are_controlled_for_one_repeat_on_few_stories():
    trials = Scenario(STORY_SIZES["8 stories of 10 to 300"]).draw_trials(300, [0.8, 0.8], [1, 1])
    assert compute_rejection_rate(trials) <= 0.07
    assert compute_coverage(trials, 0.8) >= 0.93


def test_familywise_error_rate_is_controlled_for_eight_equal_detectors():
    scenario = Scenario(STORY_SIZES["300 single posts"], 0.04, shared_variance=0, detector_variance=0)
    assert compute_familywise_rejection_rate(scenario.draw_trials(300, [0.8] * 8, [3] * 8)) <= 0.07


@pytest.mark.parametrize("story_sizes", [np.full(40, 5), np.full(4, 50)], ids=["many stories", "few stories"])
def test_familywise_error_rate_is_controlled_for_45_equal_detectors(story_sizes):
    trials = Scenario(story_sizes).iter_trials(50, [0.8] * 45, [1] * 45)
    assert compute_familywise_rejection_rate(trials) <= 0.05 + 0.06  # two standard errors for 50 trials


def test_power_is_at_least_80_percent_for_gain_of_three_points():
    trials = Scenario(STORY_SIZES["2,000 single posts"], 0.005).draw_trials(400, [0.83, 0.8], [3, 3])
    assert compute_rejection_rate(trials) >= 0.8
