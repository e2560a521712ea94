"""Flags keep their leaderboard text, and a row series shows only the intrinsic ones."""

from rumorbench.results.flags import compute_flags
from rumorbench.results.row_series import format_series_label
from rumorbench.results.rows import Row
from rumorbench.results.schema import ExperimentConfig, Provenance, Result, ResultCacheKey


def test_series_label_omits_flags_of_one_ranking():
    result = Result(
        address=ExperimentConfig(
            dataset="posts", data="", protocol="paper", seed=0, split="", detector="svm", spec="svm"
        ),
        identity=ResultCacheKey(shared_process=True),
        provenance=Provenance(version="1", origin="published", other_training=True),
        stale="edited",
    )
    row = Row([result], None, ["c=2"], compute_flags(result, [result]))
    assert row.title == "svm (c=2, stale, published, shared process, other training split)"
    assert format_series_label({0: row}) == "svm (c=2, stale, published, shared process)"
