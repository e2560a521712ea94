"""Content hashes of files and directories, independent of their location and timestamps."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from rumorbench._utils.cache import CacheEntry
from rumorbench._utils.files import compute_digest, compute_stat_signature

_MIN_CACHED_BYTES = 10_000_000
_MIN_CACHED_FILE_COUNT = 100


def compute_path_digest(path: Path) -> str:
    """Return the content digest of `path`. For a large one, it is cached by stat signature."""
    try:
        files = list(_iter_files(path, set()))
        if len(files) < _MIN_CACHED_FILE_COUNT and sum(file.stat().st_size for file in files) < _MIN_CACHED_BYTES:
            return _hash_files(path, files)
        entry = CacheEntry(
            "analysis", f"content-{compute_digest([compute_stat_signature(file.absolute()) for file in files])}"
        )
        entry.get_or_build(lambda directory: (directory / "sum").write_text(_hash_files(path, files)))
        return (entry.directory / "sum").read_text()
    except OSError as error:
        return f"unreadable: {error.strerror}"


def _iter_files(path: Path, visited_directories: set[str]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    elif (real_path := os.path.realpath(path)) not in visited_directories:
        visited_directories.add(real_path)
        for child in sorted(path.iterdir(), key=lambda child: child.name):
            if not child.name.startswith((".", "__pycache__")) and (child.is_file() or child.is_dir()):
                yield from _iter_files(child, visited_directories)


def _hash_files(root: Path, files: list[Path]) -> str:
    checksums = []
    for path in files:
        with path.open("rb") as file:
            checksums.append(
                (ascii(path.relative_to(root).as_posix()), hashlib.file_digest(file, "sha256").hexdigest())
            )
    return compute_digest(checksums)
