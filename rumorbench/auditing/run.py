"""Orchestration of the audit: splits, probes, overlap statistics and the summary."""

import numpy as np
from msgspec.structs import replace

from rumorbench.auditing.class_balance import compute_class_drift, find_class_problems
from rumorbench.auditing.overlap import compute_overlap_by_protocol, summarize_near_duplicates
from rumorbench.auditing.probe_features import extract_probe_features
from rumorbench.auditing.probes import ProbeEvaluator, ProbeFold, build_probe_folds
from rumorbench.auditing.schema import Audit
from rumorbench.auditing.summary import recommend_protocol, summarize_audit
from rumorbench.data.dataset import Dataset
from rumorbench.similarity.story_clustering import find_story_groups
from rumorbench.splitting.builtin_specs import rumorbench_protocols
from rumorbench.splitting.folds import Fold
from rumorbench.splitting.splits import MAX_CLASSES, MIN_CLASS_SIZE, make_split
from rumorbench.splitting.splitter import DEFAULT_FOLD_COUNT, SplitError
from rumorbench.splitting.stratification import assign_stratified_groups


def run_audit(dataset: Dataset) -> Audit:
    """Compute the audit of `dataset`."""
    folds_by_protocol, split_errors = _split_by_all_protocols(dataset)
    probe_folds, fold_description = _choose_probe_folds(dataset, folds_by_protocol["paper"])
    class_sizes = np.bincount(dataset.labels)
    if probe_folds:
        evaluator = ProbeEvaluator(dataset.labels, probe_folds)
        probes = [evaluator.run_probe(name, features) for name, features in extract_probe_features(dataset).items()]
        majority_accuracy, chance_macro_f1 = evaluator.majority_accuracy, evaluator.chance_macro_f1
    else:
        probes = []
        majority_accuracy, chance_macro_f1 = float(class_sizes.max() / len(dataset)), 1 / len(class_sizes)
    audit = Audit(
        dataset=dataset.name,
        synthetic=dataset.info.synthetic,
        partial=dataset.list_count_mismatches(),
        majority=majority_accuracy,
        chance=chance_macro_f1,
        probed_on=fold_description,
        probes=probes,
        class_faults=find_class_problems(dataset),
        near_duplicates=summarize_near_duplicates(dataset, folds_by_protocol),
        stories_across_folds=compute_overlap_by_protocol(find_story_groups(dataset), folds_by_protocol),
        refused=split_errors,
        over_time=compute_class_drift(dataset),
        protocol=recommend_protocol(dataset, split_errors),
        verdict="",
    )
    size_by_class = dict(zip(dataset.classes, class_sizes.tolist(), strict=True))
    return replace(audit, verdict=summarize_audit(audit, size_by_class))


def _split_by_all_protocols(dataset: Dataset) -> tuple[dict[str, list[Fold]], dict[str, str]]:
    """Return the folds of each built-in protocol, and the error message of each that cannot split `dataset`."""
    folds_by_protocol: dict[str, list[Fold]] = {}
    split_errors = {}
    for protocol in (spec.name for spec in rumorbench_protocols() if spec.name != "transfer"):
        try:
            folds_by_protocol[protocol] = make_split(dataset, protocol, seed=0).folds
        except SplitError as error:
            folds_by_protocol[protocol] = []
            split_errors[protocol] = str(error.__cause__)
    return folds_by_protocol, split_errors


def _choose_probe_folds(dataset: Dataset, standard_folds: list[Fold]) -> tuple[list[ProbeFold], str]:
    """Return the folds for the probes and their description. Without `standard_folds`, use random folds."""
    if standard_folds:
        return build_probe_folds(standard_folds), "the standard split"
    has_min_size = np.bincount(dataset.labels) >= MIN_CLASS_SIZE
    if not 2 <= has_min_size.sum() <= MAX_CLASSES:
        return [], "no folds"
    indices = np.flatnonzero(has_min_size[dataset.labels])
    labels = np.unique(dataset.labels[indices], return_inverse=True)[1]
    bins = assign_stratified_groups(labels, indices, [1 / DEFAULT_FOLD_COUNT] * DEFAULT_FOLD_COUNT, "audit")
    folds = [
        ProbeFold(indices[bins != fold_index], indices[bins == fold_index]) for fold_index in range(DEFAULT_FOLD_COUNT)
    ]
    return folds, "five random folds" if has_min_size.all() else "five random folds of the other classes"
