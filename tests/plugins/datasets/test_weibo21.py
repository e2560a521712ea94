import copyreg
import io
import pickle
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from corpus_files import list_sorted_rows, open_pickled_dataset, write_file
from helpers import open_dataset

from rumorbench import RumorbenchError


def pickle_legacy_dataframe(rows):
    """Pickle `rows` as a DataFrame, in the format of the pandas version that wrote the published files."""

    class LegacyPickler(pickle.Pickler):
        def reducer_override(self, value):
            if type(value).__name__ != "BlockManager":
                return NotImplemented
            blocks = [{"values": np.array(rows, object).T, "mgr_locs": slice(0, 3, 1)}]
            return copyreg.__newobj__, (type(value),), ([], [], [], {"0.14.1": {"axes": value.axes, "blocks": blocks}})

    frame = pd.DataFrame(rows, columns=pd.Index(["content", "label", "category"], object), dtype=object)
    buffer = io.BytesIO()
    LegacyPickler(buffer, 3).dump(frame)
    content = buffer.getvalue().replace(b"numpy._core", b"numpy.core")
    for name, module in (("DataFrame", "frame"), ("Index", "indexes.base"), ("RangeIndex", "indexes.range")):
        content = content.replace(f"cpandas\n{name}\n".encode(), f"cpandas.core.{module}\n{name}\n".encode())
    return content


def make_file_table(data_directory, content):
    return {stem: (data_directory / "weibo21" / "data" / f"{stem}.pkl", content) for stem in ("train", "val", "test")}


def test_weibo21_maps_domains_and_excludes_unknown_category(data_directory):
    rows = [["甲", 1, "军事"], ["乙", 0, "无法确定"], ["丙", 0, "医药健康"]]
    corpus = open_pickled_dataset("weibo21", make_file_table(data_directory, pickle_legacy_dataframe(rows)))
    rows_per_split = [("甲", "fake", "military"), ("丙", "real", "health")]
    expected = {(*row, split) for row in rows_per_split for split in ("train", "valid", "test")}
    assert set(list_sorted_rows(corpus, "label", "domain", "split")) == expected


def test_pickle_with_disallowed_global_is_rejected(data_directory):
    with pytest.raises(RumorbenchError, match=r"train\.pkl: not loaded, because it imports datetime\.datetime"):
        open_pickled_dataset("weibo21", make_file_table(data_directory, pickle.dumps(datetime(2021, 1, 1))))


def test_pickle_with_checksum_mismatch_is_rejected(data_directory):
    for path, content in make_file_table(data_directory, pickle.dumps(datetime(2021, 1, 1))).values():
        write_file(path, content)
    with pytest.raises(RumorbenchError, match=r"train\.pkl: not loaded.*not the published file"):
        open_dataset("weibo21")
