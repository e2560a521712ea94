"""Rankings that are built in memory from given predictions, for the tests of ranks and verdicts."""

import numpy as np

from rumorbench.results.rankings import Ranking
from rumorbench.results.schema import (
    FLOAT_DTYPE,
    DatasetMetadata,
    ExperimentConfig,
    FoldMetadata,
    Provenance,
    RankingKey,
    Result,
    SplitMetadata,
    pack_array,
)


def flip_labels(labels, indices):
    """Return predictions of shape (1, examples) that are wrong exactly at `indices`."""
    return (labels ^ np.isin(np.arange(len(labels)), indices))[None]


def build_ranking(labels, probabilities, protocol="story", *, story_ids=None, fold_ids=None, indices=None) -> Ranking:
    """Return a two-class ranking. `probabilities` maps a detector to P(class 1), of shape (repeats, examples)."""
    example_range = np.arange(len(labels))
    fold_ids = np.zeros(len(labels), int) if fold_ids is None else fold_ids
    class_priors = (np.bincount(labels) / len(labels)).tolist()
    folds = [
        FoldMetadata(trained=100, validated=10, tested=size, kept_from_training=0, class_shares=class_priors)
        for size in np.bincount(fold_ids).tolist()
    ]
    split = SplitMetadata(
        fingerprint=protocol,
        positions=pack_array(example_range if indices is None else indices),
        folds=pack_array(fold_ids),
        labels=pack_array(labels),
        groups=pack_array(example_range if story_ids is None else story_ids),
        unit="stories",
        events=[f"e{index}" for index in range(len(folds))] if protocol in ("event", "domain") else [],
        strict=protocol != "paper",
        parts=folds,
    )
    results = [
        Result(
            address=ExperimentConfig(
                dataset="posts",
                data="v1",
                protocol=protocol,
                seed=0,
                split=protocol,
                detector=name,
                spec=name,
                repeat=index,
            ),
            provenance=Provenance(version="0"),
            status="ok",
            scores=pack_array(np.stack([1 - repeat, repeat], axis=1), FLOAT_DTYPE),
        )
        for name, repeats in probabilities.items()
        for index, repeat in enumerate(repeats)
    ]
    metadata = DatasetMetadata(
        name="posts",
        fingerprint="v1",
        items=len(labels),
        classes=["news", "rumor"],
        rumor_class="rumor",
        citation="",
        synthetic=False,
        partial=[],
        strict="story",
        audit="",
    )
    return Ranking(RankingKey.from_config(results[0].address), metadata, split, results)


def build_error_ranking(example_count, errors_by_detector, protocol="story", **options) -> Ranking:
    """Return a ranking on alternating labels, where each detector is wrong at its indices in `errors_by_detector`."""
    labels = np.arange(example_count) % 2
    predictions = {name: flip_labels(labels, indices) for name, indices in errors_by_detector.items()}
    return build_ranking(labels, predictions, protocol, **options)


def build_event_ranking(error_counts_by_detector, protocol="event") -> Ranking:
    """Return a ranking on events of 200 examples, in which each detector has the given error count on each event."""
    errors = {
        name: [200 * event + index for event, count in enumerate(counts) for index in range(count)]
        for name, counts in error_counts_by_detector.items()
    }
    [event_count] = set(map(len, error_counts_by_detector.values()))
    return build_error_ranking(200 * event_count, errors, protocol, fold_ids=np.arange(200 * event_count) // 200)
