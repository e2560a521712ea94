"""The audit of one split: its train-test overlap, and the leakage probes on its folds."""

import numpy as np
from msgspec.structs import replace

from rumorbench.auditing.overlap import find_seen_examples
from rumorbench.auditing.probe_features import extract_probe_features
from rumorbench.auditing.probes import ProbeEvaluator, build_probe_folds
from rumorbench.auditing.schema import Audit
from rumorbench.auditing.summary import summarize_audit
from rumorbench.data.dataset import Dataset
from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.similarity.story_clustering import find_story_groups
from rumorbench.splitting.folds import Fold


def audit_split(dataset_audit: Audit, dataset: Dataset, corpus: Dataset, protocol: str, folds: list[Fold]) -> Audit:
    """Return `dataset_audit`, the audit of `dataset`, with the overlap, the probes and the summary for `folds`.

    `folds` index `corpus`, which differs from `dataset` only under `transfer`.
    """
    evaluator = ProbeEvaluator(corpus.labels, build_probe_folds(folds))
    audit = replace(
        dataset_audit,
        majority=evaluator.majority_accuracy,
        chance=evaluator.chance_macro_f1,
        probed_on=f"the split {protocol}",
        probes=[evaluator.run_probe(name, features) for name, features in extract_probe_features(corpus).items()],
        split=protocol,
        test_count=len(evaluator.test_labels),
        story_overlap=float(find_seen_examples(find_story_groups(corpus), folds).mean()),
        duplicate_overlap=float(find_seen_examples(find_duplicate_groups(corpus), folds).mean()),
    )
    size_by_class = dict(zip(dataset.classes, np.bincount(dataset.labels).tolist(), strict=True))
    return replace(audit, verdict=summarize_audit(audit, size_by_class))
