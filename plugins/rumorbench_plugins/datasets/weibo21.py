"""Weibo21 (Nan et al. 2021): single posts in nine domains."""

from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, Thread
from rumorbench_plugins.datasets.verified_pickle import read_verified_pickle

SPLIT_BY_FILE_STEM = {"train": "train", "val": "valid", "test": "test"}
LABELS = ("real", "fake")
DOMAIN_BY_CATEGORY = {
    "科技": "science",
    "军事": "military",
    "教育考试": "education",
    "灾难事故": "disasters",
    "政治": "politics",
    "医药健康": "health",
    "财经商业": "finance",
    "文体娱乐": "entertainment",
    "社会生活": "society",
}
UNKNOWN_CATEGORY = "无法确定"
DATAFRAME_PICKLE_GLOBALS = (
    "builtins.slice",
    "numpy.core.multiarray._reconstruct",
    "numpy.dtype",
    "numpy.ndarray",
    "pandas.core.frame.DataFrame",
    "pandas.core.indexes.base.Index",
    "pandas.core.indexes.base._new_Index",
    "pandas.core.indexes.range.RangeIndex",
    "pandas.core.internals.managers.BlockManager",
)


def load_threads(directory: Path, sha256: dict[str, str]) -> Iterator[Thread]:
    """Yield a thread for each post. `sha256` maps the name of each pickle to its expected checksum.

    Rows with `UNKNOWN_CATEGORY` are excluded, as they are from the authors' counts and experiments.
    """
    for stem, split in SPLIT_BY_FILE_STEM.items():
        frame = read_verified_pickle(directory / "data" / f"{stem}.pkl", sha256[stem], DATAFRAME_PICKLE_GLOBALS)
        for index, (text, label_code, category) in enumerate(frame[["content", "label", "category"]].to_numpy()):
            if category != UNKNOWN_CATEGORY:
                domain = DOMAIN_BY_CATEGORY[category]
                yield Thread(f"{stem}-{index}", LABELS[label_code], [Post(text)], split=split, domain=domain)
