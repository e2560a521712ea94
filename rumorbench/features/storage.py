"""Storage of features without pickle. Dense tables are loaded memory-mapped."""

import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from rumorbench._utils.files import stage_replacement
from rumorbench._utils.ragged import Array, Ragged


def to_feature_table(values: Any) -> Any:
    """Convert `values` to a CSR matrix or an array. Strings get the dtype `object`."""
    if sparse.issparse(values):
        return sparse.csr_matrix(values)
    if len(values) and isinstance(next(iter(values)), str):
        return np.array(values, object)
    return np.asarray(values)


def save_features(directory: Path, features: Any) -> None:
    """Write dense, sparse, string or ragged `features` to `directory`."""
    if isinstance(features, Ragged):
        np.savez(directory / "ragged.npz", rows=features.rows, offsets=features.offsets)
        features = to_feature_table(features.table)
    if sparse.issparse(features):
        sparse.save_npz(directory / "sparse.npz", features, compressed=False)
    elif features.dtype == object:
        table = pa.table({"values": pa.array(features, pa.large_string())})
        with pa.ipc.new_file(str(directory / "texts"), table.schema) as file:
            file.write_table(table)
    else:
        np.save(directory / "dense.npy", features, allow_pickle=False)


def load_features(directory: Path) -> Any:
    """Read the features that `save_features` wrote to `directory`."""
    if (directory / "sparse.npz").exists():
        table = sparse.load_npz(directory / "sparse.npz")
    elif (directory / "texts").exists():
        table = pa.ipc.open_file(pa.memory_map(str(directory / "texts"))).read_all()["values"].to_numpy()
    else:
        table = np.asarray(np.load(directory / "dense.npy", mmap_mode="r"))
    if not (directory / "ragged.npz").exists():
        return table
    with np.load(directory / "ragged.npz") as index:
        return Ragged(table, index["rows"], index["offsets"])


def load_or_compute_array(path: Path, compute_values: Callable[[], Array]) -> Array:
    """Return the array cached at `path`. If it is missing or fails its CRC, call `compute_values` and cache that."""
    try:
        with np.load(path) as archive:
            return np.asarray(archive["values"])
    except OSError, ValueError, EOFError, KeyError, NotImplementedError, zipfile.BadZipFile:
        values = compute_values()
    save_array(path, values)
    return values


def save_array(path: Path, values: Array) -> None:
    """Write `values` to `path` in the format that `load_or_compute_array` reads."""
    with stage_replacement(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, values=values)
