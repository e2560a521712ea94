"""Marks the stored results that the current code or inputs no longer produce. Leaderboards read only the marks."""

from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from rumorbench._utils.dependency_key import FILE_ACCESS_TYPES, DependencyKey, DependencyType
from rumorbench._utils.files import compute_digest
from rumorbench._utils.logging import logger
from rumorbench.results.schema import Result
from rumorbench.results.selection import (
    compute_version_key,
    get_request_key,
    group_repeats,
    has_consistent_dependencies,
    is_as_complete,
    is_same_version,
)
from rumorbench.results.serialization import read_if_valid
from rumorbench.results.store import ResultStore
from rumorbench.runner.context import RunContext, get_harness_revision
from rumorbench.runner.locations import list_working_directories, record_location
from rumorbench.user_code.file_versions import refresh_file_version
from rumorbench.user_code.module_lookup import find_module_file

_PATH_TYPES = (DependencyType.FILE, DependencyType.MODULE, *FILE_ACCESS_TYPES)


class DependencyChanges(NamedTuple):
    """The differences between a result's cache key and the current state, as keys such as "file:lexicon.txt"."""

    changed: list[str]
    missing_plugins: list[str]
    """Detectors and featurizers that are not loaded."""
    missing_files: list[str]
    """Files and modules that are not found from this working directory, or only as unrelated ones of the same name."""

    @property
    def is_conclusive(self) -> bool:
        """Whether every dependency could be checked."""
        return not self.missing_plugins and not self.missing_files


def find_changes(context: RunContext, store: ResultStore, result: Result) -> DependencyChanges:
    """Compare each dependency of `result` with its current version."""
    identity, spec = result.identity, context.registry.detectors.get(result.address.spec)
    changes = DependencyChanges([], [], [])
    for key in context.featurizers.list_changed_keys(identity.used, use_original_location=False):
        dependency_type, name = DependencyKey.from_string(key)
        if dependency_type is DependencyType.SETTINGS:  # other settings are another experiment config
            continue
        if dependency_type is DependencyType.FEATURIZER and name not in context.registry.featurizers:
            changes.missing_plugins.append(key)
        elif dependency_type in _PATH_TYPES and not _is_file_edited(context, store, result, key):
            changes.missing_files.append(key)
        else:
            changes.changed.append(key)
    if spec is None:
        changes.missing_plugins.append(DependencyType.DETECTOR.format_key(result.address.spec))
    elif identity.code != context.get_code_digest(spec):
        changes.changed.append(DependencyType.DETECTOR.format_key(spec.name))
    if identity.revision != get_harness_revision():
        changes.changed.append(DependencyType.HARNESS)
    return changes


def _is_file_edited(context: RunContext, store: ResultStore, result: Result, key: str) -> bool:
    """Return whether a changed `key` is an edit, rather than an unrelated file of another working directory."""
    version, directories = result.identity.used[key], list_working_directories(store, result)
    if not _is_file_found(key, version):
        return False
    for directory in directories:
        with chdir(directory):
            if not context.featurizers.list_changed_keys({key: version}, use_original_location=False):
                return False
    return Path.cwd().resolve() in directories


def _is_file_found(key: str, version: str) -> bool:
    dependency_type, name = DependencyKey.from_string(key)
    if dependency_type is DependencyType.FILE:
        return Path(name).expanduser().exists()
    if dependency_type is DependencyType.MODULE:
        return (find_module_file(name) or Path(version.partition(" ")[2])).is_file()
    return not refresh_file_version(key, version, use_original_location=False).startswith(("absent", "unresolved"))


def update_stale_mark(context: RunContext, store: ResultStore, result: Result) -> Result:
    """Return `result` with the mark "edited" set or cleared. An inconclusive check keeps the mark."""
    if not is_tracked(result) or result.stale not in ("", "edited"):
        return result
    changes = find_changes(context, store, result)
    return replace(result, stale="edited" if changes.changed else "") if changes.is_conclusive else result


def save_stale_marks(context: RunContext, store: ResultStore, results: Iterable[Result]) -> None:
    """Apply `update_stale_mark` to the stored files of `results`."""
    for result in results:
        if (updated := update_stale_mark(context, store, result)).stale != result.stale:
            store.write_result(updated)


def save_result(store: ResultStore, result: Result) -> None:
    """Save `result` without losing the perturbation scores of an earlier result that has the same file name."""
    if earlier := read_if_valid(store.get_result_path(result), Result):
        if earlier.scores == result.scores:  # The model is the same, so the earlier perturbation scores apply.
            result = replace(result, perturbed=earlier.perturbed | result.perturbed)
        elif names := sorted(earlier.perturbed.keys() - result.perturbed.keys()):
            identity = replace(earlier.identity, plan=compute_digest(earlier.identity.plan, earlier.scores))
            store.write_result(backup := replace(earlier, identity=identity, stale="superseded"))
            logger.warning(
                f"{result.address.detector} gave other probabilities when it was retrained. The earlier result, with "
                f"the perturbations {', '.join(names)}, is kept in {store.get_result_path(backup)}. To list all "
                "perturbations on the leaderboard, name them in one run."
            )
    store.write_result(result)


def save_as_active(store: ResultStore, repeats: list[Result]) -> None:
    """Save `repeats` as the active row. It supersedes other versions, and rows that it fully covers."""
    active_results = [replace(result, stale="") for result in repeats]
    for result in active_results:
        save_result(store, result)
    record_location(store, active_results)
    latest, saved_paths = active_results[0], set(map(store.get_result_path, active_results))
    saved_repeats = {(compute_version_key(result), result.address.repeat) for result in active_results}
    row_keys = {key for key, _ in saved_repeats}
    conflicting_results = []
    for other in store.list_ranking_results(latest.address):
        if (
            not is_tracked(other)
            or get_request_key(other) != get_request_key(latest)
            or store.get_result_path(other) in saved_paths
        ):
            continue
        key = compute_version_key(replace(other, stale=""))
        if (
            key in row_keys
            and (key, other.address.repeat) not in saved_repeats
            and has_consistent_dependencies([other, *repeats])
        ):
            if other.stale != "not reproduced":  # a further repeat of the requested version
                active_results.append(replace(other, stale=""))
                store.write_result(active_results[-1])
        elif not other.stale and other.address.params == latest.address.params:
            conflicting_results.append(other)
    for row in group_repeats(conflicting_results):
        if (
            not is_same_version(row[0], latest)
            or compute_version_key(row[0]) in row_keys
            or is_as_complete(active_results, row)
        ):
            for other in row:
                store.write_result(replace(other, stale="superseded"))


def is_tracked(result: Result) -> bool:
    """Return whether `result` was trained locally and records its code digest, which format 1 does not."""
    return result.status == "ok" and result.provenance.origin == "local" and bool(result.identity.code)
