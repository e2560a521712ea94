"""The plugin's hooks. Each spec names its code as "module:name", so the code is imported only when it is used."""

from rumorbench import DatasetInfo, DatasetSpec, DetectorSpec, FeaturizerSpec, hookimpl
from rumorbench_example.params import ShoutingParams


@hookimpl
def rumorbench_datasets() -> list[DatasetSpec]:
    """Register the dataset `headlines`."""
    info = DatasetInfo(summary="Generated headlines.", language="en", rumor_class="rumor", synthetic=True)
    return [DatasetSpec("headlines", "rumorbench_example.headlines:load_threads", info)]


@hookimpl
def rumorbench_featurizers() -> list[FeaturizerSpec]:
    """Register the featurizer `emphasis`."""
    summary = "Frozen. The fraction of uppercase characters, and the count of exclamation marks."
    return [FeaturizerSpec("emphasis", "rumorbench_example.emphasis:EmphasisFeaturizer", summary)]


@hookimpl
def rumorbench_detectors() -> list[DetectorSpec]:
    """Register the detector `shouting`."""
    summary = "Logistic regression on uppercase characters and exclamation marks."
    import_path = "rumorbench_example.shouting:ShoutingDetector"
    return [DetectorSpec("shouting", import_path, summary, params=ShoutingParams(), deterministic=True)]
