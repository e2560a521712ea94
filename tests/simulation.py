"""Simulated detectors of known accuracy. `python tests/simulation.py` prints the error rates in docs/statistics.md."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtri

from rumorbench.stats.ranking import run_pairwise_tests
from rumorbench.stats.resampling import EvaluationSample
from rumorbench.stats.standard_error import ALPHA

STORY_SIZES = {
    "300 single posts": np.ones(300, int),
    "2,000 single posts": np.ones(2000, int),
    "200 stories of 1 to 9": np.arange(200) % 9 + 1,
    "200 stories, the largest a fifth of all": 200 // np.arange(1, 201),
    "10 stories of 50": np.full(10, 50),
    "8 stories of 10 to 300": np.array([300, 150, 80, 40, 20, 10, 10, 10]),
}
REPORTED_TEST_SETS = ("2,000 single posts", "200 stories of 1 to 9", "8 stories of 10 to 300")

type Trial = tuple[EvaluationSample, list[np.ndarray]]


@dataclass
class Scenario:
    """A probit model of prediction errors on two balanced classes.

    A prediction is wrong if the example's difficulty, a standard normal variable, exceeds the quantile of the repeat's
    accuracy. Of the difficulty's variance, `shared_variance` is common to all detectors, `detector_variance` is common
    to one detector's repeats, and the rest is independent between repeats. Half of each component, and the label, is
    common to a story. `seed_sd` is the standard deviation of accuracy between repeats.
    """

    story_sizes: np.ndarray
    seed_sd: float = 0.0
    shared_variance: float = 0.6
    detector_variance: float = 0.2

    def draw_trial(self, rng, accuracies, repeat_counts) -> Trial:
        """Return a test sample, and the predictions of detectors with the given mean `accuracies`."""
        story_count = len(self.story_sizes)
        story_ids = np.repeat(np.arange(story_count), self.story_sizes)
        labels = rng.permutation(np.arange(story_count) % 2)[story_ids]

        def draw_noise(variance, row_count):
            story_noise = rng.normal(size=(row_count, story_count))[:, story_ids]
            return variance**0.5 * ((story_noise + rng.normal(size=(row_count, len(story_ids)))) / 2**0.5)

        shared_noise, predictions = draw_noise(self.shared_variance, 1), []
        repeat_variance = max(1 - self.shared_variance - self.detector_variance, 0)
        for accuracy, repeat_count in zip(accuracies, repeat_counts, strict=True):
            difficulty = (
                shared_noise + draw_noise(self.detector_variance, 1) + draw_noise(repeat_variance, repeat_count)
            )
            # A detector with one repeat represents a deterministic detector, which has no seed variance.
            seed_effects = rng.normal(size=(repeat_count, 1)) * self.seed_sd * (repeat_count > 1)
            predictions.append(labels ^ (difficulty > ndtri((accuracy + seed_effects).clip(0, 1))))
        return EvaluationSample(labels, story_ids, 2), predictions

    def iter_trials(self, trial_count, accuracies, repeat_counts) -> Iterator[Trial]:
        """Yield `trial_count` independent trials, from a fixed seed."""
        rng = np.random.default_rng(0)
        return (self.draw_trial(rng, accuracies, repeat_counts) for _ in range(trial_count))

    def draw_trials(self, trial_count, accuracies, repeat_counts) -> list[Trial]:
        """Return the trials of `iter_trials` as a list."""
        return list(self.iter_trials(trial_count, accuracies, repeat_counts))


def compute_rejection_rate(trials: Iterable[Trial]):
    """Return the fraction of `trials` in which the first two detectors are significantly different."""
    return np.mean([sample.compute_p_value(*predictions[:2]) < ALPHA for sample, predictions in trials])


def compute_familywise_rejection_rate(trials: Iterable[Trial]):
    """Return the fraction of `trials` in which some pair of detectors is significantly different."""
    return np.mean([run_pairwise_tests(sample, predictions).is_better.any() for sample, predictions in trials])


def compute_leaderboard_power(trials: Iterable[Trial]):
    """Return the fraction of the other detectors that the first one is significantly better than, over `trials`."""
    return np.mean([run_pairwise_tests(sample, predictions).is_better[0, 1:] for sample, predictions in trials])


def compute_coverage(trials: Iterable[Trial], true_score):
    """Return the fraction of `trials` in which the first detector's confidence interval contains `true_score`."""
    intervals = [sample.compute_interval(predictions[0]) for sample, predictions in trials]
    return np.mean([low <= true_score <= high for low, high in intervals])


def print_rates(*labels, rates):
    print(*labels, *(f"{rate:.1%}" for rate in rates), sep=" | ", flush=True)


def print_pair_error_rates():
    print("test set | seed SD | type I error, 3 vs. 3 seeds | 3 vs. 1 seeds | coverage")
    for name, seed_sd in product(REPORTED_TEST_SETS, (0.01, 0.03)):
        scenario = Scenario(STORY_SIZES[name], seed_sd)
        trials, single_seed_trials = (scenario.draw_trials(500, [0.8] * 2, [3, count]) for count in (3, 1))
        rejection_rates = map(compute_rejection_rate, (trials, single_seed_trials))
        print_rates(name, seed_sd, rates=[*rejection_rates, compute_coverage(trials, 0.8)])


def print_familywise_error_rates():
    print("test set | familywise error of 45 detectors, 1 seed | 3 seeds, seed SD 0.01 | 3 seeds, seed SD 0.03")
    for name in REPORTED_TEST_SETS:
        trial_sets = [
            Scenario(STORY_SIZES[name], seed_sd).iter_trials(trial_count, [0.8] * 45, [repeat_count] * 45)
            for trial_count, repeat_count, seed_sd in [(500, 1, 0), (200, 3, 0.01), (200, 3, 0.03)]
        ]
        print_rates(name, rates=map(compute_familywise_rejection_rate, trial_sets))


def print_power():
    print("shared variance | detector variance | power for a gain of 3 points, as a pair | among 45 detectors")
    for shared_variance, detector_variance in [(0.6, 0.2), (0, 0), (0, 1)]:
        scenario = Scenario(STORY_SIZES["2,000 single posts"], 0.005, shared_variance, detector_variance)
        pair_power = compute_rejection_rate(scenario.iter_trials(500, [0.83, 0.8], [3, 3]))
        leaderboard_power = compute_leaderboard_power(scenario.iter_trials(100, [0.83] + [0.8] * 44, [3] * 45))
        print_rates(shared_variance, detector_variance, rates=[pair_power, leaderboard_power])


if __name__ == "__main__":
    print_pair_error_rates()
    print_familywise_error_rates()
    print_power()
