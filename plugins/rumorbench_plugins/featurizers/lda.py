"""LDA topic features. The model is fitted on whole threads because single posts are too short."""

from typing import Any

import numpy as np
from sklearn.decomposition import LatentDirichletAllocation

from rumorbench import Array, FeaturizerContext, Part, Ragged
from rumorbench_plugins.featurizers.params import LdaParams
from rumorbench_plugins.featurizers.tokenization import select_post_rows

MAX_LDA_TERMS = 5000


def fit_lda(counts: Any, topic_count: int, seed: int) -> Array:
    """Return P(topic | word) with a row for each column of `counts`, after one epoch of online variational Bayes."""
    model = LatentDirichletAllocation(
        topic_count,
        learning_decay=0.5,
        learning_offset=1.0,
        batch_size=256,
        total_samples=counts.shape[0],
        max_doc_update_iter=50,
        random_state=seed,
    )
    # `fit` would take a second pass over `counts`, only to compute the perplexity.
    weights = model.partial_fit(counts).components_.T
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


class LdaFeaturizer:
    """Represents each post by its mixture of LDA topics."""

    def __init__(self, context: FeaturizerContext[LdaParams]) -> None:
        self.max_posts, self.topic_count, self.seed = context.params.posts, context.params.topics, context.seed

    def get_word_counts(self, part: Part) -> Ragged:
        """Return the unigram counts of each post in `part`."""
        word_counts: Ragged = part.features(
            "counts", posts=self.max_posts or 1, unit="word", ngram=1, max_terms=MAX_LDA_TERMS
        )
        return word_counts

    def fit(self, train: Part) -> None:
        """Fit the topic model, with each thread of `train` as one document."""
        # Without the logarithm, the largest threads would dominate every topic.
        thread_word_counts = self.get_word_counts(train).sum().log1p()
        self.topic_probabilities = fit_lda(thread_word_counts, self.topic_count, self.seed)

    def transform(self, part: Part) -> Any:
        """Return the topic mixture of each post in `part`."""
        return select_post_rows(self.get_word_counts(part).map(self.compute_topic_mixtures), self.max_posts)

    def compute_topic_mixtures(self, counts: Any) -> Array:
        """Return the mean P(topic | word) for each row of `counts`. This one-step inference scales to large corpora."""
        topic_weights = counts @ self.topic_probabilities
        return np.asarray(topic_weights / np.maximum(topic_weights.sum(axis=1, keepdims=True), 1), np.float16)
