"""`audit`: label leakage and train-test overlap in a dataset."""

from collections.abc import Sequence
from pathlib import Path

from rumorbench.auditing import Audit, audit_dataset
from rumorbench.data.resolver import DatasetLike, DatasetResolver
from rumorbench.plugin.registry import load_registry


def audit(
    dataset: DatasetLike,
    protocol: str | None = None,
    *,
    seed: int = 0,
    encoding: str | None = None,
    plugins: Sequence[str | Path] = (),
) -> Audit:
    """Audit a dataset for label leakage through metadata and formatting, class problems, and near-duplicates.

    The probes also use the fields that are withheld from detectors.

    Args:
        dataset: A dataset name, a table file, a directory, a YAML file or a pandas DataFrame.
        protocol: A protocol, or "file:PATH" for an external split. The probes run on its folds, and the result has its
            `story_overlap` and `duplicate_overlap`. By default, the probes run on the standard split.
        seed: The split seed of `protocol`.
        encoding: The encoding of your text files, such as "gb18030". Defaults to UTF-8.
        plugins: Paths of unpackaged plugin files.

    Returns:
        An `Audit`, whose attributes are the keys of `rumorbench audit --json`.

    Example:
        ```python
        report = rumorbench.audit("demo")
        print(report.verdict, [probe.name for probe in report.probes if probe.alarm])
        ```
    """
    if protocol is None:
        return audit_dataset(DatasetResolver(load_registry(plugins).datasets, encoding).open_dataset(dataset))
    # A cached audit needs neither the runner nor scikit-learn.
    from rumorbench.api.splits import open_task
    from rumorbench.auditing.split_audit import audit_split

    task = open_task(dataset, protocol, seed, encoding, plugins)
    assert task.split
    report = audit_split(audit_dataset(task.dataset), task.dataset, task.corpus, task.protocol, task.split.folds)
    if task.external_split:
        report.unknown_id_count = len(task.external_split.unknown_ids)
        report.missing_id_count = len(task.external_split.missing_ids)
    return report
