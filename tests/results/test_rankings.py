import numpy as np
import pytest
from sklearn.metrics import f1_score
from synthetic_rankings import build_error_ranking, build_ranking

from rumorbench.reports.records import build_records

IMBALANCED_LABELS = (np.arange(200) % 10 == 0).astype(int)
# Argmax classifies every example correctly. The prior correction turns a probability of 0.3 into a false positive.
PROBABILITIES = np.where(IMBALANCED_LABELS, 0.9, np.where(np.arange(200) % 3, 0.05, 0.3))[None]


def test_row_that_is_tied_with_the_leader_has_rank_one_below_a_row_that_is_not():
    ranking = build_error_ranking(200, {"independent": range(100, 154), "correlated": range(52), "leader": range(40)})
    records = [
        [record[key] for key in ("detector", "position", "rank", "rank_worst")] for record in build_records([ranking])
    ]
    assert records == [["leader", 1, 1, 2], ["correlated", 2, 2, 3], ["independent", 3, 1, 3]]
    assert ranking.rows[1].p_value < 0.05 < ranking.rows[2].p_value


def test_equal_scores_are_tied_and_ordered_by_name():
    ranking = build_error_ranking(200, {"b": range(20), "a": range(20, 40)})
    assert [(row.detector, row.position, row.rank, row.rank_worst) for row in ranking.rows] == [
        ("a", 1, 1, 2),
        ("b", 2, 1, 2),
    ]


def test_equal_probabilities_give_no_drop():
    strict = build_ranking(IMBALANCED_LABELS, {"fixed": PROBABILITIES})
    strict.paper_ranking = build_ranking(IMBALANCED_LABELS, {"fixed": PROBABILITIES}, "paper")
    assert strict.rows[0].metrics.macro_f1 < 0.7 < strict.paper_ranking.rows[0].metrics.macro_f1
    assert strict.rows[0].drop == 0


def test_drop_compares_argmax_on_common_test_examples():
    rng, labels = np.random.default_rng(0), IMBALANCED_LABELS
    strict_probabilities, paper_probabilities = rng.random((2, 200)), (rng.random((2, 200)) + 0.6 * labels) / 1.6
    strict_indices, paper_indices = rng.permutation(150), 50 + rng.permutation(150)
    strict, paper = (
        build_ranking(labels[indices], {"model": probabilities[:, indices]}, protocol, indices=indices)
        for protocol, probabilities, indices in [
            ("story", strict_probabilities, strict_indices),
            ("paper", paper_probabilities, paper_indices),
        ]
    )
    strict.paper_ranking = paper
    paper_score, strict_score = (
        np.mean([f1_score(labels[50:150], repeat[50:150] > 0.5, average="macro") for repeat in probabilities])
        for probabilities in (paper_probabilities, strict_probabilities)
    )
    assert strict.rows[0].drop == pytest.approx(paper_score - strict_score)
