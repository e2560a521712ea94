"""`cite`: the BibTeX entries of the datasets and detectors in a results directory."""

from collections import defaultdict
from pathlib import Path

from rumorbench._utils.errors import format_truncated
from rumorbench._utils.logging import logger
from rumorbench.api._selection import NamesLike, ResultSelection, select_results
from rumorbench.plugin.registry import load_registry
from rumorbench.reports.paper.references import References
from rumorbench.splitting.protocol_names import get_train_dataset_name


def cite(folder: str | Path = "runs", *, detectors: NamesLike = (), datasets: NamesLike = ()) -> str:
    """Return the BibTeX entries of every dataset and detector that has a score in `folder`.

    Args:
        folder: The results directory.
        detectors: The detectors to include. Defaults to all.
        datasets: The datasets to include. Defaults to all.

    Example:
        ```python
        Path("references.bib").write_text(rumorbench.cite("runs"))
        ```
    """
    references = collect_references(select_results(folder, detectors, datasets, ()))
    if references.names_without_entry:
        logger.warning(
            f"No BibTeX entry for {format_truncated(references.names_without_entry, 20)}. "
            "Set `bibtex` in the spec or in datasets.yaml."
        )
    return references.bibtex


def collect_references(selection: ResultSelection) -> References:
    """Return the references of `selection`. Results with no stored entry, as in release 0.1, use the installed one."""
    registry = load_registry()
    # One name can have several entries, as for two data files with the same name.
    dataset_entries: dict[str, str] = defaultdict(str)
    detector_entries: dict[str, str] = defaultdict(str)
    for ranking in selection.rankings:
        metadata = ranking.dataset_metadata
        is_installed = metadata.name in registry.datasets and (metadata.installed or not metadata.view)
        installed_entry = registry.datasets[metadata.name].info.bibtex if is_installed else ""
        dataset_entries[metadata.name] += f"{metadata.bibtex or installed_entry}\n"
        if (train_dataset := get_train_dataset_name(ranking.key.protocol)) in registry.datasets:
            dataset_entries[train_dataset] += f"{registry.datasets[train_dataset].info.bibtex}\n"
        for row in filter(selection.contains_row, ranking.rows):
            spec = registry.detectors.get(row.result.address.spec) if row.result.identity.compute else None
            detector_entries[row.detector] += f"{row.result.bibtex or (spec.bibtex if spec else '')}\n"
    references = References(dataset_entries, detector_entries)
    for new_key, declared_key in references.renamed_keys.items():
        logger.warning(f"Different BibTeX entries have the key {declared_key}, so one is cited as {new_key}.")
    return references
