"""The sentences and grids that state what the pairwise tests of a ranking found."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from rumorbench._utils.errors import format_count, format_truncated
from rumorbench.reports.document import MISSING_VALUE, Grid
from rumorbench.reports.formatting import format_number, format_p_statement, format_p_value
from rumorbench.results.rankings import Ranking
from rumorbench.results.rows import Row
from rumorbench.stats.ranking import PairwiseTests

MAX_NAMED_ROWS = 3


def get_event_noun(ranking: Ranking) -> str:
    """Return the singular noun for what each fold of `ranking` holds out."""
    return ranking.key.protocol if ranking.key.protocol in ("event", "domain") else "held-out group"


def describe_verdicts(ranking: Ranking) -> Iterator[str]:
    """Yield the verdict on the row with the highest score. Under leave-one-event-out, yield one for new events too."""
    rows = ranking.rows
    if len(rows) < 2:
        return
    verdict = " ".join([_describe_leader(rows, ranking.pairwise_tests), *_describe_excluded_ties(ranking)])
    if not ranking.events:
        yield verdict
        return
    noun = get_event_noun(ranking)
    events = format_count(len(ranking.events), noun)
    yield f"On these {noun}s, which the ranks cover: {verdict}"
    yield (
        f"On new {noun}s, with {noun}s as the unit: {_describe_leader(rows, ranking.new_event_tests)} "
        f"It has a higher score than {rows[1].title} on {rows[0].count_fold_wins(rows[1])} of {events}."
    )


def describe_correction(ranking: Ranking) -> str:
    """Return a sentence that names the test and the correction behind the adjusted p-values of `ranking`."""
    sample, rows = ranking.test_data.sample, ranking.rows
    if len(rows) == 2:
        is_permutation_test = sample.can_resample(rows[0].predictions, rows[1].predictions)
        test = "permutation test" if is_permutation_test else "jackknife t-test"
        return f"The p-value is from a two-sided paired {test}. One pair needs no correction."
    correction = "the max-t" if sample.has_many_stories else "Holm's"
    return (
        f"Adjusted p-values are from two-sided paired jackknife t-tests, with {correction} step-down correction for "
        "all pairs."
    )


def build_significance_grid(ranking: Ranking) -> Grid:
    """Return the rows that are significantly better and worse than each row, which determine its range of ranks."""
    is_better = ranking.pairwise_tests.is_better
    rows = [
        [
            str(row.position),
            row.title,
            *(_format_ranges((np.flatnonzero(mask) + 1).tolist()) for mask in (is_better[:, index], is_better[index])),
        ]
        for index, row in enumerate(ranking.rows)
    ]
    header = ["Position", "Detector", "Significantly worse than positions", "Significantly better than positions"]
    return Grid(header, rows, text_columns=(1, 2, 3))


def build_event_grid(ranking: Ranking) -> Grid:
    """Return each row's score on each event, and its comparison with the first row with events as the unit."""
    noun, best_row = get_event_noun(ranking), ranking.rows[0]
    rows = []
    for row, p_value in zip(ranking.rows, ranking.new_event_tests.p_values[0], strict=True):
        comparison = f"{row.count_fold_wins(best_row)} of {len(ranking.events)}", format_p_value(p_value)
        rows.append(
            [row.title, *map(format_number, row.fold_scores), *([MISSING_VALUE] * 2 if row is best_row else comparison)]
        )
    header = ["Detector", *ranking.events, f"{noun.capitalize()}s won vs. best", f"Adjusted p vs. best, new {noun}s"]
    return Grid(header, rows).drop_empty_columns()


def _describe_leader(rows: list[Row], tests: PairwiseTests) -> str:
    """Return which of `rows` are tied with the first, and which are significantly worse, according to `tests`."""
    best_row, *other_rows = rows
    p_values = dict(zip(rows, tests.p_values[0].tolist(), strict=True))
    worse_rows = [row for row in other_rows if tests.is_better[0, row.position - 1]]
    clauses = []
    if tied_rows := [row for row in other_rows if row not in worse_rows]:
        names = format_truncated([row.title for row in tied_rows], MAX_NAMED_ROWS)
        qualifier = "smallest " if len(tied_rows) > 1 else ""
        p_statement = format_p_statement(min(p_values[row] for row in tied_rows))
        clauses.append(f"is tied with {names} (no significant difference, {qualifier}adjusted {p_statement})")
    if worse_rows:
        is_single = len(worse_rows) == 1
        names = worse_rows[0].title if is_single else f"the other {len(worse_rows):,} detectors"
        p_statement = format_p_statement(max(p_values[row] for row in worse_rows))
        clauses.append(
            f"is significantly better than {names} ({'' if is_single else 'largest '}adjusted {p_statement})"
        )
    return f"{best_row.title} {', and '.join(clauses)}."


def _describe_excluded_ties(ranking: Ranking) -> Iterator[str]:
    """Yield the reason if a row is tied with the first row and yet cannot have rank 1."""
    best_row, *other_rows = ranking.rows
    excluded_rows = [row for row in other_rows if row.rank > 1 and not ranking.is_significantly_better(best_row, row)]
    reasons = []
    for row in excluded_rows:
        better_row = next(other for other in other_rows if ranking.is_significantly_better(other, row))
        p_statement = format_p_statement(ranking.get_p_value(better_row, row))
        reasons.append(f"{row.title} (worse than {better_row.title}, adjusted {p_statement})")
    if reasons:
        listed_reasons = format_truncated(reasons, MAX_NAMED_ROWS)
        yield f"Tied with it, but significantly worse than another detector: {listed_reasons}."


def _format_ranges(values: list[int]) -> str:
    """Format ascending `values` with consecutive runs as ranges, such as "1–3, 5"."""
    runs = [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs) or "none"
