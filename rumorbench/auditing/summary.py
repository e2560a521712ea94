"""The text summary of an audit. It is stored with results, so it must contain no corpus text, id or user name."""

from collections.abc import Iterator, Mapping

from rumorbench.auditing.schema import Audit, Probe
from rumorbench.data.dataset import Dataset

# The summary mentions near-duplicates only at or above these thresholds.
MIN_OVERLAP_FRACTION = 0.05  # of the test items
MIN_GROUP_SIZE = 5  # items of one class in one near-duplicate group
MIN_GROUP_FRACTION = 0.05  # of that class
PROTOCOLS_BY_STRICTNESS = ("story", "grouped", "event", "domain", "temporal", "official-strict", "paper", "random")


def recommend_protocol(dataset: Dataset, split_errors: Mapping[str, str]) -> str | None:
    """Return the dataset's strict protocol, or else the strictest one that is not in `split_errors`."""
    candidates = [dataset.info.strict, *PROTOCOLS_BY_STRICTNESS]
    if dataset.info.path and dataset.info.strict in ("story", "grouped"):
        candidates.insert(0, "event")  # a user's table may have an event column
    return next((protocol for protocol in candidates if protocol not in split_errors), None)


def summarize_audit(audit: Audit, size_by_class: Mapping[str, int]) -> str:
    """Return a few sentences on class problems, shortcuts, near-duplicates and the recommended protocol."""
    leakage_sentences = [*_describe_shortcuts(audit), *_describe_duplicates(audit, size_by_class)]
    if not leakage_sentences:
        leakage_sentences = ["No shortcut found." if audit.probes else "Too few examples to probe."]
    sentences = [*audit.class_faults, *leakage_sentences]
    if audit.split:
        sentences.append(
            f"Under {audit.split}, {audit.story_overlap:.1%} of the {audit.test_count:,} test examples have their "
            f"story in training (story overlap), and {audit.duplicate_overlap:.1%} have a near-duplicate there "
            "(duplicate overlap)."
        )
    elif audit.probes and "paper" in audit.refused:
        sentences.append(f"The standard split is not usable, so the probes ran on {audit.probed_on}.")
    sentences.append(f"Use the {audit.protocol} protocol." if audit.protocol else "No protocol can split the dataset.")
    return " ".join(sentences)


def _describe_shortcuts(audit: Audit) -> Iterator[str]:
    significant_probes = [probe for probe in audit.probes if probe.alarm]
    if not significant_probes:
        return
    scores = ", ".join(map(_format_probe_score, significant_probes))
    yield f"Shortcuts that leak the label, in macro-F1 (chance is {audit.chance:.2f}): {scores}."
    if visible_names := [probe.name for probe in significant_probes if probe.reachable]:
        yield f"Visible to detectors: {', '.join(visible_names)}."
    else:
        yield "None of these is visible to detectors."
    if any(probe.name == "date" for probe in significant_probes):
        yield "The text can still leak the date."


def _format_probe_score(probe: Probe) -> str:
    score = f"{probe.name} alone {probe.macro_f1:.2f}"
    return f"{score} (mostly {probe.mostly})" if probe.mostly else score


def _describe_duplicates(audit: Audit, size_by_class: Mapping[str, int]) -> Iterator[str]:
    duplicates = audit.near_duplicates
    if not audit.split and (overlap := duplicates.across_folds["paper"] or 0) >= MIN_OVERLAP_FRACTION:
        yield f"In the standard split, {overlap:.0%} of test examples have a near-duplicate in training."
    for group in duplicates.largest:
        for class_name, item_count in group.classes.items():
            class_size = size_by_class[class_name]
            if item_count >= max(MIN_GROUP_SIZE, MIN_GROUP_FRACTION * class_size):
                yield f"{item_count:,} of the {class_size:,} {class_name!r} examples are one group of near-duplicates."
                return
