"""Leakage probes: small classifiers that predict the label from one feature group."""

from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from rumorbench._utils.ragged import Array
from rumorbench._utils.seeded_hash import shuffle_with_seed
from rumorbench.auditing.probe_features import FeatureColumns, ProbeFeatures
from rumorbench.auditing.schema import Probe
from rumorbench.splitting.folds import Fold

MIN_MACRO_F1_GAIN = 0.05  # over chance
MAX_P_VALUE = 0.0001  # more than ten probes run, and a dataset without leakage should pass all of them
MAX_TRAINING_ITEMS = 20_000


class ProbeFold(NamedTuple):
    """Dataset indices of a probe's training and test subsets."""

    train: Array
    test: Array


def build_probe_folds(folds: list[Fold]) -> list[ProbeFold]:
    """Merge the training and validation subsets of each of `folds`, since a probe needs no validation."""
    return [ProbeFold(np.concatenate([fold.train, fold.valid]), fold.test) for fold in folds]


class ProbeEvaluator:
    """Fits and scores probes on fixed `folds`. Scores are pooled over the test items of all folds."""

    def __init__(self, labels: Array, folds: list[ProbeFold]) -> None:
        self.labels = labels
        self.folds = [ProbeFold(shuffle_with_seed(train, "probe")[:MAX_TRAINING_ITEMS], test) for train, test in folds]
        self.test_labels = labels[np.concatenate([fold.test for fold in folds])]
        self.classes, self.class_sizes = np.unique(self.test_labels, return_counts=True)
        self.majority_accuracy = float(self.class_sizes.max() / len(self.test_labels))
        self.chance_macro_f1 = 1 / len(self.classes)  # the upper bound on a random classifier's expected macro-F1

    def run_probe(self, name: str, features: ProbeFeatures) -> Probe:
        """Cross-validate a probe on `features`, and test whether it is better than chance."""
        all_columns = _drop_constant_columns(features.all_columns)
        visible_columns = _drop_constant_columns(features.visible_columns)
        predictions = self._predict_folds(all_columns, features.is_categorical)
        is_significant = self._is_significant(predictions)
        has_several_columns = len(features.all_columns) > 1
        return Probe(
            name=name,
            accuracy=float(np.mean(predictions == self.test_labels)),
            macro_f1=self._compute_macro_f1(predictions),
            alarm=is_significant,
            reachable=(
                is_significant and self._is_significant(self._predict_folds(visible_columns, features.is_categorical))
            ),
            varies=bool(all_columns),
            mostly=self._find_best_column(all_columns) if is_significant and has_several_columns else None,
        )

    def _predict_folds(self, columns: FeatureColumns, is_categorical: bool) -> Array:
        predictions = []
        for train, test in self.folds:
            labels = self.labels[train]
            if not columns:
                predictions.append(np.full(len(test), np.bincount(labels).argmax()))
            elif is_categorical:
                [codes] = columns.values()
                predictions.append(_predict_by_category(codes[train], labels, codes[test]))
            else:
                predictions.append(_fit_tree(_to_matrix(columns, train), labels).predict(_to_matrix(columns, test)))
        return np.concatenate(predictions)

    def _find_best_column(self, columns: FeatureColumns) -> str:
        """Return the column with the best training macro-F1 alone. A tie goes to the earlier, more specific column."""
        train = self.folds[0].train
        labels = self.labels[train]

        def score_column(name: str) -> float:
            matrix = _to_matrix({name: columns[name]}, train)
            return float(f1_score(labels, _fit_tree(matrix, labels).predict(matrix), average="macro"))

        return max(columns, key=score_column)

    def _compute_macro_f1(self, predictions: Array) -> float:
        return float(f1_score(self.test_labels, predictions, labels=self.classes, average="macro"))

    def _is_significant(self, predictions: Array) -> bool:
        """Return whether macro-F1 exceeds chance by `MIN_MACRO_F1_GAIN`, and a class passes Fisher's exact test."""
        predicted_counts = [np.sum(predictions == label) for label in self.classes]
        true_positives = np.array([np.sum(predictions[self.test_labels == label] == label) for label in self.classes])
        p_values = hypergeom.sf(true_positives - 1, len(self.test_labels), self.class_sizes, predicted_counts)
        adjusted_p_value = p_values.min() * (len(self.classes) - 1)  # Bonferroni correction
        min_macro_f1 = self.chance_macro_f1 + MIN_MACRO_F1_GAIN
        return bool(adjusted_p_value < MAX_P_VALUE and self._compute_macro_f1(predictions) >= min_macro_f1)


def _compute_class_weights(labels: Array) -> Array:
    """Return inverse square root frequencies. Uniform weights underpredict a rare class, and balanced overpredict."""
    return np.asarray(np.maximum(np.bincount(labels), 1) ** -0.5)


def _drop_constant_columns(columns: FeatureColumns) -> FeatureColumns:
    """Return the columns that are not constant, with NaN imputed as -1."""
    imputed_columns = {name: np.nan_to_num(values, nan=-1) for name, values in columns.items()}
    return {name: values for name, values in imputed_columns.items() if (values != values[0]).any()}


def _to_matrix(columns: FeatureColumns, indices: Array) -> Array:
    return np.stack([values[indices] for values in columns.values()], axis=1, dtype=np.float32)


def _fit_tree(matrix: Array, labels: Array) -> DecisionTreeClassifier:
    tree = DecisionTreeClassifier(min_samples_leaf=5, max_leaf_nodes=32, random_state=0)
    return tree.fit(matrix, labels, _compute_class_weights(labels)[labels])


def _predict_by_category(train_codes: Array, labels: Array, test_codes: Array) -> Array:
    """Predict the weighted majority class of each test item's category.

    An unseen category is informative too, so the prior is the class distribution of the rarest training categories.
    """
    categories, category_indices = np.unique(np.concatenate([train_codes, test_codes]), return_inverse=True)
    train_categories, test_categories = category_indices[: len(train_codes)], category_indices[len(train_codes) :]
    class_weights = _compute_class_weights(labels)
    counts = np.zeros((len(categories), len(class_weights)))
    np.add.at(counts, (train_categories, labels), 1)
    category_sizes = counts.sum(axis=1)
    prior_counts = counts[category_sizes == category_sizes[train_categories].min()].sum(axis=0)
    return np.asarray(((counts[test_categories] + prior_counts / prior_counts.sum()) * class_weights).argmax(axis=1))
