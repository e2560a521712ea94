"""Fakeddit (Nakamura et al. 2020): Reddit titles with images, in two, three or six classes."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, RumorbenchError, Thread
from rumorbench_plugins.datasets.utils import list_directory, wrap_parse_errors

# "true" has the code 1 with two classes, and 0 with three or six.
LABELS_BY_CLASS_COUNT = {
    2: ("fake", "true"),
    3: ("true", "fake with true text", "fake with false text"),
    6: ("true", "satire", "false connection", "imposter", "manipulated", "misleading"),
}
SPLIT_BY_FILE_SUFFIX = {"train": "train", "validate": "valid", "test_public": "test"}


def load_threads(directory: Path, ways: int) -> Iterator[Thread]:
    """Yield a thread for each submission, labeled with one of `ways` classes."""
    image_by_id = {path.stem: path for path in list_directory(directory / "public_image_set")}
    comments_by_id = _read_comments(directory / "all_comments.tsv")
    # Prefer multimodal_only_samples to the other release, "all_samples (also includes non multimodal)".
    train_path = max(directory.glob("*_samples*/*_train.tsv"), key=lambda path: path.name.startswith("multimodal"))
    for suffix, split in SPLIT_BY_FILE_SUFFIX.items():
        for location, row in _read_rows(train_path.with_name(train_path.name.replace("_train", f"_{suffix}"))):
            with wrap_parse_errors(location):
                # The raw title leaks the label: prefixes such as "PsBattle:" identify the subreddit.
                source = Post(
                    row["clean_title"],
                    _parse_optional_float(row["created_utc"]),
                    user=row["author"] or None,
                    comments=_parse_optional_float(row["num_comments"]),
                    likes=_parse_optional_float(row["score"]),
                )
                label = LABELS_BY_CLASS_COUNT[ways][int(float(row[f"{ways}_way_label"]))]
                submission_id = row["id"]
            yield Thread(
                submission_id,
                label,
                [source, *comments_by_id.get(submission_id, ())],
                split=split,
                images=[image_by_id[submission_id]] if submission_id in image_by_id else [],
                image_count=int(bool(row.get("image_url"))),
            )


def _read_comments(path: Path) -> dict[str, list[Post]]:
    """Return the comments by submission id. The file at `path` is optional."""
    if not path.exists():
        return {}
    comments_by_id = defaultdict(list)
    for location, row in _read_rows(path):
        with wrap_parse_errors(location):
            parent_id = (row.get("parent_id") or "").removeprefix("t1_")
            comment = Post(row["body"] or "", id=row.get("id"), parent=parent_id, user=row.get("author") or None)
            comments_by_id[row["submission_id"]].append(comment)
    return comments_by_id


def _read_rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield `(location, row)` for each row of the TSV file at `path`."""
    with wrap_parse_errors(path), path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t")
        try:
            for row in reader:
                yield f"{path}, line {reader.line_num}", row
        except csv.Error as error:
            raise RumorbenchError(f"{path}, line {reader.line_num}: {error}") from error


def _parse_optional_float(text: str) -> float | None:
    return float(text) if text else None
