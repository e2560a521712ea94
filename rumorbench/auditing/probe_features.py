"""Input features of the leakage probes: metadata and formatting, but no words and no image content."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumorbench._utils.ragged import Array
from rumorbench.data.dataset import Dataset
from rumorbench.data.schema import COUNT_COLUMNS, NO_USER, PROFILE_COLUMNS, to_numpy
from rumorbench.similarity.groups import encode_categories

# The patterns use RE2 syntax, as Arrow requires. The keys appear in the audit as `Probe.mostly`.
URL_PATTERN = r"(?:https?://|www\.)[!-~]*|\bURL\b"
COUNT_PATTERNS = {
    "hashtags": r"[#＃]",
    "mentions": r"[@＠]",
    "brackets": r"[(（]",
    "square brackets": r"[\[<]",
    "title brackets": r"[【《〖「『]",
    "quotes": r'["“«]',
    "exclamations": r"[!！]",
    "questions": r"[?？؟]",
    "colons": r"[:：]",
    "ellipses": r"\.\.\.|…",
    "symbols and emoji": r"\p{S}",
    "line breaks": r"\n",
    "final period": r"[.。]\s*$",
    "extra whitespace": r"^\s|\s$|\s\s",
}
FRACTION_PATTERNS = {"digits": r"\p{Nd}", "punctuation": r"\p{P}", "capitals": r"\p{Lu}"}

FeatureColumns = dict[str, Array]


class ProbeFeatures(NamedTuple):
    """The input of one probe: named numeric columns with one value per item, or one column of category codes."""

    all_columns: FeatureColumns
    visible_columns: FeatureColumns
    """The same features, computed from only the fields that detectors receive."""
    is_categorical: bool = False


def extract_probe_features(dataset: Dataset) -> dict[str, ProbeFeatures]:
    """Return the features of each probe, by probe name."""
    view, offsets = dataset.build_view(), dataset.offsets
    sources, visible_sources = dataset.posts.take(offsets[:-1]), view.posts.take(offsets[:-1])
    dates = dataset.get_column("date")
    has_image, has_visible_image = dataset.get_column("image_key").astype(bool), view.image_keys.astype(bool)
    lengths = to_numpy(pc.utf8_length(sources["text"]))
    formatting = _extract_formatting(sources["text"])
    reply_structure = _extract_reply_structure(dataset.posts, offsets)
    return {
        "id": ProbeFeatures({"id": _rank_ids(dataset.get_column("id").tolist())}, {}),
        # Use ranks, because the decision tree would round timestamps to float32.
        "date": ProbeFeatures({"date": np.unique(np.nan_to_num(dates), return_inverse=True)[1]}, {}),
        "length": ProbeFeatures({"length": lengths}, {"length": lengths}),
        "form": ProbeFeatures(formatting, formatting),
        "missing": ProbeFeatures(
            _extract_missing_indicators(sources, lengths, has_image) | {"date": np.isnan(dates)},
            _extract_missing_indicators(visible_sources, lengths, has_visible_image),
        ),
        "author": ProbeFeatures(
            _extract_columns(sources, ("user",)), _extract_columns(visible_sources, ("user",)), is_categorical=True
        ),
        "profile": ProbeFeatures(_extract_profiles(dataset.posts, offsets), _extract_profiles(view.posts, offsets)),
        "counts": ProbeFeatures(
            _extract_columns(sources, COUNT_COLUMNS), _extract_columns(visible_sources, COUNT_COLUMNS)
        ),
        "replies": ProbeFeatures(reply_structure, reply_structure),
        "timing": ProbeFeatures(_extract_delays(dataset.posts, offsets), _extract_delays(view.posts, offsets)),
        "image-count": ProbeFeatures({"images": dataset.get_column("image_count")}, {"images": has_visible_image}),
        **{name: _extract_annotation(dataset, name) for name in ("domain", "event", "story")},
    }


def _extract_annotation(dataset: Dataset, column_name: str) -> ProbeFeatures:
    # Detectors do not receive a test item's event or story, but can infer both from its text, so they are visible.
    columns = {column_name: encode_categories(dataset.get_column(column_name))}
    return ProbeFeatures(columns, columns, is_categorical=True)


def _extract_columns(posts: pa.Table, column_names: tuple[str, ...]) -> FeatureColumns:
    return {name: to_numpy(posts[name]) for name in column_names}


def _rank_ids(item_ids: list[str]) -> Array:
    return np.argsort(sorted(range(len(item_ids)), key=lambda index: _to_natural_sort_key(item_ids[index])))


def _to_natural_sort_key(item_id: str) -> list[tuple[int, str]]:
    """Return a key that sorts "post_9" before "post_10"."""
    return [(len(token) if token.isdigit() else 0, token) for token in re.findall(r"\d+|\D+", item_id)]


def _extract_formatting(texts: pa.ChunkedArray) -> FeatureColumns:
    columns = {"links": to_numpy(pc.count_substring_regex(texts, URL_PATTERN))}
    texts = pc.replace_substring_regex(texts, URL_PATTERN, "link")  # do not also count a URL's colons and digits
    lengths = np.maximum(to_numpy(pc.utf8_length(texts)), 1)
    for name, pattern in COUNT_PATTERNS.items():
        columns[name] = to_numpy(pc.count_substring_regex(texts, pattern))
    # Frequent characters are measured as fractions in steps of 5%. Their counts would duplicate the length probe.
    for name, pattern in FRACTION_PATTERNS.items():
        columns[name] = np.ceil(20 * to_numpy(pc.count_substring_regex(texts, pattern)) / lengths)
    return columns


def _extract_missing_indicators(sources: pa.Table, lengths: Array, has_image: Array) -> FeatureColumns:
    columns = {
        name: np.isnan(values) for name, values in _extract_columns(sources, (*PROFILE_COLUMNS, *COUNT_COLUMNS)).items()
    }
    return columns | {"user": to_numpy(sources["user"]) == NO_USER, "image": ~has_image, "text": lengths == 0}


def _extract_profiles(posts: pa.Table, offsets: Array) -> FeatureColumns:
    columns = {}
    for name in PROFILE_COLUMNS:
        values = np.log1p(to_numpy(posts[name]).clip(min=0))
        columns[f"author's {name}"] = values[offsets[:-1]]
        columns[f"repliers' {name}"] = _average_over_replies(values, offsets)
    return columns


def _extract_reply_structure(posts: pa.Table, offsets: Array) -> FeatureColumns:
    return {
        "reply count": np.diff(offsets),
        "fraction of direct replies": _average_over_replies(to_numpy(posts["parent"]) == 0, offsets),
        "fraction of empty replies": _average_over_replies(to_numpy(pc.binary_length(posts["text"])) == 0, offsets),
    }


def _extract_delays(posts: pa.Table, offsets: Array) -> FeatureColumns:
    delays, starts, reply_counts = to_numpy(posts["time"]), offsets[:-1], np.diff(offsets) - 1
    return {
        "first reply delay": delays[starts + np.minimum(reply_counts, 1)],
        "median reply delay": delays[starts + (reply_counts + 1) // 2],
        "last reply delay": delays[starts + reply_counts],
        "mean log delay": _average_over_replies(np.log1p(delays.clip(min=0)), offsets),
    }


def _average_over_replies(values: Array, offsets: Array) -> Array:
    """Return the mean of the finite per-post `values` over each item's replies, or NaN if there are none."""
    is_included = np.isfinite(values)
    is_included[offsets[:-1]] = False
    counts = np.add.reduceat(is_included, offsets[:-1], dtype=np.int64)
    totals = np.add.reduceat(np.where(is_included, values, 0), offsets[:-1], dtype=float)
    return np.asarray(np.where(counts > 0, totals / np.maximum(counts, 1), np.nan))
