import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

from rumorbench.stats.metrics import Metrics, compute_macro_f1, compute_metrics


def compute_single_repeat_metrics(labels, scores, fold_ids=None) -> Metrics:
    fold_ids = np.zeros(len(labels), int) if fold_ids is None else fold_ids
    return compute_metrics(labels, scores[None], scores.argmax(axis=1)[None], fold_ids, has_probabilities=True)


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 999), st.integers(2, 5))
def test_metrics_match_scikit_learn(seed, class_count):
    rng = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(class_count), rng.integers(class_count, size=40)])
    scores = rng.dirichlet(np.ones(class_count), len(labels))
    actual, predicted = compute_single_repeat_metrics(labels, scores), scores.argmax(axis=1)
    expected = sklearn_metrics.precision_recall_fscore_support(labels, predicted, average=None, zero_division=0)[:3]
    np.testing.assert_allclose([actual.precision, actual.recall, actual.f1], expected)
    assert actual.macro_f1 == pytest.approx(sklearn_metrics.f1_score(labels, predicted, average="macro"))
    assert actual.accuracy == sklearn_metrics.accuracy_score(labels, predicted)
    assert actual.confusion_matrix == sklearn_metrics.confusion_matrix(labels, predicted).tolist()
    assert actual.auc == pytest.approx(
        sklearn_metrics.roc_auc_score(labels, scores if class_count > 2 else scores[:, 1], multi_class="ovr")
    )


def test_calibration_error_is_difference_between_confidence_and_accuracy():
    labels = np.array([1] * 6 + [0] * 4)
    assert compute_single_repeat_metrics(labels, np.tile([0.1, 0.9], (10, 1))).calibration_error == pytest.approx(0.3)


def test_metrics_are_averaged_over_repeats():
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(3, size=60), rng.dirichlet(np.ones(3), (3, 60))
    actual = compute_metrics(labels, scores, scores.argmax(axis=2), np.zeros(60, int), has_probabilities=True)
    metrics_by_repeat = [compute_single_repeat_metrics(labels, repeat) for repeat in scores]
    for name in ("accuracy", "macro_f1", "precision", "recall", "f1", "auc", "brier", "calibration_error"):
        expected = np.mean([getattr(metrics, name) for metrics in metrics_by_repeat], axis=0)
        assert getattr(actual, name) == pytest.approx(expected)
    assert actual.macro_f1_sd == pytest.approx(np.std([metrics.macro_f1 for metrics in metrics_by_repeat], ddof=1))
    assert metrics_by_repeat[0].macro_f1_sd is None


def test_weighted_macro_f1_matches_scikit_learn():
    rng = np.random.default_rng(0)
    (labels, predicted), weights = rng.integers(3, size=(2, 30)), rng.random(30) / 100
    expected = sklearn_metrics.f1_score(labels, predicted, average="macro", sample_weight=weights)
    assert compute_macro_f1(labels, predicted, 3, weights) == pytest.approx(expected)


def test_auc_is_computed_within_folds():
    labels, fold_ids = np.array([0, 1, 0, 1, 0, 1, 1, 1]), np.array([0, 0, 1, 1, 1, 1, 2, 2])  # fold 2 has one class
    probabilities = np.array([0.1, 0.2, 0.7, 0.8, 0.8, 0.9, 0.0, 0.0])
    scores = np.stack([1 - probabilities, probabilities], axis=1)
    fold_aucs = 1.0, sklearn_metrics.roc_auc_score(labels[2:6], probabilities[2:6])
    expected = np.average(fold_aucs, weights=[2, 4])
    assert compute_single_repeat_metrics(labels, scores, fold_ids).auc == pytest.approx(expected)
    assert compute_single_repeat_metrics(labels, scores, fold_ids=labels).auc is None
