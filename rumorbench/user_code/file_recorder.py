"""Recording of the input files of user code: the files that it read, except its outputs and system files."""

import glob
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from rumorbench._utils.cache import CACHE_SECTIONS
from rumorbench._utils.dependency_key import DependencyType
from rumorbench._utils.distributions import is_library_file
from rumorbench._utils.files import compute_stat_signature, get_cache_directory
from rumorbench.user_code.file_tracing import FileAccess, trace_files

MAX_FILES_PER_DIRECTORY = 50
"""Beyond this count the directory is recorded instead, which keeps results small and example ids out of them."""
_SYSTEM_DIRECTORIES = ("/proc", "/sys", "/dev/fd", "/etc", "/usr/lib", "/usr/share/zoneinfo")
_ABSENT = "absent"


def normalize_path(path: Path) -> Path:
    """Return the absolute `path` without "..". Do not resolve symbolic links, whose targets may change."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def list_matches(access: FileAccess) -> list[str]:
    """Return the relative paths that the listing `access` matches now, without hidden files and bytecode."""
    matches = glob.glob(access.pattern, root_dir=access.path, recursive=True)  # noqa: PTH207 (Path.glob has hidden files)
    return sorted(Path(match).as_posix() for match in matches if "__pycache__" not in match)


class FileRecorder:
    """Accumulates file accesses over all recorded blocks, because a process may cache a file's content."""

    def __init__(self, excluded_path: Path | None = None) -> None:
        self._excluded_path = excluded_path and normalize_path(excluded_path)
        self._signatures: dict[FileAccess, str] = {}
        """The stat signature of each input at its first access."""
        self._outputs: set[Path] = set()
        self._writable_paths: set[Path] = set()
        self._relative_paths: set[Path] = set()
        self._uses_working_directory = False
        self._is_recording = False
        self._start_time = 0
        self.working_directory = Path()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as an empty recorder: another process has read none of these files."""
        return FileRecorder, ()

    @contextmanager
    def record(self) -> Iterator[None]:
        """Record the file accesses in the block. Blocks may nest."""
        if self._is_recording:
            yield
            return
        self._start_time, self.working_directory, self._is_recording = time.time_ns(), Path.cwd(), True
        try:
            with trace_files(self):
                yield
        finally:
            self._is_recording = False

    def add_input(self, access: FileAccess, may_write: bool, via_library: bool) -> None:
        """Register an access. With `may_write`, a later modification makes the file an output."""
        path = normalize_path(access.path)
        if not access.path.is_absolute() and Path.cwd() == self.working_directory:
            self._relative_paths.add(path)
        access = access._replace(path=path)
        if access in self._signatures or (self._excluded_path and path.is_relative_to(self._excluded_path)):
            return
        if _is_excluded(path, via_library):
            return
        if access.kind is DependencyType.READ and self.working_directory.is_relative_to(
            path
        ):  # it holds the run's own output
            return
        # A compiled writer, such as torch.save, raises no audit event.
        if path.is_file() and self._start_time <= path.stat().st_mtime_ns <= time.time_ns():
            self._outputs.add(path)
        self._signatures[access] = _compute_signature(access)
        if may_write:
            self._writable_paths.add(path)

    def add_output(self, path: Path) -> None:
        """Register a file or a directory that the code creates or overwrites."""
        self._outputs.add(normalize_path(path))

    def note_working_directory_use(self) -> None:
        """Register that the code builds absolute paths from the working directory."""
        self._uses_working_directory = True

    def include(self, other: Self) -> None:
        """Add the accesses that `other` recorded."""
        self._signatures = other._signatures | self._signatures
        self._outputs |= other._outputs
        self._writable_paths |= other._writable_paths
        self._relative_paths |= other._relative_paths
        self._uses_working_directory |= other._uses_working_directory

    def is_output(self, path: Path) -> bool:
        """Return whether the code wrote `path`, or created a directory that contains it."""
        return not self._outputs.isdisjoint([path, *path.parents])

    def is_relative(self, path: Path) -> bool:
        """Return whether the code would access another file from another working directory."""
        if path in self._relative_paths:
            return True
        return self._uses_working_directory and path.is_relative_to(self.working_directory)

    def list_inputs(self) -> dict[FileAccess, bool]:
        """Return each input, and whether it was modified externally after it was read."""
        inputs = {}
        for access, signature in list(self._signatures.items()):
            is_modified = signature != _compute_signature(access)
            may_write = access.path in self._writable_paths or signature == _ABSENT
            paths = (
                [access.path / match for match in list_matches(access)] if access.kind is DependencyType.LIST else []
            )
            if not (is_modified and may_write) and not any(map(self.is_output, [access.path, *paths])):
                inputs[access] = is_modified
        return self._merge_large_directories(inputs)

    def _merge_large_directories(self, inputs: dict[FileAccess, bool]) -> dict[FileAccess, bool]:
        counts = Counter(access.path.parent for access in inputs)
        merged: dict[FileAccess, bool] = {}
        for access, is_modified in inputs.items():
            directory = access.path.parent
            if counts[directory] > MAX_FILES_PER_DIRECTORY and not self.working_directory.is_relative_to(directory):
                if access.path in self._relative_paths:
                    self._relative_paths.add(directory)
                access = FileAccess(DependencyType.READ, directory)
            merged[access] = merged.get(access, False) or is_modified
        return merged


def _compute_signature(access: FileAccess) -> str:
    if not access.path.exists():
        return _ABSENT
    if access.kind is DependencyType.LIST:
        return "\0".join(list_matches(access))
    return compute_stat_signature(access.path) if access.kind is DependencyType.READ else "present"


def _is_excluded(path: Path, via_library: bool) -> bool:
    """Return whether `path` belongs to the system, the cache or a library, or is a device or a pipe."""
    directories: list[str | Path] = [
        *_SYSTEM_DIRECTORIES,
        *(get_cache_directory() / section for section in CACHE_SECTIONS),
    ]
    if hub_constants := sys.modules.get("huggingface_hub.constants"):  # a hub model counts by its revision
        directories += [hub_constants.HF_HUB_CACHE, hub_constants.HF_TOKEN_PATH]
    if any(map(path.is_relative_to, directories)) or is_library_file(str(path)):
        return True
    if path.exists() and not (path.is_file() or path.is_dir()):
        return True
    return via_library and _is_library_state(path)


def _is_library_state(path: Path) -> bool:
    """Return whether `path` is a library's settings or cache, such as ~/.config or /tmp/jieba.cache."""
    if path.is_relative_to(Path.cwd()) and not Path.home().is_relative_to(Path.cwd()):
        return False
    is_hidden = path.is_relative_to(Path.home()) and path.relative_to(Path.home()).as_posix().startswith(".")
    return is_hidden or str(path.parent) == tempfile.gettempdir()
