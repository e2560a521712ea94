"""Default directories, digests and atomic writes."""

import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import platformdirs

TEMPORARY_NAME_PATTERN = re.compile(r"\.[0-9a-f]{32}\.draft")


def get_data_directory() -> Path:
    """Return the directory of the corpora."""
    return Path(os.environ.get("RUMORBENCH_DATA") or platformdirs.user_data_dir("rumorbench")).absolute()


def get_cache_directory() -> Path:
    """Return the root directory of the cache."""
    return Path(os.environ.get("RUMORBENCH_CACHE") or platformdirs.user_cache_dir("rumorbench")).absolute()


def compute_digest(*values: object) -> str:
    """Return a short stable hash of JSON-like values."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic", enc_hook=str)).hexdigest()[:16]


def slugify(name: str) -> str:
    """Return a file name for `name`. Different names never collide, even on a case-insensitive file system."""
    sanitized = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    return name if sanitized == name else f"{sanitized or 'x'}-{compute_digest(name)[:6]}"


def compute_stat_signature(path: Path) -> str:
    """Return a digest of the size and timestamps of each file at or under `path`, without reading any."""
    hasher = hashlib.sha256()

    def hash_path(name: str, is_directory: bool) -> None:
        if is_directory:
            for entry in sorted(os.scandir(name), key=lambda entry: entry.name):
                if not entry.name.startswith(".") and (entry.is_file() or entry.is_dir()):
                    hash_path(entry.path, entry.is_dir())
        else:
            stat = os.stat(name)  # noqa: PTH116 (a Path for each of 100,000 files doubles the time)
            hasher.update(os.fsencode(f"{name} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"))

    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        hash_path(str(path), path.is_dir())
    return hasher.hexdigest()[:16]


@contextmanager
def create_temporary_sibling(target: Path) -> Iterator[Path]:
    """Yield a hidden temporary path next to `target`, for a file or directory, and remove it afterward."""
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield temporary_path
    except OSError as error:
        if error.filename in (None, str(temporary_path)):
            error.filename = str(target)
        raise
    finally:
        if temporary_path.is_dir():
            shutil.rmtree(temporary_path, ignore_errors=True)
        else:
            temporary_path.unlink(missing_ok=True)


@contextmanager
def stage_replacement(target: Path) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `target` on success. A non-empty directory is never replaced."""
    with create_temporary_sibling(target) as temporary_path:
        yield temporary_path
        if temporary_path.is_dir() and target.is_dir():
            target.rmdir()  # fails unless it is empty
        temporary_path.replace(target)


def write_atomically(target: Path, content: bytes, durable: bool = True) -> None:
    """Replace `target` with `content` atomically. If `durable`, flush it to disk first."""
    with stage_replacement(target) as temporary_path, temporary_path.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
