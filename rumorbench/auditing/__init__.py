"""Dataset audit: label leakage through metadata and formatting, class problems, and train-test overlap."""

from pathlib import Path

import msgspec

from rumorbench._utils import revisions
from rumorbench._utils.cache import CacheEntry
from rumorbench._utils.files import compute_digest
from rumorbench.auditing.schema import Audit
from rumorbench.data.dataset import Dataset

__all__ = ["Audit", "audit_dataset"]


def audit_dataset(dataset: Dataset) -> Audit:
    """Return the audit of `dataset`, from the cache if present."""

    def write_audit(directory: Path) -> None:
        from rumorbench.auditing.run import run_audit  # a cache hit does not import scikit-learn

        (directory / "audit.json").write_bytes(msgspec.json.encode(run_audit(dataset)))

    cache_key = compute_digest(
        dataset.name, dataset.cache_directory.name, dataset.fingerprint, dataset.info, revisions.ANALYSIS
    )
    entry_directory = CacheEntry("analysis", f"audit-report-{cache_key}").get_or_build(write_audit)
    return msgspec.json.decode((entry_directory / "audit.json").read_bytes(), type=Audit)
