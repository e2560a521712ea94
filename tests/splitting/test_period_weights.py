import numpy as np
import pytest
from synthetic_rows import generate_unrelated_rows, open_rows

from rumorbench.splitting.period_weights import compute_period_weights

SECONDS_PER_MONTH = 30 * 86400


def test_period_weights_balance_classes_within_each_month():
    months = [0] * 40 + [2] * 30 + [4] * 10
    labels = ["news"] * 30 + ["rumor"] * 10 + ["news"] * 10 + ["rumor"] * 20 + ["news"] * 10
    timestamps = [1_600_000_000 + month * SECONDS_PER_MONTH for month in months]
    rows = generate_unrelated_rows(80, label=labels.__getitem__, time=timestamps.__getitem__)
    dated_dataset = open_rows(rows)
    weight_by_id = dict(
        zip(dated_dataset.get_column("id"), compute_period_weights(dated_dataset, np.arange(80)), strict=True)
    )
    assert [weight_by_id[f"p{index}"] for index in (0, 30, 40, 50, 70)] == pytest.approx([1 / 3, 1, 1, 1 / 2, 0])


def test_period_weights_are_none_without_dates():
    assert compute_period_weights(open_rows(generate_unrelated_rows(80)), np.arange(80)) is None
