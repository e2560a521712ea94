"""Propagation features, one row per thread: its author, tree structure, timing, repliers and their stance.

A feature that the dataset does not record is NaN.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rumorbench import ALL_POSTS, Array, FeaturizerContext, Part, Ragged
from rumorbench_plugins.featurizers.params import PropagationFeatureParams

BOOLEAN_FIELDS = ("verified", "has_bio", "has_avatar", "male")
NUMERIC_FIELDS = ("followers", "friends", "statuses", "account_days", "reposts", "comments", "likes")
PATTERNS_BY_STANCE = {
    "denial": (
        r"\b(fake|false|hoax|untrue|not true|lies?|debunk\w*|rumou?rs?|photoshop\w*)\b",
        "假|谣|骗|不实|扯淡|胡说",
    ),
    "doubt": (
        r"\b(really|true|sure|source|proof|evidence|confirm\w*)\b[^.!]*\?",
        "真的[吗么嘛]|真[的滴]?假|求证|求真相|属实|不会吧",
    ),
    "hedge": (
        r"\b(reported(ly)?|reports?|alleged(ly)?|unconfirmed|apparently|claims?|possibl[ey])\b",
        "据说|听说|网传|据传|爆料",
    ),
    "urging": (r"\b(please (rt|share|retweet)|spread|breaking|urgent)\b", "扩散|请转|速转|紧急"),
}
"""Each pair is (English, Chinese)."""
DELAY_THRESHOLDS_SECONDS = (60, 600, 3600, 6 * 3600, 86400, 7 * 86400)
EARLY_REPLY_COUNT = 10


class PropagationFeaturizer:
    """The `spread` featurizer."""

    def __init__(self, context: FeaturizerContext[PropagationFeatureParams]) -> None:
        self.params = context.params

    def transform(self, part: Part) -> Array:
        """Return a row for each example of `part`, from its first `params.posts` posts."""
        max_posts = self.params.posts
        columns = list(_compute_text_features(part, max_posts)) if self.params.words else []
        columns += _compute_user_features(part, max_posts)
        columns += _compute_tree_features(part.column("parent", max_posts))
        columns += _compute_timing_features(part.column("time", max_posts))
        return np.column_stack(columns).astype(np.float32)


def _average_over_replies(posts: Ragged, values: Array, max_replies: int = ALL_POSTS) -> Array:
    """Return each thread's mean of the finite `values` of its first `max_replies` replies, or NaN if it has none."""
    steps = posts.steps
    is_included = (steps > 0) & (steps <= max_replies) & np.isfinite(values)
    item_indices = posts.owners[is_included]
    totals = np.bincount(item_indices, values[is_included], minlength=len(posts))
    counts = np.bincount(item_indices, minlength=len(posts))
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))


def _compute_text_features(part: Part, max_posts: int) -> Iterator[Array]:
    """Yield the lexical features and the stance indicators, of the source post and averaged over the replies."""
    lexical_features, texts = part.features("cues", posts=max_posts), part.column("text", max_posts)
    yield lexical_features.first()
    has_text = (texts.table != "")[texts.rows]
    yield _average_over_replies(texts, has_text.astype(float))
    reply_features = lexical_features.where(has_text & (texts.steps > 0))
    yield np.where(reply_features.lengths[:, None] > 0, reply_features.map(np.arcsinh).mean(), np.nan)
    arrow_texts = pa.array(texts.table, pa.large_string())
    for patterns in PATTERNS_BY_STANCE.values():
        matches = pc.match_substring_regex(arrow_texts, "|".join(patterns), ignore_case=True).to_numpy(False)
        has_stance = np.where(has_text, matches[texts.rows], np.nan)
        yield has_stance[texts.offsets[:-1]]
        yield _average_over_replies(texts, has_stance)
        yield _average_over_replies(texts, has_stance, EARLY_REPLY_COUNT)


def _compute_user_features(part: Part, max_posts: int) -> Iterator[Array]:
    """Yield each log-scaled field, of the source post and averaged over the replies, then the self-reply rate."""
    for field in (*BOOLEAN_FIELDS, *NUMERIC_FIELDS):
        column = part.column(field, max_posts)
        values = np.log1p(column.values.clip(min=0))
        yield values[column.offsets[:-1]]
        yield _average_over_replies(column, values)
    users = part.column("user", max_posts)
    is_source_author = np.where(users.values < 0, np.nan, users.values == users.first()[users.owners])
    yield _average_over_replies(users, is_source_author)


def compute_post_depths(parents: Ragged) -> Array:
    """Return the depth of each post in its tree. Pointer jumping takes log n passes for a chain of n replies."""
    ancestors = parents.offsets[parents.owners] + parents.values.clip(min=0)
    distances = (parents.steps > 0).astype(np.int64)
    while distances[ancestors].any():
        distances, ancestors = distances + distances[ancestors], ancestors[ancestors]
    return distances


def _compute_tree_features(parents: Ragged) -> Iterator[Array]:
    """Yield the size, the height, the relative maximum fan-out of a reply, and averages of depth and branching."""
    source_indices, post_depths, is_reply = parents.offsets[:-1], compute_post_depths(parents), parents.steps > 0
    parent_indices = source_indices[parents.owners] + parents.values
    child_counts = np.bincount(parent_indices[is_reply], minlength=len(post_depths))
    yield from np.log1p([parents.lengths, np.maximum.reduceat(post_depths, source_indices)])
    yield np.maximum.reduceat(child_counts * is_reply, source_indices) / parents.lengths
    for values in (np.log1p(post_depths), post_depths == 1, child_counts > 0):
        yield _average_over_replies(parents, values.astype(float))


def _compute_timing_features(delays: Ragged) -> Iterator[Array]:
    """Yield log-scaled reply delays, then the fraction of replies within each of `DELAY_THRESHOLDS_SECONDS`."""
    log_delays = np.log1p(delays.values)
    for max_replies in (1, EARLY_REPLY_COUNT, ALL_POSTS):
        yield _average_over_replies(delays, log_delays, max_replies)
    yield log_delays[delays.offsets[1:] - 1]
    for threshold in DELAY_THRESHOLDS_SECONDS:
        yield _average_over_replies(delays, np.where(np.isnan(log_delays), np.nan, delays.values <= threshold))
