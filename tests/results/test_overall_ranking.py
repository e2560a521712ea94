from in_memory_rankings import make_ranking

from rumorbench.results.overall_rating import build_overall_rankings
from rumorbench.results.schema import DatasetSet


def get_rank_ranges(rankings, **protocols_by_dataset):
    """Return each detector's best and worst rank in order, over the given datasets or by default over all."""
    dataset_sets = [DatasetSet(name="set", protocols_by_dataset=protocols_by_dataset)] if protocols_by_dataset else []
    [overall] = build_overall_rankings(rankings, dataset_sets)
    return [(row.detector, row.rank, row.rank_worst) for row in overall.rows]


def make_uneven_rankings():
    """`partial` ran on one dataset, where it is between the two detectors that ran on all four."""
    first = make_ranking("a", {"complete": 10, "partial": 30, "baseline": 80})
    return [first, *(make_ranking(dataset, {"complete": 60, "baseline": 30}) for dataset in "bcd")]


def test_detector_that_lacks_dataset_is_listed_without_rank():
    [overall] = build_overall_rankings(make_uneven_rankings())
    assert [(row.detector, row.rank) for row in overall.ranked_rows] == [("baseline", 1), ("complete", 2)]
    [row] = overall.unranked_rows
    assert (row.detector, row.rank, row.rating, row.missing_datasets) == ("partial", None, None, ["b", "c", "d"])


def test_declared_set_ranks_only_its_datasets():
    expected = [("complete", 1, 1), ("partial", 2, 2), ("baseline", 3, 3)]
    assert get_rank_ranges(make_uneven_rankings(), a="strict") == expected


def test_declared_dataset_without_scores_leaves_all_detectors_unranked():
    assert {rank for _, rank, _ in get_rank_ranges(make_uneven_rankings(), a="strict", absent="strict")} == {None}


def test_declared_protocol_selects_leaderboard():
    rankings = [make_ranking("a", {"x": 10, "y": 60}), make_ranking("a", {"x": 60, "y": 10}, protocol="domain")]
    assert get_rank_ranges(rankings, a="domain") == [("y", 1, 1), ("x", 2, 2)]
    assert get_rank_ranges(rankings, a="strict") == [("x", 1, 1), ("y", 2, 2)]


def test_second_strict_protocol_is_not_required_for_rank():
    rankings = [
        make_ranking("a", {"x": 10, "y": 40, "z": 80}),
        make_ranking("a", {"y": 10, "z": 60}, protocol="domain"),
    ]
    assert get_rank_ranges(rankings) == [("x", 1, 1), ("y", 2, 2), ("z", 3, 3)]


def test_insignificant_lead_on_every_dataset_is_tie():
    rankings = [make_ranking(dataset, {"x": 21, "y": 20}) for dataset in "abc"]
    assert get_rank_ranges(rankings) == [("y", 1, 2), ("x", 1, 2)]


def test_leaderboard_without_separation_from_majority_gives_no_win():
    """`y` is significantly worse than `x`, but `x` is no better than the majority baseline."""
    [overall] = build_overall_rankings([make_ranking("a", {"majority": 100, "x": 99, "y": 150})])
    assert overall.rankings[0].find_row("y").rank == 3
    assert {(row.rank, row.rank_worst, row.rating.value, row.rank_one_count) for row in overall.rows} == {
        (1, 3, 1000, 0)
    }


def test_dataset_with_one_detector_is_not_in_default_set():
    rankings = [make_ranking("a", {"x": 10, "y": 60}), make_ranking("b", {"y": 10})]
    assert get_rank_ranges(rankings) == [("x", 1, 1), ("y", 2, 2)]
