"""Whether the predictions that `score` stored are known to come from the folds of their protocol."""

from rumorbench.results.schema import Result, SplitMetadata

FOLD_CHECK_REVISION = "score.1"
"""The revision of external predictions that passed the fold check. Release 0.2 stored an empty revision."""
UNCHECKED_FOLDS_REASON = "its predictions may come from other folds; run `score` again with a `fold` column"


def requires_fold_column(is_strict: bool, fold_count: int) -> bool:
    """Return whether external predictions must name their folds.

    The ids identify a single test set. They cannot identify cross-validation folds, since any folds test every id.
    """
    return is_strict and fold_count > 1


def has_unchecked_folds(result: Result, split: SplitMetadata) -> bool:
    """Return whether `result` holds external predictions that `score` accepted without a required fold check."""
    is_unchecked = result.identity.compute is None and result.identity.revision != FOLD_CHECK_REVISION
    return is_unchecked and requires_fold_column(split.strict, len(split.parts))
