"""The users who posted in a thread, as a sparse indicator row with an L2 norm of at most 1."""

import numpy as np
from scipy import sparse

from rumorbench import FeaturizerContext, Part, Ragged
from rumorbench_plugins.featurizers.params import PostsParams


class UserFeaturizer:
    """The `users` featurizer, with a column for each user of the training set."""

    def __init__(self, context: FeaturizerContext[PostsParams]) -> None:
        self.max_posts = context.params.posts or 1

    def fit(self, train: Part) -> None:
        """Collect the user ids of `train`."""
        self.user_ids = np.unique(self._get_authors(train).values)

    def transform(self, part: Part) -> sparse.csr_matrix:
        """Return a sparse row for each example of `part`."""
        authors = self._get_authors(part)
        known_authors = authors.where(np.isin(authors.values, self.user_ids))
        coordinates = known_authors.owners, np.searchsorted(self.user_ids, known_authors.values)
        shape = len(part), max(len(self.user_ids), 1)
        indicators = sparse.csr_matrix((np.ones(len(known_authors.rows), bool), coordinates), shape)
        # Unknown users count in the norm too. Otherwise test examples would be more similar than training examples.
        scales = np.maximum(authors.lengths, 1)[:, None] ** -0.5
        return sparse.csr_matrix(indicators.multiply(scales), dtype=np.float32)

    def _get_authors(self, part: Part) -> Ragged:
        """Return the user id of each post that has one."""
        authors = part.column("user", self.max_posts)
        return authors.where(authors.values >= 0)
