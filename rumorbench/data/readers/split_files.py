"""Reads an external split: a table of ids and folds, or a directory of id lists."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rumorbench._utils.csv_escaping import unescape_formula
from rumorbench._utils.errors import RumorbenchError, format_truncated
from rumorbench.data.catalog import ReadOptions
from rumorbench.data.readers.discovery import get_table_stem, match_files
from rumorbench.data.readers.formats import read_raw_table
from rumorbench.data.readers.normalization import (
    SPLIT_ALIASES,
    find_true_indices,
    map_unique_values,
    normalize_class_name,
    parse_ids,
    trim_to_null,
)
from rumorbench.data.readers.raw_table import MissingColumnsError, RawTable, ReadRequest

TRAIN_ONLY_FOLD = "-1"
"""The fold of an example that is never tested, as in scikit-learn's `PredefinedSplit`."""
_SINGLE_FOLD = "0"
_SUBSET_COLUMN_ALIASES = ("split", "subset", "set")
_TOKEN_PATTERN = re.compile(r"\d+|[^\W\d_]+")


@dataclass
class SplitFile:
    """The content of a split file or directory."""

    folds: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each fold label, in natural order, the subset of each id: "train", "valid" or "test"."""
    ids: set[str] = field(default_factory=set)
    """All listed ids, including those of `TRAIN_ONLY_FOLD`."""
    repeated_row_count: int = 0
    skipped_files: list[str] = field(default_factory=list)
    """The files of a directory that are not id lists."""


class _Assignment(NamedTuple):
    example_id: str
    fold: str
    subset: str
    table: RawTable
    row: int

    def locate_row(self) -> str:
        return self.table.locate_rows([self.row])


def read_split_file(path: Path, encoding: str | None) -> SplitFile:
    """Read the table or directory `path`. Raise if an id is in two subsets of a fold, or in two test sets."""
    if not path.is_dir():
        return _collect_assignments(path, _iter_table_assignments(_read_id_table(path, encoding)))
    paths, unsupported_paths = match_files(path, ".")
    roles = _infer_file_roles(path, paths)
    split_file = _collect_assignments(path, _iter_list_assignments(roles, encoding))
    skipped_paths = {*paths, *unsupported_paths} - roles.keys()
    split_file.skipped_files = sorted(skipped_path.relative_to(path).as_posix() for skipped_path in skipped_paths)
    return split_file


def _read_id_table(path: Path, encoding: str | None, header: list[str | None] | None = None) -> RawTable:
    selected_columns = frozenset(["id", "fold", "part", *_SUBSET_COLUMN_ALIASES])
    options = ReadOptions(encoding=encoding, header=header)
    return read_raw_table(path, ReadRequest(options, frozenset(["id"]), selected_columns))


def _parse_id_column(table: RawTable) -> list[str]:
    ids = parse_ids(table.columns["id"].combine_chunks(), "id", table.locate_rows, can_ignore=False)
    if ids.null_count:
        raise RumorbenchError(f"{table.locate_rows(find_true_indices(ids.is_null()))}: the id is empty")
    return list(map(unescape_formula, ids.to_pylist()))


def _parse_category_column(table: RawTable, name: str) -> list[str]:
    values = trim_to_null(table.columns[name].combine_chunks())
    if values.null_count:
        raise RumorbenchError(
            f"{table.locate_rows(find_true_indices(values.is_null()))}: the {name} is empty; "
            "fill it in, or delete the row to exclude the example"
        )
    return list(map_unique_values(values, normalize_class_name).to_pylist())


def _iter_table_assignments(table: RawTable) -> Iterator[_Assignment]:
    ids = _parse_id_column(table)
    folds = _parse_category_column(table, "fold") if "fold" in table.columns else None
    # With one row per id and a `fold` column, `split` is the dataset's official split and unrelated to the folds.
    aliases = _SUBSET_COLUMN_ALIASES if folds is None or len(set(ids)) < len(ids) else ()
    subset_column = next((name for name in ("part", *aliases) if name in table.columns), None)
    if subset_column is None and folds and not SPLIT_ALIASES.keys().isdisjoint(folds):
        subset_column, folds = "fold", None  # a single holdout split, whose `fold` column names the subsets
    if subset_column is None and folds is None:
        raise RumorbenchError(
            f"{table.name}: requires the columns id and fold, or id, fold and part, "
            f"but has {format_truncated(table.header, 20)}"
        )
    if folds:
        _validate_fold_numbers(table, folds)
    subsets = _parse_category_column(table, subset_column) if subset_column else ["test"] * len(ids)
    for row, (example_id, subset) in enumerate(zip(ids, subsets, strict=True)):
        if subset not in SPLIT_ALIASES:
            raise RumorbenchError(
                f"{table.locate_rows([row])}: the {subset_column} {subset!r} is not train, valid or test"
            )
        yield _Assignment(example_id, folds[row] if folds else _SINGLE_FOLD, SPLIT_ALIASES[subset], table, row)


def _validate_fold_numbers(table: RawTable, folds: list[str]) -> None:
    """Raise for stray text among numbered folds, such as #VALUE!, which would otherwise become a fold."""
    text_rows = [row for row, fold in enumerate(folds) if not fold.removeprefix("-").isdecimal()]
    if 0 < len(text_rows) < len(folds) / 2:
        raise RumorbenchError(
            f"{table.locate_rows(text_rows)}: the fold {folds[text_rows[0]]!r} is not an integer, unlike the others"
        )


def _infer_file_roles(directory: Path, paths: list[Path]) -> dict[Path, tuple[str, str]]:
    """Return the fold label and the subset of each id list. The label is the part of its path that varies."""
    subset_by_path, other_tokens_by_path = {}, {}
    for path in paths:
        name = (path.parent.relative_to(directory) / get_table_stem(path)).as_posix()
        tokens = [str(int(token)) if token.isdecimal() else token for token in _TOKEN_PATTERN.findall(name.casefold())]
        subsets = {SPLIT_ALIASES[token] for token in tokens if token in SPLIT_ALIASES}
        if len(subsets) > 1:
            raise RumorbenchError(f"{path}: its name contains more than one of train, valid and test")
        if subsets:
            subset_by_path[path] = subsets.pop()
            other_tokens_by_path[path] = [token for token in tokens if token not in SPLIT_ALIASES]
    if not subset_by_path:
        raise RumorbenchError(f"{directory}: contains no id lists named like fold0_train.txt and fold0_test.txt")
    labels = _strip_common_affixes(list(other_tokens_by_path.values()))
    return {
        path: ("-".join(tokens) if any(labels) else _SINGLE_FOLD, subset)
        for (path, subset), tokens in zip(subset_by_path.items(), labels, strict=True)
    }


def _strip_common_affixes(token_lists: list[list[str]]) -> list[list[str]]:
    for index, remainder in ((0, slice(1, None)), (-1, slice(-1))):
        while all(token_lists) and len({tokens[index] for tokens in token_lists}) == 1:
            token_lists = [tokens[remainder] for tokens in token_lists]
    return token_lists


def _iter_list_assignments(roles: dict[Path, tuple[str, str]], encoding: str | None) -> Iterator[_Assignment]:
    for path, (fold, subset) in roles.items():
        if not fold:
            raise RumorbenchError(f"{path}: its name has no fold number, unlike the other id lists")
        try:
            table = _read_id_table(path, encoding)
        except MissingColumnsError:  # without a header, the id is the first column
            table = _read_id_table(path, encoding, header=["id", None])
            if len(table.row_numbers) == 1 and len(table.header) > 2:
                raise RumorbenchError(f"{path}: has all values on one line; write one id per line") from None
        for row, example_id in enumerate(_parse_id_column(table)):
            yield _Assignment(example_id, fold, subset, table, row)


def _collect_assignments(path: Path, assignments: Iterable[_Assignment]) -> SplitFile:
    split_file = SplitFile()
    folds: dict[str, dict[str, str]] = defaultdict(dict)
    test_fold_by_id: dict[str, str] = {}
    for assignment in assignments:
        example_id, fold, subset = assignment[:3]
        if (earlier_subset := folds[fold].get(example_id)) not in (None, subset):
            raise RumorbenchError(
                f"{assignment.locate_row()}: the id {example_id} is in both {earlier_subset} and {subset} "
                f"of fold {fold}; the subsets of a fold must not overlap"
            )
        if subset == "test" and (earlier_fold := test_fold_by_id.setdefault(example_id, fold)) != fold:
            raise RumorbenchError(
                f"{assignment.locate_row()}: the id {example_id} is tested in both fold {earlier_fold} and "
                f"fold {fold}; for repeated splits, put each repetition in its own file or directory"
            )
        folds[fold][example_id] = subset
        split_file.ids.add(example_id)
        split_file.repeated_row_count += earlier_subset is not None
    if set(folds.get(TRAIN_ONLY_FOLD, {}).values()) == {"test"}:
        del folds[TRAIN_ONLY_FOLD]
    split_file.folds = {fold: folds[fold] for fold in sorted(folds, key=lambda label: (len(label), label))}
    _validate_subsets(path, split_file.folds)
    return split_file


def _validate_subsets(path: Path, folds: dict[str, dict[str, str]]) -> None:
    """Raise unless every fold has a test set, and either all folds list their training ids or none does."""
    subsets_by_fold = {fold: set(subset_by_id.values()) for fold, subset_by_id in folds.items()}
    lists_training_ids = any("train" in subsets for subsets in subsets_by_fold.values())
    for fold, subsets in subsets_by_fold.items():
        if "test" not in subsets:
            raise RumorbenchError(f"{path}: fold {fold} has no test ids")
        if lists_training_ids and "train" not in subsets:
            raise RumorbenchError(f"{path}: fold {fold} has no training ids, unlike the other folds")
