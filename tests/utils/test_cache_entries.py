"""Validation and removal of cache entries."""

import os
import zlib
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from rumorbench._utils.cache import (
    CACHE_SECTIONS,
    CacheEntry,
    clear_cache,
    get_memo_path,
    get_synthetic_data_directory,
    measure_cache_sizes,
)
from rumorbench.cli import app
from rumorbench.features.storage import load_or_compute_array

CACHE_KEY = "0123456789abcdef"


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def write_file(name, text="user"):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def populate_entry(directory):
    (directory / "inner").mkdir()
    (directory / "inner" / "table").write_bytes(b"generated" * 100)


def test_clear_cache_preserves_user_files(empty_cache):
    entry = CacheEntry("features", f"tfidf-{CACHE_KEY}").get_or_build(populate_entry)
    for section in CACHE_SECTIONS:
        for name in ("user.txt", "bert/.checksum", f"run-{CACHE_KEY}/weights.npz"):
            write_file(empty_cache / section / name)
    write_file(entry / "note.txt")
    user_files = {name: content for name, content in read_files(empty_cache).items() if content == b"user"}
    CacheEntry("models", f"svm-{CACHE_KEY}").get_or_build(populate_entry)
    load_or_compute_array(get_memo_path("bert", CACHE_KEY, "text"), lambda: np.ones(3))
    write_file(get_synthetic_data_directory("demo") / "image.png", "generated")
    assert all(measure_cache_sizes()[name] for name in ("features", "models", "memo", "corpora"))
    assert CliRunner().invoke(app, ["cache", "clear"]).exit_code == 0
    assert read_files(empty_cache) == user_files
    assert not any(measure_cache_sizes().values())


def test_clear_cache_removes_empty_directories(empty_cache):
    CacheEntry("features", f"tfidf-{CACHE_KEY}").get_or_build(populate_entry)
    clear_cache([])
    assert list(empty_cache.iterdir()) == []


def test_entry_rebuild_preserves_user_files(empty_cache):
    entry = CacheEntry("features", f"tfidf-{CACHE_KEY}")
    write_file(entry.directory / "user.txt")
    entry.get_or_build(populate_entry)
    entry.get_or_build(lambda directory: (directory / "other").touch(), is_current=lambda: False)
    assert read_files(entry.directory).keys() == {"user.txt", "other", ".checksum"}


def test_entry_checksum_is_recomputed_only_after_stat_change(empty_cache, monkeypatch):
    builds, blocks, crc32 = [], [], zlib.crc32
    entry = CacheEntry("features", f"tfidf-{CACHE_KEY}")

    def count_builds_and_reads():
        entry.get_or_build(lambda directory: builds.append(populate_entry(directory)))
        return len(builds), len(blocks)

    count_builds_and_reads()
    monkeypatch.setattr(zlib, "crc32", lambda *arguments: blocks.append(1) or crc32(*arguments))
    assert count_builds_and_reads() == (1, 0)
    os.utime(table := entry.directory / "inner" / "table", (1, 1))
    assert count_builds_and_reads() == count_builds_and_reads() == (1, 1)
    table.write_bytes(b"corrupted" * 100)
    assert count_builds_and_reads()[0] == 2
    assert table.read_bytes() == b"generated" * 100
