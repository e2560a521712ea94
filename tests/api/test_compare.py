import pytest
from scipy import stats
from synthetic_rankings import build_error_ranking, build_event_ranking

import rumorbench


@pytest.fixture
def compare_in(monkeypatch):
    """Return a function that calls `compare` on a ranking in memory."""

    def compare_detectors(ranking, first, second):
        results = rumorbench.Results("runs", [ranking])
        monkeypatch.setattr("rumorbench.api.compare.leaderboard", lambda *arguments, **options: results)
        [comparison] = rumorbench.compare(first, second)
        return comparison

    return compare_detectors


def test_three_wins_in_five_are_significant_on_these_events_only(compare_in):
    error_counts = {"first": [10, 10, 10, 70, 70], "second": [80, 80, 80, 20, 20]}
    comparison = compare_in(build_event_ranking(error_counts), "second", "first")
    assert comparison.p_value < 0.001
    assert comparison.new_events == pytest.approx((-0.11, stats.ttest_rel(*error_counts.values()).pvalue, 2, 3, 5))
    assert "on these events: second is significantly worse than first" in comparison.sentence
    assert "as the unit: second is not significantly different from first (it wins 2 of 5 events" in comparison.sentence


def test_story_protocol_has_no_verdict_on_new_events(compare_in):
    comparison = compare_in(build_error_ranking(200, {"first": range(10), "second": range(50)}), "first", "second")
    assert comparison.new_events is None
    assert "events" not in comparison.sentence


def test_sentence_mentions_tie_on_the_leaderboard(compare_in):
    errors = {"first": range(20), "second": range(20, 58), "third": range(60, 90), "fourth": range(100, 130)}
    comparison = compare_in(build_error_ranking(200, errors), "first", "second")
    assert "first is significantly better than second" in comparison.sentence
    assert "shows these two as tied (adjusted p = " in comparison.sentence
