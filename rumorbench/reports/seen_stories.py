"""The grid, the sentences and the record fields for the scores on seen and unseen stories."""

from collections.abc import Iterator, Mapping

from rumorbench._utils.errors import format_count
from rumorbench.reports.document import MISSING_VALUE, Grid
from rumorbench.reports.formatting import format_number
from rumorbench.results.rows import Row
from rumorbench.results.seen_stories import SeenUnseenScores, SubsetScore

SEEN_UNSEEN_KEYS = (
    *("macro_f1_seen", "macro_f1_seen_low", "macro_f1_seen_high", "seen_count"),
    *("macro_f1_unseen", "macro_f1_unseen_low", "macro_f1_unseen_high", "unseen_count"),
)


def build_seen_unseen_fields(scores: SeenUnseenScores | None) -> dict[str, float | None]:
    """Return the values of `SEEN_UNSEEN_KEYS`, which are all None without `scores`."""
    if scores is None:
        return dict.fromkeys(SEEN_UNSEEN_KEYS)
    values = [value for score in scores for value in (score.macro_f1, score.low, score.high, score.example_count)]
    return dict(zip(SEEN_UNSEEN_KEYS, values, strict=True))


def build_seen_unseen_grids(scores_by_row: Mapping[Row, SeenUnseenScores]) -> list[Grid]:
    """Return one grid with both scores of each row, or no grid if there are no scores."""
    if not scores_by_row:
        return []
    seen, unseen = next(iter(scores_by_row.values()))
    header = [
        "Detector",
        f"Seen stories: macro-F1 [95% CI], n = {seen.example_count:,}",
        f"Unseen stories: macro-F1 [95% CI], n = {unseen.example_count:,}",
    ]
    return [Grid(header, [[row.title, *map(_format_score, scores)] for row, scores in scores_by_row.items()])]


def describe_seen_unseen_scores(scores_by_row: Mapping[Row, SeenUnseenScores]) -> Iterator[str]:
    """Yield a sentence with both scores for the first row, and for each row of external predictions."""
    for index, (row, (seen, unseen)) in enumerate(scores_by_row.items()):
        if index and row.result.identity.compute is not None:
            continue
        class_count = len(set(row.test_data.labels.tolist()))
        scores_by_status = {"seen in training": seen, "unseen": unseen}
        clauses = [
            f"{_format_score(score)} on the {_describe_subset(score, class_count)} whose story is {status}"
            for status, score in scores_by_status.items()
            if score.example_count
        ]
        clauses += [
            f"no test example's story is {status}"
            for status, score in scores_by_status.items()
            if not score.example_count
        ]
        yield f"{row.title} has a macro-F1 of {', and '.join(clauses)}."


def _describe_subset(score: SubsetScore, class_count: int) -> str:
    size = format_count(score.example_count, "test example")
    return size if score.class_count == class_count else f"{size} (in {score.class_count} of {class_count} classes)"


def _format_score(score: SubsetScore) -> str:
    if score.macro_f1 is None:
        return MISSING_VALUE
    return f"{format_number(score.macro_f1)} [{format_number(score.low)}, {format_number(score.high)}]"
