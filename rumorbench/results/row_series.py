"""Row series: the rows of one model across several rankings. Rows with different code or inputs are never joined."""

from rumorbench.results.display_names import format_qualified_name
from rumorbench.results.rankings import Ranking
from rumorbench.results.rows import Row
from rumorbench.results.selection import has_consistent_dependencies

RowSeries = dict[int, Row]
"""One model's rows, keyed by the index of their ranking."""


def build_row_series(rankings: list[Ranking]) -> list[RowSeries]:
    """Group the rows of `rankings` into series, in order of first appearance."""
    all_series: list[RowSeries] = []
    for ranking_index, ranking in enumerate(rankings):
        for row in ranking.rows:
            for series in all_series:
                results = [row.result, *(other.result for other in series.values())]
                if (
                    ranking_index not in series
                    and get_first_row(series).is_same_model(row)
                    and has_consistent_dependencies(results)
                ):
                    series[ranking_index] = row
                    break
            else:
                all_series.append({ranking_index: row})
    return all_series


def get_first_row(series: RowSeries) -> Row:
    """Return the first row of `series`, which represents the other rows in everything but scores."""
    return next(iter(series.values()))


def format_series_label(series: RowSeries) -> str:
    """Return the label of `series`, with the flags that apply in every ranking."""
    row = get_first_row(series)
    return format_qualified_name(row.detector, [*row.differences, *(flag for flag in row.flags if flag.is_intrinsic)])
