"""The `fusion` detector."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from rumorbench import Array, Context, Part
from rumorbench_plugins.detectors.fusion.estimators import build_estimator_experts
from rumorbench_plugins.detectors.fusion.feature_views import TOP_LAYER_VIEW, FeatureViewExtractor
from rumorbench_plugins.detectors.fusion.kernels import KernelExperts
from rumorbench_plugins.detectors.fusion.params import FusionParams
from rumorbench_plugins.detectors.fusion.stacking import GatedStackers

PREDICTION_BATCH_SIZE = 4096


class Fusion:
    """A stacked ensemble of kernel experts and scikit-learn experts."""

    def __init__(self, context: Context[FusionParams]) -> None:
        self.seed, self.params, self.class_count = context.seed, context.params, len(context.classes)

    def fit(self, train: Part, valid: Part) -> None:
        """Fit the experts on `train` and `valid` together, and the stackers on the experts' held-out scores."""
        labeled = train + valid
        self.view_extractor = FeatureViewExtractor(labeled, self.params.posts)
        views, labels = self.view_extractor(labeled), labeled.labels
        one_hot_labels = np.eye(self.class_count, dtype=np.float32)[labels]
        class_priors = one_hot_labels.mean(axis=0)

        # Kernel ridge regression is O(n³), so it uses a sample. Subsets are shuffled, so a prefix is a random sample.
        sample = slice(self.params.kernel_items)
        sample_views = {name: rows[sample].copy() for name, rows in views.items()}
        topic_ids = self._fit_topic_clusters(sample_views[TOP_LAYER_VIEW]).predict(views[TOP_LAYER_VIEW])
        groupings = np.stack([np.arange(len(labeled)), labeled.stories, topic_ids])
        self.kernel_experts = KernelExperts(
            sample_views, one_hot_labels[sample] - class_priors, groupings[:, sample], self.params.ridge
        )
        self.estimator_experts = build_estimator_experts(self.seed, include_linear=len(labeled) > sample.stop)
        held_out_scores = list(self.kernel_experts.held_out_scores.values())
        for expert in self.estimator_experts.values():
            held_out_scores.append(expert.fit(views, labels, class_priors, groupings)[:, sample])
        self.stackers = GatedStackers(
            np.stack(held_out_scores, axis=-1), labels[sample], sample_views[TOP_LAYER_VIEW], groupings[:, sample]
        )

    def _fit_topic_clusters(self, embeddings: Array) -> KMeans:
        """Cluster `embeddings` into topics, as a proxy for events."""
        # k-means warns if there are fewer distinct texts than topics.
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            return KMeans(min(self.params.topics, len(embeddings)), n_init=3, random_state=self.seed).fit(embeddings)

    def predict_proba(self, test: Part) -> Array:
        """Return class probabilities of shape (items, classes)."""
        views, probabilities = self.view_extractor(test), []
        for start in range(0, len(test), PREDICTION_BATCH_SIZE):
            batch = {name: rows[start : start + PREDICTION_BATCH_SIZE] for name, rows in views.items()}
            scores = list(self.kernel_experts.predict_scores(batch).values())
            scores += [expert.predict_scores(batch) for expert in self.estimator_experts.values()]
            probabilities.append(self.stackers(np.stack(scores, axis=-1), batch[TOP_LAYER_VIEW]))
        return np.concatenate(probabilities)
