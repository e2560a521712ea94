"""Builds rankings from given predictions, without a run or a results directory."""

import numpy as np

from rumorbench.plugin.compute import Compute
from rumorbench.results import schema
from rumorbench.results.rankings import Ranking
from rumorbench.results.schema import FLOAT_DTYPE, pack_array

EXAMPLE_COUNT = 200
LABELS = np.arange(EXAMPLE_COUNT) % 2


def make_predictions(error_count):
    """Return predictions that are wrong on the first `error_count` examples."""
    return LABELS ^ (np.arange(EXAMPLE_COUNT) < error_count)


def make_ranking(dataset, predictions_by_detector, *, protocol="story", self_reported=(), seconds=None) -> Ranking:
    """Return a ranking of one story per example. An integer in `predictions_by_detector` is an error count."""
    results = []
    for detector, predictions in predictions_by_detector.items():
        predicted_labels = make_predictions(predictions) if isinstance(predictions, int) else predictions
        config = schema.ExperimentConfig(
            dataset=dataset, data=dataset, protocol=protocol, seed=0, split="split", detector=detector, spec=detector
        )
        results.append(
            schema.Result(
                address=config,
                identity=schema.ResultCacheKey(code=detector, compute=Compute("cpu", "float32", 1)),
                provenance=schema.Provenance(
                    version="1", origin="self-reported" if detector in self_reported else "local"
                ),
                status="ok",
                deterministic=True,
                usage=schema.Usage(seconds=(seconds or {}).get(detector, 1.0)),
                scores=pack_array(np.eye(2)[predicted_labels], FLOAT_DTYPE),
            )
        )
    indices = pack_array(np.arange(EXAMPLE_COUNT))
    fold = schema.FoldMetadata(
        trained=1000, validated=100, tested=EXAMPLE_COUNT, kept_from_training=0, class_shares=[0.5, 0.5]
    )
    split = schema.SplitMetadata(
        fingerprint="split",
        positions=indices,
        folds=pack_array(np.zeros(EXAMPLE_COUNT)),
        labels=pack_array(LABELS),
        groups=indices,
        events=[],
        strict=protocol != "paper",
        parts=[fold],
    )
    metadata = schema.DatasetMetadata(
        name=dataset,
        fingerprint=dataset,
        items=1100 + EXAMPLE_COUNT,
        classes=["news", "rumor"],
        rumor_class="rumor",
        citation="",
        synthetic=False,
        partial=[],
        strict="story",
        audit="",
    )
    return Ranking(schema.RankingKey.from_config(results[0].address), metadata, split, results)
