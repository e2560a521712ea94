"""Records where each result was trained, since the relative paths in its identity depend on the working directory.

The records are local to a machine and name its paths, so they are stored in the directory that git ignores.
"""

import hashlib
import sys
from pathlib import Path

import msgspec

from rumorbench.results.schema import Result
from rumorbench.results.serialization import read_if_valid, write_stored_file
from rumorbench.results.store import ResultStore
from rumorbench.user_code.import_hook import get_loaded_source
from rumorbench.user_code.modules import list_loaded_user_modules


class Location(msgspec.Struct, kw_only=True):
    """The working directories and user modules of a result.

    Paths are relative to the output directory, so they stay valid when the project moves.
    """

    working_directories: list[str]
    """The directories in which `run` trained or reused the result."""
    source_digests: dict[str, str]
    """The SHA-256 of each user module that was imported when `run` last confirmed the result."""


def record_location(store: ResultStore, results: list[Result]) -> None:
    """Add the current working directory to the record of each of `results`."""
    source_digests = {}
    for name, file in list_loaded_user_modules().items():
        source = get_loaded_source(sys.modules[name])
        source_digests[store.get_relative_path(file)] = _hash_source(source.text if source else file.read_bytes())
    for result in results:
        directories = map(store.get_relative_path, {*list_working_directories(store, result), Path.cwd().resolve()})
        location = Location(working_directories=sorted(directories), source_digests=source_digests)
        write_stored_file(store.ensure_checkpoint_directory() / _get_record_path(store, result).name, location)


def list_working_directories(store: ResultStore, result: Result) -> list[Path]:
    """Return the recorded directories of `result` that still exist, or else the current one."""
    location = read_if_valid(_get_record_path(store, result), Location)
    directories = (
        [(store.output_directory / path).resolve() for path in location.working_directories] if location else []
    )
    return list(filter(Path.is_dir, directories)) or [Path.cwd().resolve()]


def has_unchanged_sources(store: ResultStore, result: Result) -> bool:
    """Return whether the recorded user modules are unchanged, without importing them. False with no record."""
    if (location := read_if_valid(_get_record_path(store, result), Location)) is None:
        return False
    digests = {store.output_directory / path: expected for path, expected in location.source_digests.items()}
    return all(file.is_file() and _hash_source(file.read_bytes()) == expected for file, expected in digests.items())


def _get_record_path(store: ResultStore, result: Result) -> Path:
    return store.output_directory / ".folds" / f"location-{store.get_result_path(result).name}"


def _hash_source(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()
