"""The table, the explanation and the records of an overall ranking."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

from rumorbench._utils.errors import format_count, format_truncated
from rumorbench.plugin.specs import DEFAULT_FAMILY
from rumorbench.reports.document import MISSING_VALUE, Block, Cell, Grid, Heading, RangeBar
from rumorbench.reports.formatting import build_detector_link, format_dataset_title, format_rank_range
from rumorbench.results.overall_rating import OverallRanking, OverallRow
from rumorbench.results.rated_rankings import MAJORITY_DETECTOR, is_informative
from rumorbench.stats.win_margin import compute_min_margin


def build_overall_section(overall: OverallRanking) -> Iterator[Block]:
    """Yield the blocks that show `overall` on the index page."""
    yield Heading(f"Overall: {overall.name}")
    yield from describe_overall_ranking(overall)
    if overall.rows:
        yield build_overall_grid(overall)


def describe_overall_ranking(overall: OverallRanking) -> Iterator[str]:
    """Yield paragraphs on the datasets of `overall`, and on what its ranks and ratings mean."""
    titles_by_protocol = defaultdict(list)
    for ranking in overall.rankings:
        titles_by_protocol[ranking.key.protocol].append(format_dataset_title(ranking.dataset_metadata))
    sentences = [f"Under {protocol}: {', '.join(titles)}." for protocol, titles in titles_by_protocol.items()]
    if overall.unscored_datasets:
        sentences.append(f"Without scores: {', '.join(overall.unscored_datasets)}.")
    paragraph = " ".join(["Only the detectors that ran on all of these datasets are ranked.", *sentences])
    if uninformative := [ranking.key.dataset for ranking in overall.rankings if not is_informative(ranking)]:
        paragraph += (
            f" A leaderboard with nothing significantly better than {MAJORITY_DETECTOR} gives no win: "
            f"{', '.join(uninformative)}."
        )
    yield paragraph
    if overall.ranked_rows:
        margin = format_count(compute_min_margin(overall.dataset_count), "dataset")
        yield (
            "Rank is the range that the tests allow on these datasets and events, with default hyperparameters. A "
            f"detector is above another if its significant wins exceed its losses by at least {margin}. "
            "The Bradley-Terry rating orders the rest, and its CI covers the choice of datasets. "
            "A difference of 400 points corresponds to odds of 10 to 1. The count of rank 1 excludes a leaderboard "
            f"where the detector ties with {MAJORITY_DETECTOR}."
        )


def build_overall_grid(overall: OverallRanking) -> Grid:
    """Return the ranked detectors, followed by the unranked ones with the datasets that they lack."""
    rows: list[list[Cell]] = [
        [
            "not ranked" if row.rank is None else format_rank_range(row),
            build_detector_link(row.detector, row.title),
            _build_rating_cell(row),
            f"{row.rank_one_count} of {len(row.rows)}",
            format_cost(compute_cost(row)),
            format_truncated(row.missing_datasets, 3) or MISSING_VALUE,
        ]
        for row in overall.rows
    ]
    header = ["Rank", "Detector", "Rating [95% CI]", "Rank 1 on", "Time per 1,000 examples", "Missing datasets"]
    return Grid(header, rows, text_columns=(1, 5)).drop_empty_columns()


def build_overall_records(overall: OverallRanking) -> list[dict[str, Any]]:
    """Return one record for each detector, for JSON and CSV."""
    return [
        {
            "detector": row.detector,
            "rank": row.rank,
            **dict(zip(("rating", "rating_low", "rating_high"), row.rating or (None,) * 3, strict=True)),
            "datasets": len(row.rows),
            "position": row.position,
            "rank_worst": row.rank_worst,
            "rank_one_count": row.rank_one_count,
            "missing_datasets": ", ".join(row.missing_datasets),
            "self_reported": row.is_self_reported,
            "family": next(iter(row.rows.values())).result.family or DEFAULT_FAMILY,
            "ranking": overall.name,
        }
        for row in overall.rows
    ]


def compute_cost(overall_row: OverallRow) -> float | None:
    """Return the median seconds to fit and predict, per 1,000 training examples. For CPU runs this is CPU time."""
    costs = []
    for ranking, row in overall_row.rows.items():
        compute = row.result.identity.compute
        seconds = (row.cpu_seconds if compute and compute.device == "cpu" else None) or row.seconds
        training_size = sum(fold.trained for fold in ranking.split.parts) if ranking.split else 0
        if seconds is not None and training_size:
            costs.append(1000 * seconds / training_size)
    return median(costs) if costs else None


def format_cost(seconds: float | None) -> str:
    """Format a time in seconds, with two decimals below 1."""
    return MISSING_VALUE if seconds is None else f"{seconds:,.{2 if seconds < 1 else 1}f} s"


def _build_rating_cell(row: OverallRow) -> Cell:
    if row.rating is None:
        return MISSING_VALUE
    value, low, high = row.rating
    return RangeBar(f"{value:.0f} [{low:.0f}, {high:.0f}]", low, high, value)
