"""Kernel ridge experts. One matrix inverse gives exact leave-one-group-out scores for items, stories and topics."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve

from rumorbench import Array
from rumorbench_plugins.detectors.fusion.feature_views import (
    AUTHOR_VIEW,
    CHARACTER_VIEW,
    IMAGE_VIEW,
    LOWER_LAYER_VIEW,
    MIDDLE_LAYER_VIEW,
    PARTICIPANT_VIEW,
    PROPAGATION_VIEW,
    REPLY_VIEW,
    TOP_LAYER_VIEW,
    WORD_VIEW,
    FeatureViews,
    has_view,
)


class KernelConfig(NamedTuple):
    """The kernel and the ridge penalty of one feature view."""

    gamma: float | None
    """The coefficient of the RBF kernel exp(gamma * (cosine - 1)), or None for a linear kernel."""
    ridge: float = 0.3


KERNEL_CONFIGS = {
    WORD_VIEW: KernelConfig(None),
    CHARACTER_VIEW: KernelConfig(None),
    REPLY_VIEW: KernelConfig(None),
    AUTHOR_VIEW: KernelConfig(None),
    PARTICIPANT_VIEW: KernelConfig(None, ridge=0.1),
    LOWER_LAYER_VIEW: KernelConfig(1.0),
    MIDDLE_LAYER_VIEW: KernelConfig(0.5, ridge=3.0),
    TOP_LAYER_VIEW: KernelConfig(2.0),
    PROPAGATION_VIEW: KernelConfig(1.0),
    IMAGE_VIEW: KernelConfig(1.0, ridge=1.0),
}
SUM_KERNELS = {
    "text": (WORD_VIEW, CHARACTER_VIEW, LOWER_LAYER_VIEW, MIDDLE_LAYER_VIEW, TOP_LAYER_VIEW),
    "thread": (
        CHARACTER_VIEW,
        REPLY_VIEW,
        AUTHOR_VIEW,
        PARTICIPANT_VIEW,
        MIDDLE_LAYER_VIEW,
        TOP_LAYER_VIEW,
        PROPAGATION_VIEW,
    ),
}
"""Experts on the sum of several views' kernels, which fit those views jointly."""
SUM_KERNEL_RIDGE = 0.3
COLUMNS_PER_BLOCK = 2048


def compute_dot_products(left: Any, right: Any) -> Array:
    """Return `left @ right.T` as a dense array. Frequent sparse columns use a dense product, which is much faster."""
    if not sparse.issparse(right):
        return np.asarray(left @ right.T)
    is_frequent = right.getnnz(axis=0) > right.shape[0] / 25
    products: Array = (left[:, ~is_frequent] @ right[:, ~is_frequent].T).toarray()
    left, right = left[:, is_frequent].tocsc(), right[:, is_frequent].tocsc()
    for start in range(0, right.shape[1], COLUMNS_PER_BLOCK):
        block = slice(start, start + COLUMNS_PER_BLOCK)
        products += left[:, block].toarray() @ right[:, block].toarray().T
    return products


def compute_kernel_matrices(left: FeatureViews, right: FeatureViews) -> Iterator[tuple[str, Array]]:
    """Yield each expert's name and kernel matrix lazily, to limit memory. Entries of a missing view are zero."""
    sum_matrices: dict[str, Any] = {}
    for view_name, rows in right.items():
        matrix = compute_dot_products(left[view_name], rows)
        if gamma := KERNEL_CONFIGS[view_name].gamma:
            matrix -= 1
            np.exp(np.multiply(matrix, gamma, out=matrix), out=matrix)
            matrix[~has_view(left[view_name])] = matrix[:, ~has_view(rows)] = 0
        for sum_name, view_names in SUM_KERNELS.items():
            if view_name in view_names and sum_name in sum_matrices:
                sum_matrices[sum_name] += matrix
            elif view_name in view_names:
                sum_matrices[sum_name] = matrix.copy()
        yield view_name, matrix
    yield from sum_matrices.items()


def fit_kernel_ridge(matrix: Array, ridge: float, targets: Array, groupings: Array) -> tuple[Array, Array]:
    """Return the dual weights, and the leave-one-group-out scores for each grouping. `matrix` is overwritten."""
    matrix[np.diag_indices(len(matrix))] += ridge
    potrf, potri = lapack.get_lapack_funcs(("potrf", "potri"), [matrix])
    inverse = potri(potrf(matrix.T, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse += np.triu(inverse, 1).T
    weights = inverse @ targets
    residuals = np.stack([weights / np.diag(inverse)[:, None]] * len(groupings))
    for grouping_residuals, group_ids in zip(residuals, groupings, strict=True):
        for group_id in np.flatnonzero(np.bincount(group_ids) > 1):
            members = np.flatnonzero(group_ids == group_id)
            grouping_residuals[members] = solve(inverse[np.ix_(members, members)], weights[members], assume_a="pos")
    return weights, targets - residuals


class KernelExperts:
    """A fitted kernel ridge regression for each available view and each of `SUM_KERNELS`."""

    def __init__(self, views: FeatureViews, targets: Array, groupings: Array, ridge_factor: float) -> None:
        self.train_views = {
            name: views[name] for name in KERNEL_CONFIGS if name in views and has_view(views[name]).any()
        }
        self.weights, self.held_out_scores = {}, {}
        for name, matrix in compute_kernel_matrices(self.train_views, self.train_views):
            ridge = ridge_factor * (KERNEL_CONFIGS[name].ridge if name in KERNEL_CONFIGS else SUM_KERNEL_RIDGE)
            self.weights[name], self.held_out_scores[name] = fit_kernel_ridge(matrix, ridge, targets, groupings)

    def predict_scores(self, views: FeatureViews) -> dict[str, Array]:
        """Return each expert's centered scores of shape (items, classes)."""
        return {name: matrix @ self.weights[name] for name, matrix in compute_kernel_matrices(views, self.train_views)}
