"""Sequences of different lengths, one for each item, stored without padding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""A numpy array of any shape and type."""


def lengths_to_offsets(lengths: Sequence[int] | Array) -> Array:
    """Return the start of each sequence, followed by the total length."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def concatenate_ranges(starts: Array, lengths: Array) -> Array:
    """Return the concatenation of range(start, start + length) for each pair."""
    offsets = lengths_to_offsets(lengths)
    indices: Array = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
    return indices


@dataclass(frozen=True, eq=False)
class Ragged:
    """A ragged array: one sequence of steps, such as words, for each item (example). A sequence may be empty.

    Item i is `table[rows[offsets[i]:offsets[i + 1]]]`. Equal steps share a row of `table`, so a repeated text is
    stored and processed once.

    Attributes:
        table: A numpy array (of objects, for text) or a sparse matrix.
        rows: The row of `table` for each step.
        offsets: Where each item's steps start, and where the last item's end.

    Example:
        ```python
        ragged = Ragged.of(np.array([1, 2, 3]), lengths=[2, 0, 1])
        ragged[0]  # [1, 2]
        ragged.mean()  # [1.5, 0, 3]
        ```
    """

    table: Any
    rows: Array
    offsets: Array

    @staticmethod
    def of(values: Any, lengths: Sequence[int] | Array) -> Ragged:
        """Split concatenated steps into items.

        Args:
            values: An array or a sparse matrix with a row for each step.
            lengths: The number of steps that each item has.
        """
        return Ragged(values, np.arange(values.shape[0]), lengths_to_offsets(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, item: int) -> Any:
        item = range(len(self))[item]
        return self.table[self.rows[self.offsets[item] : self.offsets[item + 1]]]

    def __iter__(self) -> Iterator[Any]:
        return (self[item] for item in range(len(self)))

    @property
    def lengths(self) -> Array:
        """The number of steps that each item has."""
        return np.diff(self.offsets)

    @property
    def values(self) -> Any:
        """Every step of every item, concatenated."""
        return self.table[self.rows]

    @property
    def owners(self) -> Array:
        """The item index (segment id) of each step."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def steps(self) -> Array:
        """The index of each step within its item."""
        return concatenate_ranges(np.zeros(len(self), np.int64), self.lengths)

    def first(self) -> Any:
        """Return each item's first step. An item with no steps gets zeros, or an empty text."""
        has_steps = self.lengths > 0
        first_steps = self.table[self.rows[self.offsets[:-1][has_steps]]]
        if has_steps.all():
            return first_steps
        if isinstance(first_steps, np.ndarray):
            fill_value = "" if first_steps.dtype.kind in "OUT" else 0
            padded_steps = np.full((len(self), *first_steps.shape[1:]), fill_value, first_steps.dtype)
            padded_steps[has_steps] = first_steps
            return padded_steps
        from scipy import sparse

        return sparse.identity(len(self), first_steps.dtype, "csr")[:, has_steps] @ first_steps

    def take(self, items: Array) -> Ragged:
        """Return a selection of the items.

        Args:
            items: Their indices, in the output order.
        """
        starts, ends = self.offsets[:-1][items], self.offsets[1:][items]
        return Ragged(
            self.table, self.rows[concatenate_ranges(starts, ends - starts)], lengths_to_offsets(ends - starts)
        )

    def where(self, keep: Array) -> Ragged:
        """Return the same items with their steps filtered by a mask.

        Args:
            keep: For each step, whether to keep it.
        """
        return Ragged(self.table, self.rows[keep], lengths_to_offsets(keep)[self.offsets])

    def head(self, count: int) -> Ragged:
        """Truncate each item.

        Args:
            count: The maximum number of steps per item.
        """
        return self.where(self.steps < count)

    def map(self, convert: Callable[[Any], Any]) -> Ragged:
        """Convert each distinct step once.

        Args:
            convert: Takes the rows of the table that these items use, and returns a row for each.
        """
        used_rows, rows = np.unique(self.rows, return_inverse=True)
        return Ragged(convert(self.table[used_rows]), rows, self.offsets)

    def sum(self, groups: Array | None = None, count: int | None = None) -> Any:
        """Sum each item's steps, in float32. An item with no steps gets zeros.

        Args:
            groups: The group of each step, to sum by group instead of by item.
            count: The number of groups.
        """
        from scipy import sparse

        if groups is None:
            groups, count = self.owners, len(self)
        as_float32 = self.map(lambda table: table.astype(np.float32))
        ones = np.ones(len(self.rows), np.float32)
        return (
            sparse.csr_matrix((ones, (groups, as_float32.rows)), shape=(count, as_float32.table.shape[0]))
            @ as_float32.table
        )

    def mean(self) -> Any:
        """Return the mean of each item's steps. An item with no steps gets zeros."""
        from scipy import sparse

        return sparse.diags(1 / np.maximum(self.lengths, 1), dtype=np.float32) @ self.sum()
