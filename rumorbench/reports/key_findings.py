"""The findings at the top of the index page: the recommendation, the standard split's overestimate, and the cost."""

from collections.abc import Iterator
from statistics import median

from rumorbench._utils.errors import format_count, format_truncated
from rumorbench.reports.document import KeyFindings
from rumorbench.reports.formatting import format_number
from rumorbench.reports.overall_section import compute_cost, format_cost
from rumorbench.reports.protocol_section import get_pretrained_models
from rumorbench.results.overall_rating import OverallRanking, OverallRow
from rumorbench.results.rated_rankings import MAJORITY_DETECTOR, find_majority_row, is_strict

RECOMMENDATION_QUESTION = "Which detector should I use?"
NO_RECOMMENDATION = "No recommendation"
MIN_SPEEDUP = 10
"""How many times faster than the recommended detector another must be, to be named as an alternative."""


def build_key_findings(overall: OverallRanking) -> KeyFindings:
    """Return the findings about the first detector of `overall` that is not self-reported, if the tests support it."""
    candidates = [row for row in overall.ranked_rows if not row.is_self_reported]
    if obstacle := _find_obstacle(overall, candidates):
        explanation = " ".join([obstacle, *_describe_caveats(overall)])
        return KeyFindings({RECOMMENDATION_QUESTION: (NO_RECOMMENDATION, explanation)})
    best, *others = candidates
    explanation = " ".join([*_describe_evidence(best, overall), *_describe_caveats(overall)])
    answers = {
        RECOMMENDATION_QUESTION: (best.detector, explanation),
        "How much does the standard split overestimate it?": _describe_overestimate(best),
        "What does it cost?": _describe_cost(best, others),
    }
    return KeyFindings(answers)


def _find_obstacle(overall: OverallRanking, candidates: list[OverallRow]) -> str | None:
    """Return the reason why the first of `candidates` cannot be recommended, or None."""
    if len(overall.ranked_rows) < 2:
        return (
            f"Fewer than two detectors ran on all of {_describe_scope(overall)}. Run the missing datasets, or declare "
            "a smaller set under the key 'overall' of a config file."
        )
    if not candidates:
        return "Every ranked detector is self-reported."
    if not any(map(_is_better_than_majority, candidates)):
        qualifier = "" if len(candidates) == len(overall.ranked_rows) else ", except for self-reported results"
        return (
            f"In {_describe_scope(overall)}, no ranked detector is significantly better than "
            f"{MAJORITY_DETECTOR}{qualifier}."
        )
    if not _is_better_than_majority(first := candidates[0]):
        return (
            f"In {_describe_scope(overall)}, the first detector that is not self-reported is {first.detector}, which "
            f"is never significantly better than {MAJORITY_DETECTOR}."
        )
    return None


def _is_better_than_majority(overall_row: OverallRow) -> bool:
    """Return whether it is significantly better on some leaderboard, or never shares one with the majority baseline."""
    outcomes = [
        ranking.is_significantly_better(row, majority_row)
        for ranking, row in overall_row.rows.items()
        if (majority_row := find_majority_row(ranking))
    ]
    return not outcomes or any(outcomes)


def _describe_scope(overall: OverallRanking) -> str:
    return f"the overall ranking '{overall.name}' ({format_count(overall.dataset_count, 'dataset')})"


def _describe_evidence(best: OverallRow, overall: OverallRanking) -> Iterator[str]:
    others = [row for row in overall.ranked_rows if row is not best]
    superior = [row.title for row in others if best.detector in row.detectors_below]
    tied = [row.title for row in others if row.detector not in best.detectors_below and row.title not in superior]
    if tied:
        yield (
            f"This is a tie: in {_describe_scope(overall)}, the tests do not separate it from "
            f"{format_truncated(tied, 3)}, so the rating decides."
        )
    else:
        other_detectors = "every other ranked detector" + (" that is not self-reported" if superior else "")
        yield f"In {_describe_scope(overall)}, the tests put it above {other_detectors}."
    if superior:
        yield f"It is below {format_truncated(superior, 3)}, but a self-reported result is never recommended."
    untied_count = sum(row.rank_worst == 1 for row in best.rows.values())
    yield f"It has rank 1 on {best.rank_one_count} of {format_count(len(best.rows), 'leaderboard')}" + (
        f" ({untied_count} with no tie)." if best.rank_one_count else "."
    )
    if excluded_count := sum(row.rank == 1 for row in best.rows.values()) - best.rank_one_count:
        yield f"That excludes {excluded_count} where it ties with {MAJORITY_DETECTOR}."
    loss_counts = {row: count for row in overall.rows if (count := row.count_wins(best))}
    if losses := [
        f"{'unranked ' if row.rank is None else ''}{row.title} on {format_count(loss_counts[row], 'leaderboard')}"
        for row in sorted(loss_counts, key=lambda row: -loss_counts[row])
    ]:
        yield f"It is significantly worse than {format_truncated(losses, 3)}."
    if overall.unranked_rows:
        yield f"Not ranked, for lack of a dataset: {format_count(len(overall.unranked_rows), 'detector')}."


def _describe_caveats(overall: OverallRanking) -> Iterator[str]:
    if not all(map(is_strict, overall.rankings)):
        yield "Some of these protocols are not strict, so leakage can decide the order."
    if any(ranking.dataset_metadata.synthetic for ranking in overall.rankings):
        yield "The data is synthetic, so this says nothing about real rumors."


def _describe_overestimate(best: OverallRow) -> tuple[str, str]:
    drops = {ranking: row.drop for ranking, row in best.rows.items() if row.drop is not None}
    if not drops:
        return "Not measured", "It has no standard-split score on the test examples of a strict leaderboard."
    worst_ranking = max(drops, key=drops.__getitem__)
    key, max_drop = worst_ranking.key, drops[worst_ranking]
    explanation = f"The largest overestimate of its macro-F1 is on {key.dataset}, against the {key.protocol} protocol."
    if max_drop <= 0:
        explanation = "Its macro-F1 under the standard split is never the higher one."
    if len(drops) > 1:
        explanation += f" The median over {len(drops)} leaderboards is {format_number(median(drops.values()))}."
    return f"By up to {format_number(max_drop)}" if max_drop > 0 else "Not at all", explanation


def _describe_cost(best: OverallRow, others: list[OverallRow]) -> tuple[str, str]:
    if (cost := compute_cost(best)) is None:
        return "Not measured", "Its results record no time per example."
    explanation = "To fit on 1,000 examples and predict. This excludes feature extraction, which detectors share"
    has_pretrained_models = any(get_pretrained_models(row) for row in best.rows.values())
    explanation += ", such as its pretrained embeddings." if has_pretrained_models else "."
    for other in filter(_is_better_than_majority, others):
        if (other_cost := compute_cost(other)) is not None and other_cost < cost / MIN_SPEEDUP:
            explanation += (
                f" The first ranked detector that is over {MIN_SPEEDUP} times faster is {other.detector}, which is "
                f"significantly worse on {best.count_wins(other)} of {format_count(len(best.rows), 'leaderboard')}."
            )
            break
    return format_cost(cost), explanation
