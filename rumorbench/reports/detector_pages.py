"""Composition of one page for each detector, with its results from every ranking."""

from collections import defaultdict
from collections.abc import Iterator

from rumorbench.reports.document import MISSING_VALUE, Block, Cell, Grid, Heading, Link, Page
from rumorbench.reports.formatting import (
    ROBUSTNESS_HEADINGS,
    SCORE_HEADING,
    SPLIT_CHANGE_HEADING,
    build_dataset_link,
    build_detector_link,
    build_score_cell,
    format_drop_as_change,
    format_duration,
    format_rank_range,
    format_ranking_title,
    format_robustness_cells,
)
from rumorbench.results.display_names import list_config_differences
from rumorbench.results.rankings import Ranking
from rumorbench.results.rows import Row
from rumorbench.results.schema import Result


def build_detector_links(rankings: list[Ranking]) -> list[Link]:
    """Return a link to the page of each detector in `rankings`, sorted by name."""
    return [build_detector_link(detector) for detector in _list_detectors(rankings)]


def build_detector_pages(rankings: list[Ranking]) -> list[Page]:
    """Return a page for each detector. Results on superseded data appear only on their dataset's leaderboard."""
    scored: dict[str, list[tuple[Ranking, Row]]] = defaultdict(list)
    unscored: dict[str, list[tuple[Ranking, Result]]] = defaultdict(list)
    for ranking in rankings:
        if ranking.recency is None:
            continue
        for row in ranking.rows:
            scored[row.detector].append((ranking, row))
        for result in ranking.unscored_results:
            unscored[result.address.detector].append((ranking, result))
    return [
        Page(build_detector_link(name).page_name, name, list(_build_blocks(scored[name], unscored[name])))
        for name in _list_detectors(rankings)
    ]


def _list_detectors(rankings: list[Ranking]) -> list[str]:
    return sorted({result.address.detector for ranking in rankings for result in ranking.results})


def _build_blocks(scored: list[tuple[Ranking, Row]], unscored: list[tuple[Ranking, Result]]) -> Iterator[Block]:
    if not scored:
        yield "This detector has no score on current data."
    if any(row.is_self_reported for _, row in scored):
        yield "The harness has not reproduced the results flagged 'self-reported'."
    yield from dict.fromkeys(f"{row.detector} {row.result.caution}." for _, row in scored if row.result.caution)
    for title, is_strict in (("Strict protocols", True), ("Other protocols", False)):
        if entries := [
            (ranking, row) for ranking, row in scored if ranking.split and ranking.split.strict == is_strict
        ]:
            yield from (Heading(title), _build_score_grid(entries))
    if any(row.robustness for _, row in scored):
        yield from (Heading("Robustness to perturbations"), _build_perturbation_grid(scored))
    if unscored:
        yield from (Heading("No score"), _build_status_grid(unscored))


def _build_score_grid(scored: list[tuple[Ranking, Row]]) -> Grid:
    rows = [
        [
            *_build_key_cells(ranking),
            f"{format_rank_range(row)} of {len(ranking.rows)}",
            build_score_cell(row),
            format_drop_as_change(row.drop),
            str(len(row.repeats)),
            format_duration(row.seconds),
            _format_settings(row),
        ]
        for ranking, row in scored
    ]
    header = ["Dataset", "Protocol", "Rank", SCORE_HEADING, SPLIT_CHANGE_HEADING, "Training seeds", "Time", "Settings"]
    return Grid(header, rows, text_columns=(0, 1, 7)).drop_empty_columns()


def _build_perturbation_grid(scored: list[tuple[Ranking, Row]]) -> Grid:
    rows = [
        [*_build_key_cells(ranking), _format_settings(row), perturbation, *format_robustness_cells(perturbed)]
        for ranking, row in scored
        for perturbation, perturbed in row.robustness.items()
    ]
    header = ["Dataset", "Protocol", "Settings", "Perturbation", *ROBUSTNESS_HEADINGS]
    return Grid(header, rows, text_columns=(0, 1, 2, 3)).drop_empty_columns()


def _build_status_grid(unscored: list[tuple[Ranking, Result]]) -> Grid:
    rows = [
        [
            *_build_key_cells(ranking),
            ", ".join(list_config_differences(result.address)) or MISSING_VALUE,
            result.status,
            result.reason,
        ]
        for ranking, result in unscored
    ]
    header = ["Dataset", "Protocol", "Settings", "Status", "Reason"]
    return Grid(header, rows, text_columns=(0, 1, 2, 3, 4)).drop_empty_columns()


def _build_key_cells(ranking: Ranking) -> list[Cell]:
    """Return the dataset and protocol cells."""
    return [build_dataset_link(ranking.dataset_metadata), format_ranking_title(ranking)]


def _format_settings(row: Row) -> str:
    return ", ".join(dict.fromkeys(row.differences + row.flags)) or MISSING_VALUE
