"""Flags that tell a reader why a row may not be comparable with the other rows of its ranking."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum

from rumorbench.results.schema import Result


class RowFlag(StrEnum):
    """A flag on a row. Its value is the text that leaderboards show."""

    STALE = "stale"
    LOCAL = "local"
    PUBLISHED = "published"
    SELF_REPORTED = "self-reported"
    SHARED_PROCESS = "shared process"
    OTHER_TRAINING_SPLIT = "other training split"
    OTHER_COMPUTE = "other compute"
    OTHER_HARDWARE = "other hardware"

    @property
    def is_intrinsic(self) -> bool:
        """Whether the flag applies to the same model in every ranking."""
        return self in (RowFlag.STALE, RowFlag.PUBLISHED, RowFlag.SELF_REPORTED, RowFlag.SHARED_PROCESS)


def compute_flags(result: Result, ranking_results: Sequence[Result]) -> list[RowFlag]:
    """Return the flags of `result` among `ranking_results`, which has one result for each row."""
    trained_results = [other for other in ranking_results if other.identity.compute]
    origins = {other.provenance.origin for other in trained_results}
    reference_origin = "local" if "local" in origins else "published"
    reference_results = [other for other in trained_results if other.provenance.origin == reference_origin]

    def differs_from_mode(get_value: Callable[[Result], object]) -> bool:
        if result.identity.compute is None or not reference_results:
            return False
        return get_value(result) != Counter(map(get_value, reference_results)).most_common(1)[0][0]

    origin = result.provenance.origin
    conditions = {
        RowFlag.STALE: bool(result.stale),
        RowFlag(origin): origin != "local" or "published" in origins,
        RowFlag.SHARED_PROCESS: result.identity.shared_process,
        RowFlag.OTHER_TRAINING_SPLIT: result.provenance.other_training,
        RowFlag.OTHER_COMPUTE: differs_from_mode(lambda other: other.identity.compute),
        RowFlag.OTHER_HARDWARE: differs_from_mode(lambda other: other.provenance.hardware),
    }
    return [flag for flag, is_set in conditions.items() if is_set]
