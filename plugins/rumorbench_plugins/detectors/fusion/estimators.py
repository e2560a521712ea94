"""Experts built on scikit-learn estimators. Their held-out scores come from cross-validation, at linear cost."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.svm import LinearSVC

from rumorbench import Array, SklearnDetector
from rumorbench_plugins.detectors.fusion.feature_views import (
    AUTHOR_VIEW,
    PROPAGATION_VIEW,
    RAW_PROPAGATION_VIEW,
    REPLY_VIEW,
    TOP_LAYER_VIEW,
    WORD_VIEW,
    FeatureViews,
    has_view,
)

FOLD_COUNT = 5


def _select_propagation_features(views: FeatureViews) -> Any:
    return np.nan_to_num(views[RAW_PROPAGATION_VIEW], nan=-100)  # lower than every observed value


def _select_sparse_features(views: FeatureViews) -> Any:
    return sparse.hstack([views[name] for name in (WORD_VIEW, REPLY_VIEW, AUTHOR_VIEW)], "csr")


def _select_embeddings(views: FeatureViews) -> Any:
    return views[TOP_LAYER_VIEW]


class EstimatorExpert:
    """An expert whose scores are centered on the class priors, like a kernel expert's, so that zero is neutral.

    Args:
        estimator: An unfitted scikit-learn classifier.
        feature_selector: A function from the feature views to the estimator's input.
        required_view: The name of a view. Items without it get zero scores.
    """

    def __init__(self, estimator: Any, feature_selector: Callable[[FeatureViews], Any], required_view: str) -> None:
        self.estimator, self.feature_selector, self.required_view = estimator, feature_selector, required_view

    def fit(self, views: FeatureViews, labels: Array, class_priors: Array, groupings: Array) -> Array:
        """Fit the estimator, and return grouped cross-validation scores of shape (groupings, items, classes)."""
        features = self.feature_selector(views)
        self.class_priors = class_priors
        self.model = clone(self.estimator).fit(features, labels)
        held_out_scores = np.zeros((len(groupings), len(labels), len(class_priors)))
        for scores, group_ids in zip(held_out_scores, groupings, strict=True):
            fold_ids = group_ids % FOLD_COUNT
            for fold_id in np.unique(fold_ids):
                is_held_out = fold_ids == fold_id
                if len(np.unique(labels[~is_held_out])) == len(class_priors):
                    fold_model = clone(self.estimator).fit(features[~is_held_out], labels[~is_held_out])
                    scores[is_held_out] = self._predict_centered_scores(fold_model, features[is_held_out])
        return self._mask_missing_items(held_out_scores, views)

    def predict_scores(self, views: FeatureViews) -> Array:
        """Return centered scores of shape (items, classes)."""
        return self._mask_missing_items(self._predict_centered_scores(self.model, self.feature_selector(views)), views)

    def _mask_missing_items(self, scores: Array, views: FeatureViews) -> Array:
        return np.asarray(scores * has_view(views[self.required_view])[:, None])

    def _predict_centered_scores(self, model: Any, features: Any) -> Array:
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(features) - self.class_priors)
        return np.asarray((SklearnDetector.margins(model, features) + 1) / 2 - self.class_priors)


def build_estimator_experts(seed: int, include_linear: bool) -> dict[str, EstimatorExpert]:
    """Return gradient-boosted trees on the propagation features and, if `include_linear`, two linear experts."""
    trees = HistGradientBoostingClassifier(
        max_iter=150, max_leaf_nodes=12, max_features=0.3, max_bins=63, early_stopping=False, random_state=seed
    )
    experts = {"trees": EstimatorExpert(trees, _select_propagation_features, PROPAGATION_VIEW)}
    if include_linear:
        svm = LinearSVC(C=0.3, dual=True, tol=0.1, random_state=seed)
        experts["all terms"] = EstimatorExpert(svm, _select_sparse_features, TOP_LAYER_VIEW)
        experts["all meaning"] = EstimatorExpert(RidgeClassifier(), _select_embeddings, TOP_LAYER_VIEW)
    return experts
