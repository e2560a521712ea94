"""`splits`: exports the folds for an external model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rumorbench.data.resolver import DatasetLike
from rumorbench.runner.config import RunConfig
from rumorbench.runner.context import RunContext
from rumorbench.runner.task import Task
from rumorbench.splitting.folds import Fold


class FoldAssignment(NamedTuple):
    """The subset of one example in one fold.

    Attributes:
        id: The example's id in the dataset.
        fold: The fold index, from 0.
        part: The subset: "train", "valid" or "test".
    """

    id: str
    fold: int
    part: str


def open_task(
    dataset: DatasetLike, protocol: str, seed: int, encoding: str | None, plugins: Sequence[str | Path]
) -> Task:
    """Return the task that `run` builds for `dataset`, `protocol` and `seed`."""
    context = RunContext(RunConfig(seed=seed, encoding=encoding, plugins=list(map(str, plugins))))
    source = context.dataset_resolver.resolve_dataset(dataset)
    return context.build_task(source, source.open(), protocol, seed)


def splits(
    dataset: str | Path,
    protocol: str = "paper",
    *,
    seed: int = 0,
    encoding: str | None = None,
    plugins: Sequence[str | Path] = (),
) -> list[FoldAssignment]:
    """Return the train, validation and test examples of each fold by id, for an external model.

    Args:
        dataset: A dataset name, a table file, a directory or a YAML file.
        protocol: A name from `installed("protocols")`, "strict", or "file:PATH" for an external split.
        seed: The split seed.
        encoding: The encoding of your text files. Defaults to UTF-8.
        plugins: Paths of unpackaged plugin files.
    """
    task = open_task(dataset, protocol, seed, encoding, plugins)
    assert task.split
    ids = task.corpus.get_column("id")
    return [
        FoldAssignment(example_id, fold_index, subset_name)
        for fold_index, fold in enumerate(task.split.folds)
        for subset_name, indices in zip(Fold._fields, fold, strict=True)
        for example_id in ids[indices]
    ]
