"""Selection of the active results of a ranking. The others are superseded, and stay on disk until pruned."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from rumorbench._utils.dependency_key import split_version
from rumorbench._utils.files import compute_digest
from rumorbench.results.schema import Result

Repeats = list[Result]
"""The results of one row, which differ only in their training seed."""


def get_request_key(result: Result) -> tuple[object, ...]:
    """Return the request key: the options that a user passes to get this row of a ranking."""
    config = result.address
    return config.detector, config.preset, config.settings, config.trials


def compute_version_key(result: Result) -> str:
    """Return the version key. Only results with equal keys are combined as repeats, in a drop or across split seeds."""
    cache_key = result.identity
    execution = cache_key.code, cache_key.revision, cache_key.compute, cache_key.shared_process
    return compute_digest(
        get_request_key(result), result.address.params, execution, result.provenance.origin, result.stale
    )


def has_consistent_dependencies(results: Iterable[Result]) -> bool:
    """Return whether `results` used the same version of every featurizer, file, module and model that they share."""
    versions = {
        (key, split_version(key, version)[0]) for result in results for key, version in result.identity.used.items()
    }
    return len(versions) == len(dict(versions))


def is_same_version(result: Result, other: Result) -> bool:
    """Return whether both results were trained with the same code and inputs, on any compute setting."""
    is_same_code = (result.identity.code, result.identity.revision) == (other.identity.code, other.identity.revision)
    return is_same_code and has_consistent_dependencies([result, other])


def is_as_complete(row: Repeats, other_row: Repeats) -> bool:
    """Return whether `row` has every repeat of `other_row`, with its perturbations and no weaker process isolation."""
    return all(
        any(
            result.address.repeat == other.address.repeat
            and result.perturbed.keys() >= other.perturbed.keys()
            and result.identity.shared_process <= other.identity.shared_process
            for result in row
        )
        for other in other_row
    )


def group_repeats(results: Iterable[Result]) -> list[Repeats]:
    """Partition `results` into rows, ignoring staleness. Each result joins the first row that lacks its repeat."""
    rows: list[tuple[object, dict[int, Result]]] = []
    for result in results:
        key, repeat = (compute_version_key(replace(result, stale="")), result.provenance.author), result.address.repeat
        for row_key, repeats in rows:
            if row_key == key and repeat not in repeats and has_consistent_dependencies([*repeats.values(), result]):
                repeats[repeat] = result
                break
        else:
            rows.append((key, {repeat: result}))
    return [[repeats[repeat] for repeat in sorted(repeats)] for _, repeats in rows]


def select_active_results(results: Iterable[Result]) -> tuple[list[Repeats], list[Result]]:
    """Return the active rows of one ranking, and the unscored results that explain missing rows."""
    results_by_request = defaultdict(list)
    for result in sorted(results, key=_get_precedence, reverse=True):
        results_by_request[get_request_key(result)].append(result)
    rows, unscored_results = [], []
    for candidates in results_by_request.values():
        # A self-reported result cannot be retrained, so no other result supersedes it.
        request_rows = _select_rows(
            [result for result in candidates if result.status == "ok" and not _is_fresh_and_self_reported(result)]
        )
        request_rows += group_repeats(filter(_is_fresh_and_self_reported, candidates))
        rows += request_rows
        fresh_repeats = {result.address.repeat for row in request_rows for result in row if _is_fresh_and_local(result)}
        failures = [
            result for result in candidates if result.status == "failed" and result.address.repeat not in fresh_repeats
        ]
        unscored_results += failures[:1] if request_rows else candidates[:1]
    return rows, unscored_results


def _is_fresh_and_local(result: Result) -> bool:
    return not result.stale and result.provenance.origin == "local"


def _is_fresh_and_self_reported(result: Result) -> bool:
    return not result.stale and result.provenance.origin == "self-reported"


def _get_precedence(result: Result) -> tuple[object, ...]:
    provenance = result.provenance
    return not result.stale, provenance.origin != "published", provenance.written, result.identity.plan


def _select_rows(scored_results: list[Result]) -> list[Repeats]:
    """Return the first result's row, and the rows of the same code with other parameters, compute or isolation."""
    rows: dict[str, dict[int, Result]] = {}
    for result in scored_results:
        primary = scored_results[0]
        is_same_code = (
            primary.identity.code
            and result.identity.code == primary.identity.code
            and (result.address.params != primary.address.params or is_same_version(result, primary))
            and _is_fresh_and_local(result)
        )
        if is_same_code or compute_version_key(result) == compute_version_key(primary):
            repeats = rows.setdefault(compute_version_key(result), {})
            if has_consistent_dependencies([*repeats.values(), result]):
                repeats.setdefault(result.address.repeat, result)
    return [[repeats[repeat] for repeat in sorted(repeats)] for repeats in rows.values()]
