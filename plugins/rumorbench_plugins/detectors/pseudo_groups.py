"""Event and domain targets, with k-means clusters of the texts as pseudo-groups where a dataset has none."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from rumorbench import Array, Part

MAX_CLUSTERING_TERMS = 5000


class GroupEncoder:
    """A one-hot encoder of the events or domains of a training subset.

    Args:
        field_name: The attribute of `Part` that holds the group IDs: "events" or "domains".
        train: The training subset.
        cluster_count: The number of k-means clusters to use if `train` has fewer than two groups.
        seed: The random seed of k-means.
        note: A callback that adds a note to the leaderboard.
    """

    def __init__(
        self, field_name: str, train: Part, cluster_count: int, seed: int, note: Callable[[str], None]
    ) -> None:
        self.field_name, self.kmeans = field_name, None
        self.group_ids = np.setdiff1d(getattr(train, field_name), [-1])
        if len(self.group_ids) < 2:
            note(f"trained on clusters of the training texts, because fewer than two {field_name} are annotated")
            tfidf = _extract_tfidf(train)
            # k-means warns if there are fewer distinct texts than clusters.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self.kmeans = KMeans(min(cluster_count, len(train)), n_init=1, random_state=seed).fit(tfidf)
            self.group_ids = np.unique(self.kmeans.labels_)

    def transform(self, part: Part) -> Array:
        """Return one-hot rows of shape (items, groups). A group unseen in training gives a uniform row."""
        group_ids = self.kmeans.predict(_extract_tfidf(part)) if self.kmeans else getattr(part, self.field_name)
        matches = group_ids[:, None] == self.group_ids
        matches[~matches.any(axis=1)] = True
        return np.asarray(matches / matches.sum(axis=1, keepdims=True), np.float32)


def _extract_tfidf(part: Part) -> Array:
    tfidf: Array = part.features("tfidf", ngram=1, max_terms=MAX_CLUSTERING_TERMS)
    return tfidf
