from pathlib import Path

from helpers import write_csv
from synthetic_rows import CLASSES, generate_unrelated_rows, open_rows

import rumorbench
from rumorbench.auditing import audit_dataset


def test_undersized_class_is_reported_and_other_classes_are_probed():
    rows = [
        row | {"text": row["text"][:20]} if row["label"] == "rumor" else row for row in generate_unrelated_rows(103)
    ]
    for row in rows[:3]:
        row["label"] = "satire"
    audit = audit_dataset(open_rows(rows))
    assert [probe.alarm for probe in audit.probes if probe.name == "length"] == [True]
    assert audit.protocol is None
    assert audit.verdict.startswith("A class needs 5 examples, and 'satire' has 3.")
    assert audit.verdict.endswith(
        "the probes ran on five random folds of the other classes. No protocol can split the dataset."
    )


def test_class_missing_from_official_training_set_is_reported_and_usable_protocol_is_recommended():
    rows = generate_unrelated_rows(80, split=lambda index: "train" if index < 60 else "test")
    for row in rows[70:]:
        row["label"] = "satire"
    Path("set.yaml").write_text(f"set: {{path: {write_csv(rows)}, strict: official-strict}}")
    audit = rumorbench.audit("set.yaml")
    assert audit.class_faults == ["The official training set has no example of the class 'satire'."]
    assert audit.probes
    assert {"paper", "official-strict"} < set(audit.refused)
    assert audit.verdict.endswith("the probes ran on five random folds. Use the story protocol.")


def test_dataset_too_small_to_probe_has_summary():
    audit = audit_dataset(open_rows(generate_unrelated_rows(8, label=lambda index: CLASSES[index % 2])))
    assert audit.verdict.endswith("Too few examples to probe. No protocol can split the dataset.")
