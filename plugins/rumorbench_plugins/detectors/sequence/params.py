"""Default hyperparameters and search spaces of the sequence detectors."""

from typing import Annotated

from msgspec import Meta

from rumorbench import OneOf, Params, Range
from rumorbench.training import Schedule
from rumorbench_plugins.detectors.param_types import DEFAULT_MAX_POSTS, Count, Dropout, Fraction, Positive, Sizes


class SvmTsParams(Params, frozen=True):
    """Hyperparameters of `svm-ts`."""

    intervals: Annotated[Count, Range(10, 100, log=True)] = 50
    within_event: bool = False
    """Whether to z-score each feature over the time steps of its thread."""
    c: Annotated[
        tuple[Positive, ...], Meta(min_length=1), OneOf((0.00003,), (0.0001,), (0.0003, 0.003), (0.01,), (0.03,))
    ] = (0.0003, 0.003)


class GruParams(Schedule, frozen=True):
    """Hyperparameters of `gru-1` and `gru-2`."""

    input: str = "tfidf"
    layers: Count = 1
    intervals: Count = 10
    keep_source: bool = True
    terms: Count = 5000
    """The vocabulary size."""
    embedding: Count = 100
    hidden: Annotated[Count, OneOf(50, 100, 200)] = 100
    dropout: Dropout = 0.5
    learning_rate: Annotated[Positive, Range(0.0004, 0.01, log=True)] = 0.002


class CnnGruParams(Schedule, frozen=True):
    """Hyperparameters of `cnn-gru`."""

    input: str = "doc2vec"
    posts: Count = DEFAULT_MAX_POSTS
    skip_empty: bool = True
    widths: Sizes = (3, 4, 5)
    filters: Count = 60
    hidden: Annotated[Count, OneOf(32, 64, 128)] = 64
    dropout: Dropout = 0.5
    learning_rate: Annotated[Positive, Range(0.0004, 0.01, log=True)] = 0.002


class BertCnnAttentionParams(Schedule, frozen=True):
    """Hyperparameters of `bert-cnn-attention`."""

    input: str = "bert"
    posts: Count = DEFAULT_MAX_POSTS
    skip_empty: bool = True
    widths: Sizes = (3, 4, 5)
    filters: Annotated[Count, OneOf(32, 64, 128)] = 64
    input_dropout: Fraction = 0.0
    dropout: Dropout = 0.2


class CallAtRumorsParams(Schedule, frozen=True):
    """Hyperparameters of `call-at-rumors`."""

    posts: Count = DEFAULT_MAX_POSTS
    posts_a_step: Count = 50
    """The number of posts per time step."""
    min_steps: Count = 5
    terms: Count = 5000
    """The vocabulary size."""
    hidden: Annotated[Sizes, OneOf((32, 32, 16), (64, 64, 32), (128, 128, 64))] = (64, 64, 32)
    coverage: float = 1.5
    """The weight of the attention coverage penalty."""
    dropout: Dropout = 0.3
    learning_rate: Annotated[Positive, Range(0.0006, 0.015, log=True)] = 0.003
    batch_size: Count = 64
