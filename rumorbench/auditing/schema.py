"""The result types of an audit. Their field names are the keys of `rumorbench audit --json`."""

import msgspec


class Probe(msgspec.Struct):
    """How well one feature group alone predicts the label.

    Attributes:
        name: The feature group.
        accuracy: The accuracy over the test items of all folds.
        macro_f1: The macro-F1 over the same items.
        alarm: Whether the probe is significantly better than chance, which indicates label leakage.
        reachable: Whether the leakage remains in the fields that detectors receive.
        varies: Whether the features differ between items. If not, the probe predicts the majority class.
        mostly: If `alarm` is true and the group has several features, the most predictive one, such as "links".
    """

    name: str
    accuracy: float
    macro_f1: float
    alarm: bool
    reachable: bool
    varies: bool
    mostly: str | None


class DuplicateGroup(msgspec.Struct):
    """A group of items whose texts or images are near-duplicates.

    Attributes:
        items: The item count.
        classes: The item count of each class.
        text: An excerpt of the most frequent text.
    """

    items: int
    classes: dict[str, int]
    text: str


class NearDuplicates(msgspec.Struct):
    """The near-duplicate statistics of a dataset.

    Attributes:
        share: The fraction of items that have a near-duplicate.
        by_class: The same fraction for each class.
        conflicting_items: The number of items in near-duplicate groups that have more than one class.
        across_folds: For each protocol, the fraction of test items with a near-duplicate in training or validation.
            None if the protocol cannot split the dataset.
        largest: The largest groups.
    """

    share: float
    by_class: dict[str, float]
    conflicting_items: int
    across_folds: dict[str, float | None]
    largest: list[DuplicateGroup]


class Period(msgspec.Struct):
    """One date quintile of the items: its first and last date, and the fraction of each class."""

    start: str
    end: str
    classes: dict[str, float]


class Audit(msgspec.Struct):
    """The leakage audit of a dataset.

    Attributes:
        dataset: The dataset's name.
        synthetic: Whether the dataset is generated.
        partial: How this copy differs from the published dataset.
        majority: The accuracy of always predicting the majority class.
        chance: The highest expected macro-F1 of a random classifier.
        probed_on: A description of the folds that the probes used.
        probes: One result for each feature group.
        class_faults: Sentences on classes that are too small, missing from an official subset, or dominated by one
            author.
        near_duplicates: The near-duplicate statistics.
        stories_across_folds: For each protocol, the fraction of test items whose story is in training or validation.
        refused: The error message of each protocol that cannot split the dataset.
        over_time: The class distribution in each date quintile.
        protocol: The recommended protocol for ranking, or None if no protocol can split the dataset.
        verdict: A summary. It is stored with results, so it contains no text, id or user name from the corpus.
        split: The protocol that was passed as `-p`. Without it, this and the following attributes are None.
        test_count: The number of test examples of that split.
        story_overlap: The fraction of them whose story is in their fold's training or validation set.
        duplicate_overlap: The fraction of them with a near-duplicate there.
        unknown_id_count: Under `file:PATH`, the number of ids in the file that are not in the dataset.
        missing_id_count: Under `file:PATH`, the number of examples that the file does not list.
    """

    dataset: str
    synthetic: bool
    partial: list[str]
    majority: float
    chance: float
    probed_on: str
    probes: list[Probe]
    class_faults: list[str]
    near_duplicates: NearDuplicates
    stories_across_folds: dict[str, float | None]
    refused: dict[str, str]
    over_time: list[Period]
    protocol: str | None
    verdict: str
    split: str | None = None
    test_count: int | None = None
    story_overlap: float | None = None
    duplicate_overlap: float | None = None
    unknown_id_count: int | None = None
    missing_id_count: int | None = None
