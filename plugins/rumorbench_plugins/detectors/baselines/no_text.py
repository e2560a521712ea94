"""A metadata-only baseline, which measures label leakage through users, timing and reply structure."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import OneHotEncoder

from rumorbench import Array, Context, Part
from rumorbench_plugins.detectors.baselines.params import NoTextParams

MISSING_VALUE = -1  # lower than every observed value
FOLD_COUNT = 5
MAX_DOMAINS = 50


class NoText:
    """Gradient-boosted trees on all fields except text and images."""

    def __init__(self, context: Context[NoTextParams]) -> None:
        self.params, self.class_count = context.params, len(context.classes)

    def fit(self, train: Part, valid: Part) -> None:
        """Fit on `train` and `valid` together."""
        params, labeled = self.params, train + valid
        self.domain_encoder = OneHotEncoder(sparse_output=False, handle_unknown="ignore", max_categories=MAX_DOMAINS)
        self.domain_encoder.fit(labeled.domains[:, None])
        one_hot_labels = np.eye(self.class_count)[labeled.labels]
        user_features = self._extract_user_features(labeled)
        targets = one_hot_labels - one_hot_labels.mean(axis=0)
        # User IDs are too high-dimensional for trees, so the trees get a ridge model's out-of-fold scores on them.
        self.user_model = Ridge(params.ridge, fit_intercept=False).fit(user_features, targets)
        folds = KFold(min(FOLD_COUNT, len(labeled)))
        user_scores = cross_val_predict(self.user_model, user_features, targets, cv=folds)
        self.classifier = HistGradientBoostingClassifier(
            learning_rate=params.learning_rate, max_leaf_nodes=params.leaves, early_stopping=False, random_state=0
        ).fit(np.hstack([self._extract_dense_features(labeled), user_scores]), labeled.labels)

    def predict_proba(self, test: Part) -> Array:
        """Return class probabilities of shape (items, classes)."""
        dense_features = self._extract_dense_features(test)
        user_scores = self.user_model.predict(self._extract_user_features(test))
        return np.asarray(self.classifier.predict_proba(np.hstack([dense_features, user_scores])))

    def _extract_dense_features(self, part: Part) -> Array:
        """Return the propagation features and the one-hot domain."""
        propagation = part.features("spread", posts=self.params.posts, words=False)
        domains = self.domain_encoder.transform(part.domains[:, None])
        return np.hstack([np.nan_to_num(propagation, nan=MISSING_VALUE), domains])

    def _extract_user_features(self, part: Part) -> sparse.csr_matrix:
        """Return sparse features of the source post's author and of all users in the thread."""
        return sparse.hstack([part.features("users"), part.features("users", posts=self.params.posts)], "csr")
