import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rumorbench.splitting.stratification import assign_stratified_groups


@given(st.lists(st.integers(0, 2), min_size=1, max_size=200), st.integers(0, 9))
def test_singleton_class_counts_differ_by_at_most_one_between_bins(labels, seed):
    labels = np.array(labels)
    bins = assign_stratified_groups(labels, np.arange(len(labels)), [0.2] * 5, seed)
    for label in set(labels):
        assert np.ptp(np.bincount(bins[labels == label], minlength=5)) <= 1
