"""Lookup of an overall ranking by name."""

from pathlib import Path

from rumorbench._utils.errors import RumorbenchError, build_unknown_name_error
from rumorbench.results.overall_rating import DEFAULT_SET_NAME, OverallRanking, build_overall_rankings
from rumorbench.results.rankings import Ranking, load_rankings
from rumorbench.results.store import ResultStore


def load_overall_ranking(directory: Path, rankings: list[Ranking], name: str | None) -> OverallRanking:
    """Return the overall ranking `name` that `directory` declares, or its first. Without any, rank `rankings`."""
    store = ResultStore(directory)
    dataset_sets = store.list_dataset_sets()
    known_names = [dataset_set.name for dataset_set in dataset_sets] or [DEFAULT_SET_NAME]
    if name is not None and name not in known_names:
        raise build_unknown_name_error("overall ranking", name, known_names)
    if dataset_sets:
        rankings = load_rankings(store)  # a run's own rankings may lack some of the declared datasets
    selected_sets = [dataset_set for dataset_set in dataset_sets if name in (None, dataset_set.name)][:1]
    if not (overall_rankings := build_overall_rankings(rankings, selected_sets)):
        raise RumorbenchError(f"{directory} has no strict leaderboard with two detectors, which ratings require")
    if not (overall := overall_rankings[0]).rows:
        raise RumorbenchError(
            f"{directory} has no scores with default settings in the overall ranking {overall.name!r}"
        )
    return overall
