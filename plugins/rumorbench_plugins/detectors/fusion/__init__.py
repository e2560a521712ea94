"""Fusion: a stacked ensemble with one expert per feature view, weighted by held-out scores.

`feature_views` extracts the features, `kernels` and `estimators` define the experts, and `stacking` combines them.
"""
