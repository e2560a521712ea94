"""No test label, identifier or text leaks into training, and the compute budget applies to every detector."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from helpers import (
    FoldRunner,
    collect_scores,
    fit_detector,
    get_subset,
    make_fold_runner,
    make_posts,
    open_dataset,
    run_in_process,
    write_csv,
)
from scipy import sparse

from rumorbench import DetectorSpec, Ragged


def add_split_and_users(rows):
    return [
        row | {"split": "test" if index % 4 == 0 else "train", "user": f"u{index % 9}"}
        for index, row in enumerate(rows)
    ]


def test_flipping_test_labels_does_not_change_predictions():
    rows = add_split_and_users(make_posts())
    opposite_labels = {"news": "rumor", "rumor": "news"}
    flipped_rows = [row | {"label": opposite_labels[row["label"]]} if row["split"] == "test" else row for row in rows]
    detectors, settings = ["majority", "tfidf-svm", "cnn", "cmtf-ann"], {"cnn.epochs": 3, "cmtf-ann.epochs": 3}
    original = run_in_process(detectors, write_csv(rows, "a.csv"), "paper", settings=settings)
    flipped = run_in_process(detectors, write_csv(flipped_rows, "b.csv"), "paper", settings=settings)
    assert collect_scores(original) == collect_scores(flipped)
    original_accuracy, flipped_accuracy = (
        {row["detector"]: row["accuracy"] for row in results.rows}["tfidf-svm"] for results in (original, flipped)
    )
    assert original_accuracy == pytest.approx(1 - flipped_accuracy)


def test_shuffled_labels_give_chance_level_auc():
    rows = make_posts(600)
    labels = Random(0).sample([row["label"] for row in rows], len(rows))
    shuffled_rows = [row | {"label": label} for row, label in zip(rows, labels, strict=True)]
    paths = [write_csv(rows, "real.csv"), write_csv(shuffled_rows, "shuffled.csv")]
    results = run_in_process(["tfidf-svm", "cnn"], paths, "paper", settings={"cnn.embedding": 32, "cnn.filters": 16})
    assert len(results.rows) == 4
    for row in results.rows:
        assert row["auc"] > 0.85 if row["dataset"] == "real" else abs(row["auc"] - 0.5) < 0.08


def test_detector_receives_no_test_labels_ids_timestamps_or_file_order():
    subsets = []

    class Spy:
        def fit(self, train, valid):
            subsets.append(train)

        def predict_proba(self, test):
            subsets.append(test)
            return np.full((len(test), 2), 0.5)

    rows = sorted(make_posts(200), key=lambda row: row["label"])
    rows = [row | {"id": f"secret{index}", "time": 1_600_000_000 + index} for index, row in enumerate(rows)]
    run_in_process(DetectorSpec("spy", lambda context: Spy()), write_csv(rows), "paper")
    train, test = subsets[:2]
    assert not hasattr(test, "labels")
    assert "secret" not in repr([(item.id, item.source) for item in test.items])
    assert {item.source.time for item in test.items} == {0}
    for order in (np.arange(len(train)), [int(item.id, 16) for item in train.items]):
        assert abs(np.corrcoef(order, train.labels)[0, 1]) < 0.25


def extract_dense_train_features(fold, featurizer):
    features = get_subset(fold, "train").features(featurizer)
    features = features.values if isinstance(features, Ragged) else features
    return features.toarray() if sparse.issparse(features) else features


@pytest.mark.parametrize("featurizer", ["counts", "tfidf", "word-ids", "word2vec", "doc2vec", "lda", "cmtf"])
def test_fitted_featurizer_is_independent_of_test_items(featurizer):
    rows = add_split_and_users(make_posts())
    modified_rows = [
        row | {"text": f"new new words {index}", "user": "u1"} if row["split"] == "test" else row
        for index, row in enumerate(rows)
    ]
    original_data, modified_data = (
        open_dataset(write_csv(rows, "a.csv")),
        open_dataset(write_csv(modified_rows, "b.csv")),
    )
    original_fold, modified_job = (
        make_fold_runner("majority", original_data),
        make_fold_runner("majority", modified_data).job,
    )
    # Item order depends on the texts, so select the same training items in the same order by ID.
    train = original_fold.job.training_data.train
    modified_ids = list(modified_data.get_column("id"))
    positions = np.array([modified_ids.index(item_id) for item_id in original_data.get_column("id")[train.indices]])
    training_data = replace(modified_job.training_data, train=replace(train, indices=positions))
    modified_fold = FoldRunner(replace(modified_job, training_data=training_data))

    expected = extract_dense_train_features(original_fold, featurizer)
    assert np.ptp(expected) > 0
    np.testing.assert_array_equal(extract_dense_train_features(modified_fold, featurizer), expected)


def test_max_epochs_caps_detector_epochs():
    data = open_dataset(write_csv(add_split_and_users(make_posts())))
    _, detector = fit_detector("cmtf-ann", data, {"cmtf-ann.epochs": 500}, epochs=3)
    assert len(detector.trainer.history) == 3
