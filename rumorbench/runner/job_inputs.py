"""The training data and test sets of a job, in a form that is cheap to send to a worker."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from rumorbench._utils.cache import CacheEntry
from rumorbench._utils.files import compute_digest
from rumorbench._utils.ragged import Array
from rumorbench.data.arrow_cache import read_cached_dataset
from rumorbench.data.catalog import DatasetInfo
from rumorbench.data.dataset import Dataset, View, hash_columns

THREAD_STRUCTURE_FIELD = "threads"
"""The key in `compute_field_digests` for the language and the post counts, which every detector receives."""


@dataclass(frozen=True)
class ViewRef:
    """A reference to a dataset view, which each worker opens from the cache."""

    corpus_directory: Path
    info: DatasetInfo = field(compare=False)
    observe: str | None
    fingerprint: str

    @staticmethod
    def from_dataset(dataset: Dataset, observe: str | None = None) -> ViewRef:
        """Return a reference to the view of `dataset` under the observation window `observe`."""
        return ViewRef(dataset.cache_directory, dataset.info, observe, dataset.build_view(observe).fingerprint)

    def open_view(self) -> View:
        """Load the view from the cache."""
        return read_cached_dataset("", self.info, self.corpus_directory).build_view(self.observe)


@dataclass(frozen=True, eq=False)
class LabeledSubset:
    """A training or validation subset. Each array has one value per example."""

    indices: Array
    labels: Array
    events: Array
    stories: Array


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The training and validation subsets of one fold."""

    view_ref: ViewRef
    classes: tuple[str, ...]
    train: LabeledSubset
    valid: LabeledSubset

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the view, the classes and both subsets."""
        columns = [column for subset in (self.train, self.valid) for column in vars(subset).values()]
        return compute_digest(
            self.view_ref.fingerprint, self.classes, [column.astype("<i4").tobytes() for column in columns]
        )

    @property
    def class_priors(self) -> Array:
        """The fraction of each class in the training subset."""
        return np.bincount(self.train.labels, minlength=len(self.classes)) / len(self.train.labels)


@dataclass(frozen=True, eq=False)
class TestSet:
    """The unlabeled examples to classify."""

    __test__ = False  # pytest must not collect this class

    view_ref: ViewRef
    indices: Array

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the view and the indices."""
        return compute_digest(self.view_ref.fingerprint, self.indices.astype("<i4").tobytes())


def compute_field_digests(view_ref: ViewRef) -> dict[str, str]:
    """Return a digest of each field that a detector can read, to compare copies of a corpus field by field."""

    def build_entry(directory: Path) -> None:
        view = view_ref.open_view()
        columns = {name: view.posts[name] for name in view.posts.column_names} | {
            "image": pa.chunked_array([pa.array(view.image_keys, pa.string())]),
            "follows": pa.chunked_array([view.follows.ravel()]),
            "domain": pa.chunked_array([view.domains]),
        }
        digests = {name: hash_columns([column]) for name, column in columns.items()}
        digests[THREAD_STRUCTURE_FIELD] = compute_digest(view.language, view.offsets.astype("<i8").tobytes())
        (directory / "fields.json").write_bytes(msgspec.json.encode(digests))

    directory = CacheEntry("analysis", f"fields-{view_ref.fingerprint}").get_or_build(build_entry)
    return msgspec.json.decode((directory / "fields.json").read_bytes(), type=dict[str, str])
