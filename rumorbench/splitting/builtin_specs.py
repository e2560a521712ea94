"""Plugin hook that registers the built-in protocols. Their implementations are imported on first use."""

from rumorbench.plugin.hooks import hookimpl
from rumorbench.plugin.protocol_spec import ProtocolSpec


def _build_spec(name: str, summary: str, *, strict: bool = True) -> ProtocolSpec:
    function_name = f"split_{name.replace('-', '_')}"
    return ProtocolSpec(name, f"rumorbench.splitting.builtin_protocols:{function_name}", summary, strict)


@hookimpl
def rumorbench_protocols() -> list[ProtocolSpec]:
    """Return the specs of the built-in protocols."""
    return [
        _build_spec(
            "paper",
            "The dataset's standard split, as in its papers: random folds, a holdout, or the official split.",
            strict=False,
        ),
        _build_spec(
            "random", "Stratified 5-fold cross-validation. Near-duplicates can leak into the test set.", strict=False
        ),
        _build_spec("grouped", "Stratified 5-fold cross-validation, grouped by near-duplicate texts and images."),
        _build_spec("story", "Stratified 5-fold cross-validation, grouped by story (story-disjoint)."),
        _build_spec("official-strict", "The official test set, with its stories and events removed from training."),
        _build_spec("temporal", "Chronological split: test on the latest 20%, and validate on the preceding posts."),
        _build_spec(
            "temporal-per-class", "Chronological split within each class. The date shortcut remains.", strict=False
        ),
        _build_spec("event", "Leave-one-event-out cross-validation, with other events for validation."),
        _build_spec("domain", "Leave-one-domain-out cross-validation, with other domains for validation."),
        _build_spec("transfer", "Train on another dataset (transfer:NAME), without the examples and stories in both."),
    ]
