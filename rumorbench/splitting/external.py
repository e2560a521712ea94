"""The protocol "file:PATH": an external split, such as a paper's folds, matched to a dataset by id."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rumorbench._utils.errors import RumorbenchError, format_count, format_truncated
from rumorbench._utils.ragged import Array
from rumorbench.data.dataset import Dataset
from rumorbench.data.readers.split_files import SplitFile, read_split_file
from rumorbench.plugin.protocol_spec import Cut, ProtocolSpec
from rumorbench.splitting.protocol_names import FILE_PREFIX, get_split_path
from rumorbench.splitting.splitter import SplitError, Splitter

NOT_IN_SPLIT_FILE = "not listed in the split file"


@dataclass(frozen=True, eq=False)
class ExternalSplit:
    """A split file and the ids of the dataset that it splits. Its folds are used as given, so it is not strict."""

    file: SplitFile
    dataset_ids: list[str]

    @cached_property
    def unknown_ids(self) -> list[str]:
        """The ids of the file that are not examples of the dataset, sorted."""
        return sorted(self.file.ids.difference(self.dataset_ids))

    @cached_property
    def missing_ids(self) -> list[str]:
        """The ids of the dataset that the file does not list, sorted."""
        return sorted(set(self.dataset_ids) - self.file.ids)

    @property
    def fold_labels(self) -> list[str]:
        """The file's label of each fold, in the order of the fold indices."""
        return list(self.file.folds)

    def build_spec(self) -> ProtocolSpec:
        """Return the protocol that yields these folds. Results store its summary, so it contains no id or path."""
        sentences = [f"An external split of {format_count(len(self.fold_labels), 'fold')}, read from a file."]
        if self.unknown_ids:
            sentences.append(f"Ids in the file that are not in the dataset: {len(self.unknown_ids):,}.")
        return ProtocolSpec(FILE_PREFIX.removesuffix(":"), self.iter_cuts, " ".join(sentences))

    def iter_cuts(self, splitter: Splitter) -> Iterator[Cut]:
        """Yield the folds. A fold with no training ids trains on all other listed examples."""
        is_listed = np.array([example_id in self.file.ids for example_id in splitter.ids])
        if not is_listed.any():
            raise SplitError(
                f"none of the file's {len(self.file.ids):,} ids is in the dataset: it has "
                f"{format_truncated(self.unknown_ids, 3)}, and the dataset has {format_truncated(self.missing_ids, 3)}"
            )
        splitter.leave_out(~is_listed, NOT_IN_SPLIT_FILE)
        for label, subset_by_id in self.file.folds.items():
            subsets: Array = np.array([subset_by_id.get(example_id, "") for example_id in splitter.ids])
            is_test, is_valid = subsets == "test", subsets == "valid"
            is_train = subsets == "train" if "train" in subset_by_id.values() else is_listed & (subsets == "")
            for subset_name, mask in (("test", is_test), ("training", is_train)):
                if not mask.any():
                    raise SplitError(f"fold {label} of the file has no {subset_name} id that is in the dataset")
            valid = is_valid if is_valid.any() else None
            yield Cut(is_test, train=is_train, valid=valid, carve=splitter.carve_share(splitter.items))

    def iter_warnings(self) -> Iterator[str]:
        """Yield a message for each type of id, row or file that the folds do not use."""
        if self.unknown_ids:
            yield (
                f"ignored {len(self.unknown_ids):,} of the file's {len(self.file.ids):,} ids, "
                f"which are not examples of the dataset: {format_truncated(self.unknown_ids)}"
            )
        if self.missing_ids:
            yield (
                f"excluded {len(self.missing_ids):,} of the dataset's {len(self.dataset_ids):,} examples, "
                f"which the file does not list: {format_truncated(self.missing_ids)}"
            )
        if self.file.repeated_row_count:
            yield f"ignored {format_count(self.file.repeated_row_count, 'repeated row')}"
        if self.file.skipped_files:
            yield f"ignored files that are not id lists of a subset: {format_truncated(self.file.skipped_files)}"


def load_external_split(protocol: str, dataset: Dataset, encoding: str | None) -> ExternalSplit:
    """Read the split that `protocol`, "file:PATH", names."""
    if protocol == FILE_PREFIX:
        raise RumorbenchError(f"protocol {protocol!r} needs a path, as in {FILE_PREFIX}folds.csv")
    return ExternalSplit(read_split_file(get_split_path(protocol), encoding), dataset.get_column("id").tolist())
