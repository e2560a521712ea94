"""Application of label-preserving perturbations to test items, for robustness evaluation."""

import hashlib
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from rumorbench._utils import revisions
from rumorbench._utils.cache import CacheEntry
from rumorbench._utils.errors import RumorbenchError, build_unknown_name_error
from rumorbench._utils.files import compute_digest, slugify
from rumorbench._utils.imports import resolve_target
from rumorbench._utils.ragged import Array, concatenate_ranges
from rumorbench.data.arrow_cache import get_or_build_dataset
from rumorbench.data.catalog import Counts, DatasetInfo
from rumorbench.data.dataset import MIN_COVERAGE, Dataset
from rumorbench.data.images import ImageRecord, inspect_image, open_image
from rumorbench.data.schema import DatasetTables
from rumorbench.plugin.perturbation_spec import EditableItem, PerturbationSpec
from rumorbench.splitting.splitter import SplitError
from rumorbench.user_code.source_hash import compute_source_digest

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class _PerturbedItem:
    text: str
    replies: list[str] | None
    """None if the replies are unchanged."""
    image: ImageRecord | None


def check_perturbations(
    dataset: Dataset, specs: Mapping[str, PerturbationSpec], indices: Array | None = None
) -> dict[str, str | None]:
    """Map the name of each perturbation to the reason that it does not apply to `dataset`, or to None if it applies.

    The dataset's own rewordings are included. They may cover only its official test set, so pass the test `indices`
    to check them for a split.
    """
    reasons = {name: _find_incompatibility(dataset, spec) for name, spec in specs.items()}
    for name in sorted(pc.unique(dataset.items["rewordings"].combine_chunks().keys).to_pylist()):
        missing_count = 0 if indices is None else _get_rewordings(dataset, name, indices).count(None)
        reasons[name] = f"{missing_count:,} of the test examples have no such rewording" if missing_count else None
    return reasons


def apply_perturbation(
    dataset: Dataset, name: str, specs: Mapping[str, PerturbationSpec], indices: Array, seed: int
) -> Dataset:
    """Return a dataset of the items at `indices`, in ascending order, after the perturbation `name`.

    Raise `SplitError` if the perturbation does not apply to these items.
    """
    indices = np.sort(indices)
    reasons = check_perturbations(dataset, specs, indices)
    if name not in reasons:
        raise build_unknown_name_error("perturbation", name, reasons)
    if reasons[name]:
        raise SplitError(f"{name} does not apply to {dataset.name}: {reasons[name]}")
    rewordings = _get_rewordings(dataset, name, indices)
    if name not in specs or None not in rewordings:
        return replace_source_texts(dataset, indices, list(map(str, rewordings)))
    spec = specs[name]
    perturbation_key = [compute_source_digest(spec.change), spec.needs, seed]
    dataset_key = [
        dataset.cache_directory.name,
        dataset.fingerprint,
        dataset.language,
        dataset.domains,
        indices.tolist(),
    ]
    cache_key = compute_digest(dataset_key, perturbation_key, revisions.SERVING)

    def build_tables() -> tuple[DatasetTables, Array]:
        return _build_perturbed_tables(dataset, spec, indices, seed, cache_key), dataset.follows

    return get_or_build_dataset(dataset.name, _build_derived_info(dataset), cache_key, build_tables, None)


def replace_source_texts(dataset: Dataset, indices: Array, texts: list[str]) -> Dataset:
    """Return a dataset of the items at `indices`, which may repeat, with `texts` as their source texts."""
    cache_key = compute_digest(
        dataset.cache_directory.name, dataset.fingerprint, dataset.domains, indices.tolist(), texts, revisions.SERVING
    )

    def build_tables() -> tuple[DatasetTables, Array]:
        perturbed_items = [_PerturbedItem(text, None, None) for text in texts]
        return _assemble_tables(dataset, indices, perturbed_items, None), dataset.follows

    return get_or_build_dataset(dataset.name, _build_derived_info(dataset), cache_key, build_tables, None)


def _build_derived_info(dataset: Dataset) -> DatasetInfo:
    """Return `dataset.info` for a subset: with the language already detected, and without the expected counts."""
    return replace(dataset.info, language=dataset.language, expected=Counts())


def _find_incompatibility(dataset: Dataset, spec: PerturbationSpec) -> str | None:
    if spec.languages and dataset.language not in spec.languages:
        return f"the dataset's language is {dataset.language}, not one of {', '.join(spec.languages)}"
    if spec.needs and dataset.build_view().compute_coverage(spec.needs) < MIN_COVERAGE:
        return "the dataset has no images" if spec.needs == "images" else "the dataset has no replies"
    return None


def _get_rewordings(dataset: Dataset, name: str, indices: Array) -> list[str | None]:
    return list(pc.map_lookup(dataset.items["rewordings"].take(indices), name, "first").to_pylist())


def _build_perturbed_tables(
    dataset: Dataset, spec: PerturbationSpec, indices: Array, seed: int, cache_key: str
) -> DatasetTables:
    if spec.needs != "images":
        return _assemble_tables(dataset, indices, list(_perturb_items(dataset, spec, indices, seed, None)), None)
    perturbed_items: list[_PerturbedItem] = []

    def write_images(image_directory: Path) -> None:
        perturbed_items.extend(_perturb_items(dataset, spec, indices, seed, image_directory))

    # The cached dataset records the stat signatures of these files, so both entries are rebuilt if an image is lost.
    image_entry = CacheEntry("corpora", f"{slugify(dataset.name)}-{cache_key}-pictures")
    image_entry.get_or_build(write_images, lambda: False)
    return _assemble_tables(dataset, indices, perturbed_items, image_entry.directory)


def _perturb_items(
    dataset: Dataset, spec: PerturbationSpec, indices: Array, seed: int, image_directory: Path | None
) -> Iterator[_PerturbedItem]:
    perturb_item, texts = resolve_target(spec.change), dataset.posts["text"]
    item_ids, image_paths, image_keys = (dataset.get_column(name) for name in ("id", "image_path", "image_key"))
    for index in indices:
        text, *replies = texts[dataset.offsets[index] : dataset.offsets[index + 1]].to_pylist()
        image = open_image(image_paths[index]) if image_directory and image_paths[index] else None
        # Seed by content, because the id and the index can depend on the label or on other items.
        rng = Random(compute_digest(seed, text, image_keys[index]))
        try:
            item = perturb_item(EditableItem(text, list(replies), image), rng, dataset.language)
            _validate_item(item, len(replies), allow_image=image_directory is not None)
            saved_image = None
            if image_directory and item.image is not None:
                saved_image = _save_image(item.image, image_directory)
        except (Exception, SystemExit) as error:
            message = f"the perturbation {spec.name} failed on example {item_ids[index]} of {dataset.name}"
            raise RumorbenchError(f"{message}: {type(error).__name__}: {error}") from error
        yield _PerturbedItem(item.text, None if item.replies == replies else list(item.replies), saved_image)


def _validate_item(item: object, reply_count: int, *, allow_image: bool) -> None:
    if not isinstance(item, EditableItem):
        raise TypeError(f"`change` must return an EditableItem, not {type(item).__name__}")
    if not isinstance(item.text, str) or not set(map(type, item.replies)) <= {str}:
        raise TypeError("`text` and each element of `replies` must be a str")
    if len(item.replies) > reply_count:
        raise ValueError(f"`change` can edit or truncate the {reply_count} replies, but returned {len(item.replies)}")
    if item.image is not None and not allow_image:
        raise ValueError("to change `image`, the PerturbationSpec must set needs='images'")


def _save_image(image: Image, directory: Path) -> ImageRecord:
    """Save `image` losslessly, so that detectors get exactly the pixels that the perturbation produced."""
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    path = directory / f"{hashlib.sha256(buffer.getbuffer()).hexdigest()[:24]}.png"
    path.write_bytes(buffer.getbuffer())
    metadata = inspect_image(path)
    if isinstance(metadata, str):
        raise ValueError(f"the returned image is {metadata}")
    return metadata


def _assemble_tables(
    dataset: Dataset, indices: Array, perturbed_items: list[_PerturbedItem], image_directory: Path | None
) -> DatasetTables:
    """Return the rows of `dataset` at `indices`, updated from `perturbed_items`."""
    starts, original_counts = dataset.offsets[indices], dataset.get_column("posts")[indices]
    text_chunks, post_counts = [], []
    for item, start, original_count in zip(perturbed_items, starts, original_counts, strict=True):
        if item.replies is None:
            reply_chunks = dataset.posts["text"][start + 1 : start + original_count].chunks
        else:
            reply_chunks = [pa.array(item.replies, pa.large_string())]
        text_chunks += [pa.array([item.text], pa.large_string()), *reply_chunks]
        post_counts.append(1 + sum(map(len, reply_chunks)))
    posts = dataset.posts.take(concatenate_ranges(starts, np.array(post_counts)))
    posts = _replace_column(posts, "text", pa.concat_arrays(text_chunks))
    items = _replace_column(dataset.items.take(indices), "posts", post_counts)
    early_reply_counts = np.minimum(dataset.get_column("early_replies")[indices], np.array(post_counts) - 1)
    items = _replace_column(items, "early_replies", early_reply_counts)
    if image_directory is None:
        return DatasetTables(items, posts, {}, [], domains=dataset.domains)
    images = [item.image for item in perturbed_items]
    paths = [image and str(image_directory / Path(image.path).name) for image in images]
    items = _replace_column(items, "image_path", paths)
    items = _replace_column(items, "image_key", [image and image.key for image in images])
    items = _replace_column(items, "image_phash", [image and image.perceptual_hash for image in images])
    return DatasetTables(items, posts, {}, sorted({path for path in paths if path}), domains=dataset.domains)


def _replace_column(table: pa.Table, column_name: str, values: object) -> pa.Table:
    column = pa.array(values, table[column_name].type)
    return table.set_column(table.column_names.index(column_name), column_name, column)
