"""The keys of a result's dependency versions, which are stored as "TYPE:NAME"."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import NamedTuple, Self


class DependencyType(StrEnum):
    """What the version of a dependency covers."""

    DETECTOR = auto()
    """A detector's code."""
    FEATURIZER = auto()
    """A featurizer's code and defaults."""
    SETTINGS = auto()
    """The user's parameter overrides for a featurizer."""
    HARNESS = auto()
    """The revision of the harness's behavior."""
    FILE = auto()
    """The content of a file or directory that a parameter names."""
    MODEL = auto()
    """A hub model's revision."""
    MODULE = auto()
    """The source of a user module that was imported while the job ran."""
    LIBRARY = auto()
    """The distribution and version of a package that user code refers to."""
    READ = auto()
    """The content of a file that user code read."""
    EXISTS = auto()
    """Whether a path that user code checked exists."""
    LIST = auto()
    """The names in a directory that user code listed."""
    UNKNOWN = auto()
    """A type that this release does not define. Its version is never current."""

    def format_key(self, name: str) -> str:
        """Return the stored key of the dependency `name` of this type."""
        return f"{self}:{name}"


FILE_ACCESS_TYPES = (DependencyType.READ, DependencyType.EXISTS, DependencyType.LIST)


class DependencyKey(NamedTuple):
    """One dependency of a result or a cache entry."""

    type: DependencyType
    name: str

    @classmethod
    def from_string(cls, key: str) -> Self:
        """Parse the stored form of a key."""
        type_name, _, name = key.partition(":")
        return cls(DependencyType(type_name) if type_name in DependencyType else DependencyType.UNKNOWN, name)


def select_versions(versions: Mapping[str, str], dependency_type: DependencyType) -> dict[str, str]:
    """Return the entries of `versions` that have `dependency_type`, by dependency name."""
    entries = ((DependencyKey.from_string(key), version) for key, version in versions.items())
    return {key.name: version for key, version in entries if key.type is dependency_type}


def split_version(key: str, version: str) -> tuple[str, str]:
    """Split `version` into the content version and the suffix that records where a file or module was found."""
    if DependencyKey.from_string(key).type not in (DependencyType.MODULE, *FILE_ACCESS_TYPES):
        return version, ""
    content_version, separator, location = version.partition(" ")
    return content_version, separator + location
