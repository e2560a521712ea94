"""Maps a file to the installed distribution that contains it, in site-packages or in any other directory."""

import functools
import os
import re
import sysconfig
from importlib.metadata import Distribution, distributions
from pathlib import Path

from rumorbench._utils.files import compute_digest

ENTRY_POINT_GROUP = "rumorbench"
_SITE_PATH_PATTERN = re.compile(r"(.*[/\\](?:site|dist)-packages)[/\\]([^/\\]+)")
_STANDARD_LIBRARY_PREFIX = sysconfig.get_path("stdlib") + os.sep
_TOP_LEVEL_NAME = re.compile(r"^[^/,\n]+", re.MULTILINE)


class _DirectoryIndex:
    """The distributions that are installed directly in one directory."""

    def __init__(self, directory: str) -> None:
        self._distributions = list(distributions(path=[directory]))

    @functools.cached_property
    def distributions_by_name(self) -> dict[str, list[Distribution]]:
        """The distributions by top-level file or directory name. An editable install's RECORD lists no sources."""
        distributions_by_name: dict[str, list[Distribution]] = {}
        for distribution in self._distributions:
            for name in set(_TOP_LEVEL_NAME.findall(distribution.read_text("RECORD") or "")):
                distributions_by_name.setdefault(name, []).append(distribution)
        return distributions_by_name

    @functools.cached_property
    def plugin_packages(self) -> set[str]:
        groups = (distribution.entry_points.select(group=ENTRY_POINT_GROUP) for distribution in self._distributions)
        return {entry_point.module.partition(".")[0] for group in groups for entry_point in group}


@functools.cache
def _get_index(directory: str) -> _DirectoryIndex:
    # Installing, upgrading or removing a distribution changes the directory's modification time.
    modification_time = Path(directory).stat().st_mtime_ns if Path(directory).is_dir() else None
    return _build_index(directory, modification_time)


@functools.lru_cache(maxsize=256)
def _build_index(directory: str, modification_time: int | None) -> _DirectoryIndex:
    return _DirectoryIndex(directory)


def _find_installation(file: str) -> tuple[str, str] | None:
    """Return the directory that `file` was installed into, and its top-level name there."""
    # This runs for each of several thousand loaded modules, where pathlib would take a second.
    if match := _SITE_PATH_PATTERN.match(file):
        return match[1], match[2]
    for child in [Path(file), *Path(file).parents][:-1]:
        if child.name in _get_index(str(child.parent)).distributions_by_name:
            return str(child.parent), child.name
    return None


@functools.cache
def is_library_file(file: str) -> bool:
    """Return whether `file` belongs to the standard library, or to an installed package that is not a plugin."""
    if file.startswith(_STANDARD_LIBRARY_PREFIX) and not _SITE_PATH_PATTERN.match(file):
        return True
    if installation := _find_installation(file):
        directory, name = installation
        return name.removesuffix(".py") not in _get_index(directory).plugin_packages
    return False


def describe_distributions(file: Path) -> str:
    """Return "NAME==VERSION" for each distribution that installed the package of `file`, or "" for none."""
    if (installation := _find_installation(str(file))) is None:
        return ""
    directory, name = installation
    matching_distributions = _get_index(directory).distributions_by_name.get(name, [])
    return " ".join(sorted(_describe_distribution(distribution, name) for distribution in matching_distributions))


@functools.cache
def _describe_distribution(distribution: Distribution, top_level_name: str) -> str:
    requirement = f"{distribution.name}=={distribution.version}"
    if distribution.read_text("direct_url.json") is None:
        return requirement
    # A build from a directory or a repository keeps its version across edits, so its file hashes are added.
    rows = (distribution.read_text("RECORD") or "").splitlines()
    return (
        f"{requirement}#{compute_digest(sorted(row for row in rows if row.startswith(top_level_name) and '=' in row))}"
    )


def invalidate_distribution_caches() -> None:
    """Clear the caches, so that packages installed or upgraded since the last lookup are found."""
    for function in (_get_index, is_library_file, _describe_distribution):
        function.cache_clear()
