"""Default hyperparameters and search spaces of the domain-aware detectors."""

from typing import Annotated

from msgspec import Meta

from rumorbench import OneOf, Range
from rumorbench.training import Schedule
from rumorbench_plugins.detectors.param_types import (
    DEFAULT_MAX_POSTS,
    Count,
    Dropout,
    Fraction,
    Positive,
    Sizes,
    Weight,
)


class TokenEmbeddingParams(Schedule, frozen=True):
    """Hyperparameters shared by the detectors on frozen token embeddings."""

    max_tokens: Count = 170
    widths: Sizes = (1, 2, 3, 5, 10)
    """The kernel sizes."""
    filters: Annotated[Count, OneOf(32, 64, 128)] = 64
    hidden: Count = 384
    dropout: Dropout = 0.2
    learning_rate: Annotated[Positive, Range(0.0001, 0.0025, log=True)] = 0.0005
    batch_size: Count = 64
    patience: Count | None = 3


class MdfendParams(TokenEmbeddingParams, frozen=True):
    """Hyperparameters of `mdfend`."""

    experts: Count = 5
    clusters: Annotated[int, Meta(ge=2)] = 9
    """The number of pseudo-domains, for training data with fewer than two domains."""


class M3fendParams(MdfendParams, frozen=True):
    """Hyperparameters of `m3fend`."""

    posts: Count = DEFAULT_MAX_POSTS
    experts: Count = 7
    emotion_views: Count = 7
    style_views: Count = 2
    view_hidden: Count = 256
    interactions: Count = 50
    slots: Count = 10
    """The number of memory centroids per domain."""


class EndefParams(TokenEmbeddingParams, frozen=True):
    """Hyperparameters of `endef`."""

    entity_share: Fraction = 0.1
    """The weight of the entity branch's logits in the training loss."""
    entity_loss: Weight = 0.2
    drop_tokens: Fraction = 0.1
