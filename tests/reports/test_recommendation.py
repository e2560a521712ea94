"""The recommendation and the overall ranking on the index page, and the marks on self-reported rows."""

import re
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from in_memory_rankings import EXAMPLE_COUNT, LABELS, make_ranking
from msgspec.structs import replace

from rumorbench.reports.dataset_pages import build_leaderboard_pages
from rumorbench.reports.detector_pages import build_detector_pages
from rumorbench.reports.document import Figure, Grid
from rumorbench.reports.key_findings import NO_RECOMMENDATION, RECOMMENDATION_QUESTION, build_key_findings
from rumorbench.reports.markdown import render_markdown
from rumorbench.reports.overall_section import build_overall_records
from rumorbench.results.overall_rating import build_overall_rankings
from rumorbench.results.schema import DatasetSet, PerturbedScores
from rumorbench.stats.win_margin import compute_min_margin


def get_answers(rankings, dataset_sets=()):
    return build_key_findings(build_overall_rankings(rankings, dataset_sets)[0]).answers


def get_recommendation(*rankings):
    return get_answers(list(rankings))[RECOMMENDATION_QUESTION]


def test_significant_lead_is_stated():
    detector, explanation = get_recommendation(make_ranking("a", {"x": 10, "y": 60, "majority": 100}))
    assert detector == "x"
    assert "the tests put it above every other ranked detector. It has rank 1 on 1 of 1 leaderboard (1 w" in explanation


def test_tie_is_stated():
    detector, explanation = get_recommendation(make_ranking("a", {"x": 10, "y": 11, "majority": 100}))
    assert detector == "x"
    assert re.search(r"This is a tie: .* do not separate it from y, .* \(0 with no tie\)", explanation)


def test_better_unranked_detector_is_named():
    detector, explanation = get_recommendation(
        make_ranking("a", {"x": 40, "y": 80, "partial": 5}), make_ranking("b", {"x": 40, "y": 80})
    )
    assert detector == "x"
    assert "It is significantly worse than unranked partial on 1 leaderboard." in explanation


def test_self_reported_winner_is_marked_and_not_recommended():
    ranking = make_ranking("a", {"oracle": 0, "x": 40, "majority": 100}, self_reported=["oracle"])
    detector, explanation = get_recommendation(ranking)
    assert detector == "x"
    assert "It is below oracle (self-reported)" in explanation


@pytest.mark.parametrize(
    ("error_counts", "expected"),
    [
        ({"oracle": 0, "majority": 100}, "better than majority, except for self-reported results."),
        ({"x": 99, "majority": 100}, "no ranked detector is significantly better than majority."),
        ({"oracle": 0, "copy": 50}, "Every ranked detector is self-reported."),
    ],
)
def test_nothing_is_recommended_without_evidence(error_counts, expected):
    detector, explanation = get_recommendation(make_ranking("a", error_counts, self_reported=["oracle", "copy"]))
    assert detector == NO_RECOMMENDATION
    assert explanation.endswith(expected)


def test_only_detector_on_all_datasets_is_not_recommended():
    rankings = make_ranking("a", {"x": 80, "y": 10}), make_ranking("b", {"x": 80, "z": 10})
    assert get_recommendation(*rankings)[0] == NO_RECOMMENDATION


def test_declared_protocol_that_is_not_strict_gets_caveat():
    rankings = [make_ranking("a", {"x": 10, "y": 60}, protocol="paper")]
    answers = get_answers(rankings, [DatasetSet(name="set", protocols_by_dataset={"a": "paper"})])
    assert "not strict" in answers[RECOMMENDATION_QUESTION][1]


@pytest.mark.parametrize(("self_reported", "expected"), [([], ["fast"]), (["fast"], [])])
def test_faster_alternative_is_ranked_reproduced_and_better_than_majority(self_reported, expected):
    error_counts = {"slow": 10, "fast": 50, "majority": 100}
    options = {"seconds": {"slow": 100}, "self_reported": self_reported}
    rankings = [
        make_ranking("a", error_counts | {"partial": 20}, **options),
        make_ranking("b", error_counts, **options),
    ]
    _, explanation = get_answers(rankings)["What does it cost?"]
    assert re.findall(r"times faster is (\w+), which is significantly worse on 2 of 2", explanation) == expected
    assert explanation.count("times faster") == len(expected)


def iter_blocks(blocks):
    for block in blocks:
        yield from iter_blocks(block.blocks) if hasattr(block, "blocks") else [block]


def test_self_reported_row_is_marked_in_every_table_figure_and_record():
    rankings = []
    for dataset in "ab":
        strict, standard = (
            make_ranking(dataset, {"oracle": 0, "x": 40}, protocol=protocol, self_reported=["oracle"])
            for protocol in ("story", "paper")
        )
        strict.paper_ranking = standard
        strict.results = [
            replace(result, perturbed={"typos": PerturbedScores(view="typos", scores=result.scores)})
            for result in strict.results
        ]
        rankings += [strict, standard]
    texts = []
    for block in iter_blocks(build_leaderboard_pages(rankings)):
        if isinstance(block, Grid):
            texts += [cell for row in block.text_rows for cell in row]
        elif isinstance(block, Figure):
            texts += block.series
    assert {text for text in texts if "oracle" in text} == {"oracle (self-reported)"}
    oracle_page, other_page = map(render_markdown, build_detector_pages(rankings))
    assert "| self-reported |" in oracle_page
    assert "self-reported" not in other_page
    records = build_overall_records(build_overall_rankings(rankings)[0])
    assert [(record["detector"], record["self_reported"]) for record in records] == [("oracle", True), ("x", False)]


def generate_rankings(rng):
    """Return leaderboards with random accuracies, missing rows, and detectors that are no better than chance."""
    accuracies = dict(zip(["d0", "d1", "d2", "d3", "d4"], rng.uniform(0.45, 0.95, 5), strict=True))
    self_reported = [name for name in accuracies if rng.random() < 0.2]
    rankings = []
    for index in range(rng.integers(1, 5)):
        signal = rng.choice([0, 1, 1, 1])
        predictions = {"majority": LABELS ^ (rng.random(EXAMPLE_COUNT) < 0.5)}
        for name, accuracy in accuracies.items():
            error_rate = 0.5 - signal * (accuracy + rng.normal(0, 0.06) - 0.5)
            if name == "d0" or rng.random() < 0.92:
                predictions[name] = LABELS ^ (rng.random(EXAMPLE_COUNT) < error_rate)
        rankings.append(make_ranking(f"set{index}", predictions, self_reported=self_reported))
    return rankings


def is_win(ranking, first, second):
    """Decide from the scores and the adjusted p-value alone whether `first` beats `second` on `ranking`."""
    rows = [ranking.find_row(name) for name in (first, second)]
    return all(rows) and ranking.get_p_value(*rows) < 0.05 and rows[0].metrics.macro_f1 > rows[1].metrics.macro_f1


def check_verdicts_against_p_values(rankings):
    """Assert that the overall records and the recommendation follow from the p-values. Return the kind of verdict."""
    [overall] = build_overall_rankings(rankings)
    records = {record["detector"]: record for record in build_overall_records(overall)}
    ranked = [name for name in records if all(ranking.find_row(name) for ranking in rankings)]
    assert ranked == [name for name, record in records.items() if record["rank"] is not None]
    informative = [ranking for ranking in rankings if any(is_win(ranking, name, "majority") for name in records)]

    def count_wins(first, second):
        return sum(is_win(ranking, first, second) for ranking in informative)

    above = {
        (first, second)
        for first, second in permutations(ranked, 2)
        if count_wins(first, second) - count_wins(second, first) >= compute_min_margin(len(rankings))
    }
    graph = nx.DiGraph(list(above))
    above = {(first, second) for first, second in above if not nx.has_path(graph, second, first)}
    for name in ranked:
        record = records[name]
        assert record["rank"] == 1 + sum(second == name for _, second in above)
        assert record["rank_worst"] == len(ranked) - sum(first == name for first, _ in above)
        assert record["rank"] <= record["position"] <= record["rank_worst"]
    for first, second in permutations(ranked, 2):
        if count_wins(first, second) == len(rankings):
            assert records[first]["rank"] < records[second]["rank"]
            assert records[first]["position"] < records[second]["position"]

    best, explanation = build_key_findings(overall).answers[RECOMMENDATION_QUESTION]
    candidates = [name for name in ranked if not records[name]["self_reported"]]
    if best == NO_RECOMMENDATION:
        assert not count_wins(candidates[0], "majority")
        return "none"
    assert best in candidates
    assert count_wins(best, "majority")
    assert not any((name, best) in above for name in candidates)
    is_tie = any(name != best and not {(name, best), (best, name)} & above for name in ranked)
    assert ("This is a tie" in explanation, "the tests put it above" in explanation) == (is_tie, not is_tie)
    assert ("significantly worse than" in explanation) == any(count_wins(name, best) for name in records)
    unbeaten_on = [
        ranking
        for ranking in rankings
        if is_win(ranking, best, "majority") and not any(is_win(ranking, name, best) for name in records)
    ]
    untied_count = sum(
        all(is_win(ranking, best, row.detector) for row in ranking.rows if row.detector != best)
        for ranking in unbeaten_on
    )
    assert f"rank 1 on {len(unbeaten_on)} of {len(rankings)} " in explanation
    assert not unbeaten_on or f"({untied_count} with no tie)" in explanation
    return "tie" if is_tie else "lead"


@pytest.mark.parametrize("seed", range(3))
def test_no_overall_rank_or_sentence_contradicts_p_values(seed):
    rng = np.random.default_rng(seed)
    verdicts = {check_verdicts_against_p_values(generate_rankings(rng)) for _ in range(15)}
    assert verdicts >= {"lead", "tie"}
