"""`Ragged` and `Sequences` against plain lists, with empty items at the start, within, at the end and throughout."""

import numpy as np
import pytest
import torch
from scipy import sparse

from rumorbench import Ragged
from rumorbench.training.batches import collate_batch

LENGTHS = [[2, 1, 3], [0, 2], [2, 0], [0, 0, 3, 0, 1, 0], [0], [0, 0]]
pytestmark = pytest.mark.parametrize("lengths", LENGTHS, ids=str)


def make_ragged(lengths, shape=()):
    """Return a `Ragged` and the same data as lists. Values are negative, so zero padding would change a maximum."""
    values = -np.random.default_rng(0).integers(1, 99, (sum(lengths), *shape)).astype(np.float32)
    steps = iter(values)
    return Ragged.of(values, lengths), [[next(steps) for _ in range(length)] for length in lengths]


def assert_rows_equal(actual, expected):
    actual = actual.toarray() if sparse.issparse(actual) else np.asarray(actual)
    assert len(actual) == len(expected)
    for row, expected_row in zip(actual, expected, strict=True):
        np.testing.assert_allclose(row, expected_row, rtol=1e-6, strict=False)
        assert row.shape == np.shape(expected_row)


def assert_items_equal(ragged, lists):
    assert len(ragged) == len(lists)
    for item, expected in zip(ragged, lists, strict=True):
        assert_rows_equal(item, expected)


@pytest.mark.parametrize("table_format", ["numbers", "vectors", "sparse"])
def test_ragged_operations_match_lists(lengths, table_format):
    shape = () if table_format == "numbers" else (2,)
    (ragged, lists), zero = make_ragged(lengths, shape), np.zeros(shape)
    if table_format == "sparse":
        ragged = ragged.map(sparse.csr_matrix)
    assert_items_equal(ragged, lists)
    assert_rows_equal(ragged[-1], lists[-1])
    assert ragged.lengths.tolist() == lengths
    assert_rows_equal(ragged.values, [step for item in lists for step in item])
    assert ragged.owners.tolist() == [index for index, item in enumerate(lists) for _ in item]
    assert ragged.steps.tolist() == [step_index for item in lists for step_index in range(len(item))]
    assert_rows_equal(ragged.first(), [item[0] if item else zero for item in lists])
    assert_rows_equal(ragged.sum(), [sum(item, zero) for item in lists])
    assert_rows_equal(ragged.mean(), [sum(item, zero) / max(len(item), 1) for item in lists])
    sums_by_step = [
        sum((item[step_index] for item in lists if step_index < len(item)), zero) for step_index in range(4)
    ]
    assert_rows_equal(ragged.sum(ragged.steps, 4), sums_by_step)
    assert_items_equal(ragged.take(np.array([-1, 0, 0])), [lists[-1], lists[0], lists[0]])
    assert_items_equal(ragged.take(np.array([], int)), [])
    assert_items_equal(ragged.where(ragged.steps % 2 == 1), [item[1::2] for item in lists])
    assert_items_equal(ragged.map(lambda table: 2 * table), [[2 * step for step in item] for item in lists])
    for step_count in (0, 2):
        assert_items_equal(ragged.head(step_count), [item[:step_count] for item in lists])


def test_first_of_empty_text_item_is_empty_string(lengths):
    texts = Ragged.of(np.array([f"text {index}" for index in range(sum(lengths))], object), lengths)
    assert texts.first().tolist() == [item[0] if len(item) else "" for item in texts]


@pytest.mark.parametrize(("shape", "dtype"), [((), int), ((), float), ((2,), float), ((2, 3), float)])
def test_sequence_operations_match_lists(lengths, shape, dtype):
    (ragged, lists), zero = make_ragged(lengths, shape), np.zeros(shape)
    inputs = {"steps": ragged.map(lambda table: table.astype(dtype))}
    steps = collate_batch(inputs, np.arange(len(lists)), "cpu")["steps"]
    max_length = max(*lengths, 1)
    assert steps.owners.tolist() == ragged.owners.tolist()
    assert steps.steps.tolist() == ragged.steps.tolist()
    assert_rows_equal(steps.last(), [item[-1] if item else zero for item in lists])
    assert_rows_equal(steps.sum(), [sum(item, zero) for item in lists])
    assert_rows_equal(steps.mean(), [sum(item, zero) / max(len(item), 1) for item in lists])
    assert_rows_equal(steps.max(), [np.max(item, axis=0) if item else zero for item in lists])
    assert_rows_equal(steps.padded(7), [item + [zero + 7] * (max_length - len(item)) for item in lists])
    assert torch.equal(steps.unpad(steps.padded(7)).values, steps.values)
    assert_rows_equal(steps.like(-steps.values).sum(), [-sum(item, zero) for item in lists])
    assert_rows_equal(steps.reversed().values, [step for item in lists for step in reversed(item)])
    odd_steps = steps.where(steps.steps % 2 == 1)
    assert odd_steps.lengths.tolist() == [length // 2 for length in lengths]
    assert_rows_equal(odd_steps.values, [step for item in lists for step in item[1::2]])
    for shift in (0, 1, 5):
        shifted_lists = [[*item, *[zero] * shift][shift:] for item in lists]
        assert_rows_equal(steps.ahead(shift), [step for item in shifted_lists for step in item])


def test_sparse_batch_with_empty_rows_matches_dense(lengths):
    rows = np.array([[1.0] * length + [0.0] * (4 - length) for length in lengths])
    assert_rows_equal(
        collate_batch({"rows": sparse.csr_matrix(rows)}, np.arange(len(rows)), "cpu")["rows"].dense(), rows
    )
