import numpy as np
import pytest
from simulation import STORY_SIZES, Scenario

from rumorbench.stats.bradley_terry import compute_ratings


def simulate_estimates(accuracies, *seed):
    """Return the score estimate of a detector with each of `accuracies`, on one simulated dataset."""
    scenario = Scenario(STORY_SIZES["300 single posts"])
    sample, predictions = scenario.draw_trial(np.random.default_rng(seed), accuracies, [1] * len(accuracies))
    return list(map(sample.estimate_score, predictions))


@pytest.fixture(scope="module")
def estimates():
    return [simulate_estimates([0.6, 0.95, 0.8], index) for index in range(12)]


def test_ratings_order_detectors_by_accuracy(estimates):
    weak, strong, medium = compute_ratings(estimates, 3)
    assert weak.value < medium.value < strong.value


def test_rating_intervals_narrow_with_more_datasets(estimates):
    weak, strong, _ = compute_ratings(estimates[:1], 3)
    assert strong.low < weak.high
    weak, strong, _ = compute_ratings(estimates, 3)
    assert strong.low > weak.high


def test_ratings_without_datasets_equal_mean():
    assert [rating.value for rating in compute_ratings([], 2)] == [1000, 1000]


def test_rating_difference_matches_elo_odds():
    """With 300 wins to 100, the prior is negligible, and the maximum likelihood odds are 3 to 1."""
    win = simulate_estimates([0.95, 0.5], 0)
    first, second = compute_ratings([win] * 300 + [win[::-1]] * 100, 2)
    assert first.value - second.value == pytest.approx(400 * np.log10(3), abs=1)


@pytest.mark.parametrize("dataset_count", [1, 2, 6])
def test_rating_intervals_cover_variance_between_datasets(dataset_count):
    """Four detectors have equal expected accuracy over datasets, but differ on each dataset."""
    rng, is_covered = np.random.default_rng(0), []
    for seed in range(60):
        estimates = [simulate_estimates(rng.uniform(0.5, 1, 4), seed, index) for index in range(dataset_count)]
        is_covered += [rating.low <= 1000 <= rating.high for rating in compute_ratings(estimates, 4)]
    assert np.mean(is_covered) >= 0.93
