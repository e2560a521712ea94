"""Cross-dataset transfer: one combined dataset, to train on a source dataset and test on a target dataset."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from rumorbench._utils import revisions
from rumorbench._utils.files import compute_digest
from rumorbench._utils.ragged import Array, concatenate_ranges
from rumorbench.data.arrow_cache import get_or_build_dataset
from rumorbench.data.catalog import Counts
from rumorbench.data.dataset import Dataset
from rumorbench.data.schema import DatasetTables
from rumorbench.similarity.groups import encode_categories, merge_partitions
from rumorbench.similarity.near_duplicates import group_duplicate_images, group_duplicate_texts
from rumorbench.similarity.story_inference import TUKEY_MULTIPLIER, infer_stories
from rumorbench.splitting.splitter import SplitError

# Two datasets share few stories, so a larger fraction of their similar pairs are false positives.
TRANSFER_TUKEY_MULTIPLIER = 2 * TUKEY_MULTIPLIER
# Shorter ids, and story ids that match the pattern, are sequence numbers that collide between unrelated datasets.
MIN_PLATFORM_ID_LENGTH = 12
_SEQUENTIAL_STORY_ID_PATTERN = re.compile(r"(story|s)?\W?\d+")


def build_transfer_dataset(target: Dataset, source: Dataset) -> Dataset:
    """Concatenate `target` with the items of `source` that do not overlap it. Indices into `target` stay valid."""
    # All languages other than English and Chinese use the same multilingual encoder.
    if source.language != target.language and {source.language, target.language} & {"en", "zh"}:
        raise _build_transfer_error(source, target, f"their languages differ ({source.language}, {target.language})")
    target_classes = _map_classes(source, target)

    def build_tables() -> tuple[DatasetTables, Array]:
        source_indices = np.flatnonzero(~find_overlapping_items(source, target))
        labels = [target_classes[label] for label in source.labels[source_indices]]
        # The source's official test items get no subset, so they are used for training but never for validation.
        subsets = [None if subset == "test" else "train" for subset in source.get_column("split")[source_indices]]
        source_items = _replace_column(source.items.take(source_indices), "label", labels)
        source_items = _replace_column(source_items, "split", subsets)
        target_items = _replace_column(target.items, "split", ["test"] * len(target))
        story_ids = list(map(str, _cluster_joint_stories(target, source, source_indices)))
        items = _replace_column(pa.concat_tables([target_items, source_items]), "story", story_ids)
        source_posts = source.posts.take(
            concatenate_ranges(source.offsets[source_indices], source.get_column("posts")[source_indices])
        )
        follows = np.unique(np.concatenate([target.follows, source.follows]), axis=0)
        return DatasetTables(items, pa.concat_tables([target.posts, source_posts]), {}, []), follows

    withheld = source.info.withheld | target.info.withheld
    info = replace(target.info, withheld=withheld, language=target.language, expected=Counts())
    inputs_key = compute_digest(
        target.cache_directory,
        source.cache_directory,
        target.fingerprint,
        source.fingerprint,
        target_classes,
        revisions.READING,
    )
    return get_or_build_dataset(target.name, info, compute_digest(inputs_key, revisions.ANALYSIS), build_tables, None)


def _cluster_joint_stories(target: Dataset, source: Dataset, source_indices: Array) -> Array:
    """Cluster both datasets into stories. Source items are clustered by text, since story ids are per dataset."""
    texts = target.list_source_texts() + np.array(source.list_source_texts(), object)[source_indices].tolist()
    annotated_ids = np.concatenate([encode_categories(target.get_column("story")), np.full(len(source_indices), -1)])
    event_codes = encode_categories(
        np.concatenate([target.get_column("event"), source.get_column("event")[source_indices]])
    )
    group_ids = merge_partitions(group_duplicate_texts(texts), annotated_ids)
    has_story_id = annotated_ids >= 0
    return infer_stories(texts, group_ids, has_story_id, event_codes, TRANSFER_TUKEY_MULTIPLIER).stories


def find_overlapping_items(source: Dataset, target: Dataset) -> Array:
    """Return a mask of the `source` items that match a `target` item by platform id, story id or near-duplicate."""

    def concatenate_columns(column_name: str) -> Array:
        return np.concatenate([source.get_column(column_name), target.get_column(column_name)])

    target_ids = map(_strip_file_prefix, target.get_column("id"))
    platform_ids = {item_id for item_id in target_ids if len(item_id) >= MIN_PLATFORM_ID_LENGTH}
    is_overlapping = np.array([_strip_file_prefix(item_id) in platform_ids for item_id in source.get_column("id")])
    stories = {
        story for story in target.get_column("story") if story and not _SEQUENTIAL_STORY_ID_PATTERN.fullmatch(story)
    }
    is_overlapping |= np.array([story in stories for story in source.get_column("story")])
    text_groups = group_duplicate_texts(source.list_source_texts() + target.list_source_texts())
    image_groups = group_duplicate_images(concatenate_columns("image_key"), concatenate_columns("image_phash"))
    for group_ids in (text_groups, image_groups):
        is_overlapping |= np.isin(group_ids[: len(source)], group_ids[len(source) :])
    return is_overlapping


def describe_class_mapping(source: Dataset, target: Dataset) -> str:
    """Return a sentence for the leaderboard that maps the classes of `source` to those of `target`."""
    target_classes = _map_classes(source, target)
    if not _have_rumor_classes(source, target):
        return f"The classes of {source.name} and {target.name} were matched by name: {', '.join(target_classes)}."
    clauses = []
    for source_class, target_class in zip(source.classes, target_classes, strict=True):
        suffix = " (rumor)" if source_class == source.rumor_class else ""
        clauses.append(f"{source_class} in {source.name} is {target_class} in {target.name}{suffix}")
    return f"Classes were matched by rumor_class: {'; '.join(clauses)}."


def _have_rumor_classes(source: Dataset, target: Dataset) -> bool:
    return all(len(dataset.classes) == 2 and dataset.rumor_class for dataset in (source, target))


def _map_classes(source: Dataset, target: Dataset) -> list[str]:
    """Return the `target` class for each `source` class: by `rumor_class` if both are binary, otherwise by name."""
    if _have_rumor_classes(source, target):
        has_same_order = (source.rumor_class == source.classes[0]) == (target.rumor_class == target.classes[0])
        return list(target.classes if has_same_order else reversed(target.classes))
    if len(source.classes) == 2:
        hint = "In a datasets.yaml, set `rumor_class` for both, or give them the same class names with `labels`"
    else:
        hint = "In a datasets.yaml, give them the same class names with `labels`"
    if source.classes != target.classes:
        reason = f"their classes differ ({source.classes}, {target.classes})"
        raise _build_transfer_error(source, target, f"{reason}. {hint}")
    if len({source.rumor_class, target.rumor_class} - {None}) > 1:
        reason = f"their rumor_class differs ({source.rumor_class!r}, {target.rumor_class!r})"
        raise _build_transfer_error(source, target, f"{reason}, so equal class names have different meanings. {hint}")
    is_numeric = all(re.fullmatch(r"[-+]?[\d.]+", class_name) for class_name in source.classes)
    if is_numeric and not (source.rumor_class and target.rumor_class):
        reason = f"their classes are numbers ({', '.join(source.classes)}), which may have opposite meanings"
        raise _build_transfer_error(source, target, f"{reason}. Set `rumor_class` for both in a datasets.yaml")
    return list(target.classes)


def _build_transfer_error(source: Dataset, target: Dataset, reason: str) -> SplitError:
    return SplitError(f"cannot train on {source.name} and test on {target.name}: {reason}")


def _strip_file_prefix(item_id: str) -> str:
    """Remove the file or directory name that the readers prepend to an id, as in "train:1" or "fake/1"."""
    return item_id if "://" in item_id else re.split("[:/]", item_id)[-1]


def _replace_column(table: pa.Table, column_name: str, values: Sequence[str | None]) -> pa.Table:
    return table.set_column(table.column_names.index(column_name), column_name, pa.array(values, pa.string()))
