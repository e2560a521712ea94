"""The content of the index page: key findings, and summary tables across all datasets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import mean

from rumorbench._utils.errors import format_count, format_truncated
from rumorbench.reports.detector_pages import build_detector_links
from rumorbench.reports.document import MISSING_VALUE, Block, Cell, Grid, Heading, Link, LinkList, RangeBar
from rumorbench.reports.formatting import (
    SPLIT_CHANGE_HEADING,
    build_dataset_link,
    build_detector_link,
    format_data_version,
    format_drop_as_change,
    format_number,
    format_ranking_title,
)
from rumorbench.reports.key_findings import build_key_findings
from rumorbench.reports.overall_section import build_overall_section
from rumorbench.results.overall_rating import OverallRanking, build_overall_rankings
from rumorbench.results.rankings import Ranking
from rumorbench.results.rated_rankings import (
    MAJORITY_DETECTOR,
    is_informative,
    list_strict_rankings,
    select_rated_rows,
)
from rumorbench.results.rows import Row
from rumorbench.results.schema import DatasetSet


def build_index_blocks(
    rankings: list[Ranking], primary_rankings: list[Ranking], dataset_sets: Sequence[DatasetSet]
) -> Iterator[Block]:
    """Yield the blocks of the index page. `primary_rankings` has the first ranking of each current dataset."""
    overall_rankings = build_overall_rankings(rankings, dataset_sets)
    if overall_rankings:
        yield build_key_findings(overall_rankings[0])
    if pending_count := sum(result.status == "not run" for ranking in rankings for result in ranking.unscored_results):
        yield f"Planned and not run: {format_count(pending_count, 'result')}. Each leaderboard lists its own."
    for overall in overall_rankings:
        if dataset_sets or overall.dataset_count > 1:
            yield from build_overall_section(overall)
    rows_by_ranking = _sort_rated_rows(rankings, overall_rankings)
    if (split_change_grid := _build_split_change_grid(rows_by_ranking)).rows:
        yield Heading("Standard vs. strict split")
        yield (
            "Macro-F1 of the first detector in the overall ranking that has both scores, or else of the best one. Both "
            "use the test examples common to the two splits, and predict the class with the highest probability. Each "
            "bar runs from the standard-split score to a dot at the strict score."
        )
        yield split_change_grid
    if (robustness_grid := _build_robustness_summary_grid(rows_by_ranking)).rows:
        yield Heading("Robustness")
        yield "The change in macro-F1 of the same fitted models on perturbed test examples, on the strict leaderboards."
        yield robustness_grid
    yield from (Heading("Datasets"), _build_dataset_grid(primary_rankings))
    yield LinkList("Detectors", build_detector_links(rankings))


def _sort_rated_rows(rankings: list[Ranking], overall_rankings: list[OverallRanking]) -> dict[Ranking, list[Row]]:
    """Return the rated rows of each strict ranking, by overall position and then by score.

    Self-reported rows and the majority baseline come last, because neither represents a leaderboard.
    """
    positions = {
        row.detector: index for overall in overall_rankings[:1] for index, row in enumerate(overall.ranked_rows)
    }

    def get_sort_key(row: Row) -> tuple[bool, bool, int]:
        return row.detector == MAJORITY_DETECTOR, row.is_self_reported, positions.get(row.detector, len(positions))

    return {
        ranking: sorted(select_rated_rows(ranking).values(), key=get_sort_key)
        for ranking in list_strict_rankings(rankings)
    }


def _build_row_link(row: Row) -> Link:
    return build_detector_link(row.detector, row.marked_label if row.is_self_reported else row.detector)


def _build_split_change_grid(rows_by_ranking: dict[Ranking, list[Row]]) -> Grid:
    """Return, for each ranking, the first of its rows that has both scores, by descending drop."""
    entries: list[tuple[float, list[Cell]]] = []
    for ranking, rated_rows in rows_by_ranking.items():
        for row in rated_rows:
            if scores := row.split_scores:
                cells: list[Cell] = [
                    build_dataset_link(ranking.dataset_metadata),
                    *map(format_number, scores),
                    RangeBar(format_drop_as_change(row.drop), min(scores), max(scores), scores.current),
                    _build_row_link(row),
                    ranking.key.protocol,
                ]
                entries.append((scores.current - scores.standard, cells))
                break
    rows = [cells for _, cells in sorted(entries, key=lambda entry: entry[0])]
    header = [
        "Dataset",
        "Standard split (our run)",
        "Strict split",
        SPLIT_CHANGE_HEADING,
        "Detector",
        "Strict protocol",
    ]
    return Grid(header, rows, text_columns=(0, 4, 5))


def _build_robustness_summary_grid(rows_by_ranking: dict[Ranking, list[Row]]) -> Grid:
    rows: list[list[Cell]] = []
    for ranking, rated_rows in rows_by_ranking.items():
        for row in rated_rows:
            if drops := {perturbation: perturbed.drop for perturbation, perturbed in row.robustness.items()}:
                worst_perturbation = max(drops, key=drops.__getitem__)
                links = build_dataset_link(ranking.dataset_metadata), _build_row_link(row)
                changes = map(format_drop_as_change, (mean(drops.values()), drops[worst_perturbation]))
                rows.append([*links, format_number(row.metrics.macro_f1), *changes, worst_perturbation])
    header = ["Dataset", "Detector", "Macro-F1", "Mean change", "Worst change", "Worst perturbation"]
    return Grid(header, rows, text_columns=(0, 1, 5))


def _format_rank_one_rows(ranking: Ranking) -> str:
    if len(ranking.rows) > 1 and not is_informative(ranking):
        return f"nothing is significantly better than {MAJORITY_DETECTOR}"
    return format_truncated([row.title for row in ranking.rows if row.rank == 1], 3) or MISSING_VALUE


def _build_dataset_grid(primary_rankings: list[Ranking]) -> Grid:
    version_counts = Counter(ranking.key.dataset for ranking in primary_rankings)
    rows: list[list[Cell]] = []
    for ranking in primary_rankings:
        link = build_dataset_link(ranking.dataset_metadata)
        if version_counts[ranking.key.dataset] > 1:
            link = Link(f"{link.text}, {format_data_version(ranking)}", link.page_name)
        best_score = format_number(ranking.rows[0].metrics.macro_f1 if ranking.rows else None)
        sizes = str(len(ranking.rows)), f"{ranking.dataset_metadata.items:,}"
        rows.append([link, format_ranking_title(ranking), _format_rank_one_rows(ranking), best_score, *sizes])
    return Grid(["Dataset", "Protocol", "Rank 1", "Best macro-F1", "Results", "Examples"], rows, text_columns=(0, 1, 2))
