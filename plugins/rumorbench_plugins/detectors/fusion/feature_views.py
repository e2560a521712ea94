"""The feature views that the experts use. A row of zeros means that the view is missing for that item."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from rumorbench import Array, Part

# Saved models store these view names as dictionary keys, so the values must not change.
LOWER_LAYER_VIEW = "form"
MIDDLE_LAYER_VIEW = "style"
TOP_LAYER_VIEW = "meaning"
PROPAGATION_VIEW = "spread"
RAW_PROPAGATION_VIEW = "numbers"
IMAGE_VIEW = "picture"
WORD_VIEW = "words"
CHARACTER_VIEW = "letters"
REPLY_VIEW = "replies"
AUTHOR_VIEW = "author"
PARTICIPANT_VIEW = "crowd"

REQUIRED_COLUMN_COVERAGE = 0.99
"""A propagation column is required if this fraction of training items has it. An item without it loses the view."""

MAX_SCALER_ROWS = 20_000

FeatureViews = Mapping[str, Any]
"""A dense or sparse matrix for each view name."""


def has_view(rows: Any) -> Array:
    """Return a boolean mask of the non-zero `rows`."""
    return np.asarray(rows.getnnz(axis=1) > 0 if sparse.issparse(rows) else rows.any(axis=1))


class ClippedScaler:
    """Z-scores clipped to [-4, 4]. Missing values and constant columns become zero."""

    def __init__(self, rows: Array) -> None:
        sample = np.ma.masked_invalid(rows[:: 1 + len(rows) // MAX_SCALER_ROWS])
        self.mean, std = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
        self.scale = (std > 1e-4) / np.maximum(std, 1e-4)

    def __call__(self, rows: Array) -> Array:
        """Return the standardized `rows` in float32."""
        scaled: Array = np.subtract(rows, self.mean, dtype=np.float32)
        scaled *= self.scale
        return np.nan_to_num(scaled, copy=False).clip(-4, 4, out=scaled)


class FeatureViewExtractor:
    """An extractor of all feature views, with scalers fitted on `train`."""

    def __init__(self, train: Part, max_posts: int) -> None:
        self.max_posts, self.has_images = max_posts, train.has_image.any()
        dense_views = self._extract_dense_views(train)
        self.scalers = {name: ClippedScaler(rows) for name, rows in dense_views.items()}
        self.required_columns = np.isfinite(dense_views[PROPAGATION_VIEW]).mean(axis=0) >= REQUIRED_COLUMN_COVERAGE

    def _extract_dense_views(self, part: Part) -> dict[str, Array]:
        lower_layer, middle_layer, top_layer = np.split(part.features("depths"), 3, axis=1)
        views = {
            LOWER_LAYER_VIEW: lower_layer,
            MIDDLE_LAYER_VIEW: middle_layer,
            TOP_LAYER_VIEW: top_layer,
            PROPAGATION_VIEW: np.arcsinh(part.features("spread", posts=self.max_posts)),
        }
        if self.has_images:
            views[IMAGE_VIEW] = np.where(part.has_image[:, None], part.features("resnet18"), np.nan)
        return views

    def __call__(self, part: Part) -> FeatureViews:
        """Return the views of `part`. Dense views other than the raw one are standardized and L2-normalized."""
        dense_views = self._extract_dense_views(part)
        propagation = dense_views[PROPAGATION_VIEW]
        propagation[np.isnan(propagation[:, self.required_columns]).any(axis=1)] = np.nan
        source_column_count = part.features("tfidf").shape[1]  # a thread's TF-IDF starts with the source post's columns
        return {
            **{name: normalize(self.scalers[name](rows), copy=False) for name, rows in dense_views.items()},
            RAW_PROPAGATION_VIEW: propagation,
            WORD_VIEW: part.features("tfidf", unit="word"),
            CHARACTER_VIEW: part.features("tfidf", unit="char", ngram=4),
            REPLY_VIEW: part.features("tfidf", posts=self.max_posts)[:, source_column_count:],
            AUTHOR_VIEW: part.features("users"),
            PARTICIPANT_VIEW: part.features("users", posts=self.max_posts),
        }
