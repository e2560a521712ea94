"""GRU-1 and GRU-2 (Ma et al. 2016): a GRU over the time intervals of a thread."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from rumorbench import ALL_POSTS, Context, Part, Ragged
from rumorbench.training import Inputs, Sequences, TorchDetector
from rumorbench_plugins.detectors.inputs import RaggedTfidf
from rumorbench_plugins.detectors.layers import ByteDropout, Recurrent, SparseEmbedding, Standardize
from rumorbench_plugins.detectors.param_types import DEFAULT_MAX_POSTS
from rumorbench_plugins.detectors.sequence.params import GruParams
from rumorbench_plugins.detectors.sequence.time_intervals import (
    assign_densest_intervals,
    compute_relative_times,
    prepend_source_interval,
    sum_by_interval,
)


class Network(nn.Module):
    """A projection of sparse or dense interval features, stacked GRUs and a linear classifier."""

    def __init__(self, train_features: Any, class_count: int, params: GruParams) -> None:
        super().__init__()
        feature_count = train_features.shape[1]
        self.embedding: nn.Module = SparseEmbedding(feature_count, params.embedding)
        if isinstance(train_features, np.ndarray):
            self.embedding = nn.Sequential(Standardize(train_features), nn.Linear(feature_count, params.embedding))
        self.dropout = ByteDropout(params.dropout)
        input_sizes = [params.embedding] + [params.hidden] * (params.layers - 1)
        self.layers = nn.Sequential(*(Recurrent(nn.GRU, input_size, params.hidden) for input_size in input_sizes))
        self.classifier = nn.Linear(params.hidden, class_count)

    def forward(self, intervals: Sequences) -> Tensor:
        """Return the logits for sequences of interval features."""
        states = self.layers(intervals.like(self.dropout(self.embedding(intervals.values))))
        logits: Tensor = self.classifier(self.dropout(states.last()))
        return logits


class Gru(TorchDetector[GruParams]):
    """The `gru-1` and `gru-2` detectors."""

    def __init__(self, context: Context[GruParams]) -> None:
        super().__init__(context)
        self.tfidf = RaggedTfidf()

    def inputs(self, part: Part) -> Inputs:
        """Return each interval's TF-IDF vector or, if `input` names another featurizer, its mean post embedding."""
        params = self.params
        uses_tfidf = params.input == "tfidf"
        max_posts = ALL_POSTS if uses_tfidf else DEFAULT_MAX_POSTS
        relative_times = compute_relative_times(part, max_posts)
        thread_intervals = [assign_densest_intervals(times, params.intervals) for times in relative_times]
        if params.keep_source:
            thread_intervals = list(map(prepend_source_interval, thread_intervals))
        intervals = np.concatenate(thread_intervals)
        if uses_tfidf:
            counts = part.features("counts", posts=max_posts, unit="word", ngram=1, max_terms=params.terms)
            return {"intervals": self.tfidf(sum_by_interval(counts, intervals))}
        embeddings = part.features(params.input, posts=max_posts)
        sums = sum_by_interval(embeddings, intervals)
        post_counts = sum_by_interval(Ragged.of(np.ones((len(intervals), 1)), embeddings.lengths), intervals)
        return {"intervals": Ragged.of(sums.table / post_counts.table, sums.lengths)}

    def network(self, train: Inputs) -> nn.Module:
        """Build an untrained network sized for `train`."""
        return Network(train["intervals"].table, self.classes, self.params)
