"""Kernel ridge regression against scikit-learn."""

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

from rumorbench_plugins.detectors.fusion import kernels


def test_closed_form_held_out_scores_match_cross_validation():
    rng = np.random.default_rng(0)
    features, targets, topic_ids = rng.normal(size=(30, 5)), rng.normal(size=(30, 3)), rng.integers(4, size=30)
    groupings = np.stack([np.arange(30), topic_ids])
    weights, (item_scores, topic_scores) = kernels.fit_kernel_ridge(features @ features.T, 0.3, targets, groupings)
    reference = KernelRidge(alpha=0.3)
    np.testing.assert_allclose(weights, reference.fit(features, targets).dual_coef_)
    np.testing.assert_allclose(item_scores, cross_val_predict(reference, features, targets, cv=LeaveOneOut()))
    expected = cross_val_predict(reference, features, targets, groups=topic_ids, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(topic_scores, expected)


def test_blocked_dot_products_match_sparse_product(monkeypatch):
    monkeypatch.setattr(kernels, "COLUMNS_PER_BLOCK", 7)
    left, right = (sparse.random(row_count, 60, 0.04, "csr", random_state=row_count) for row_count in (20, 200))
    np.testing.assert_allclose(kernels.compute_dot_products(left, right), (left @ right.T).toarray())
