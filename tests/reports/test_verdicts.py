import re

import pytest
from scipy import stats
from synthetic_rankings import build_error_ranking, build_event_ranking

from rumorbench import Results
from rumorbench.reports.formatting import format_p_value
from rumorbench.reports.records import build_records
from rumorbench.reports.verdicts import build_event_grid, describe_verdicts

SPLIT_EVENTS = {"first": [10, 10, 10, 70, 70], "second": [80, 80, 80, 20, 20]}


@pytest.mark.parametrize("render", [str, Results.to_latex, Results._repr_html_])
def test_every_format_states_the_tie(render):
    ranking = build_error_ranking(200, {"leader": range(40), "correlated": range(52), "independent": range(100, 154)})
    output = render(Results("runs", [ranking]))
    assert "leader is tied with independent (no significant difference, adjusted p = 0.1" in output
    assert "and is significantly better than correlated" in output
    assert re.search("1(–|--)3", output)


def test_latex_sets_only_rows_with_no_better_detector_in_bold():
    ranking = build_error_ranking(200, {"leader": range(40), "correlated": range(52), "independent": range(100, 154)})
    assert re.findall(r"(\w+) & \\textbf", Results("runs", [ranking]).to_latex()) == ["leader", "independent"]


def test_verdict_explains_row_that_is_tied_with_the_leader_but_lacks_rank_one():
    ranking = build_error_ranking(200, {"leader": range(100, 138), "second": range(40), "third": range(52)})
    [verdict] = describe_verdicts(ranking)
    assert [row.rank for row in ranking.rows] == [1, 1, 2]
    assert "significantly worse than another detector: third (worse than second, adjusted p" in verdict


def test_single_row_has_no_verdict():
    assert not list(describe_verdicts(build_error_ranking(200, {"only": range(40)})))


@pytest.mark.parametrize("protocol", ["event", "domain"])
def test_three_wins_in_five_are_significant_on_these_events_only(protocol):
    on_these, on_new = describe_verdicts(build_event_ranking(SPLIT_EVENTS, protocol))
    assert on_these.startswith(f"On these {protocol}s")
    assert "first is significantly better than second" in on_these
    assert on_new.startswith(f"On new {protocol}s")
    assert "first is tied with second" in on_new
    assert f"3 of 5 {protocol}s" in on_new


def test_consistent_gain_is_significant_on_new_events():
    _, on_new = describe_verdicts(build_event_ranking({"first": [10, 20, 30, 40], "second": [50, 56, 74, 78]}))
    assert "first is significantly better than second" in on_new


def test_grid_and_records_give_event_wins_and_p_value_on_new_events():
    ranking = build_event_ranking(SPLIT_EVENTS)
    expected_p_value = stats.ttest_rel(*SPLIT_EVENTS.values()).pvalue
    _, record = build_records([ranking])
    assert record["events_won_against_leader"] == 2
    assert record["p_against_leader_new_events"] == pytest.approx(expected_p_value)
    assert build_event_grid(ranking).text_rows[1][-2:] == ["2 of 5", f"{expected_p_value:.3f}"]


@pytest.mark.parametrize(("p_value", "expected"), [(0.0499, "0.049"), (0.05, "0.050"), (0.0009, "<0.001")])
def test_rounding_keeps_p_value_on_its_side_of_the_significance_level(p_value, expected):
    assert format_p_value(p_value) == expected
