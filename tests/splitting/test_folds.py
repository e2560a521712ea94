"""The folds of a third-party protocol are completed and validated like those of a built-in one."""

import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT
from synthetic_rows import generate_story_rows, get_true_story, open_rows

from rumorbench import Cut, ProtocolSpec, RumorbenchError
from rumorbench.plugin.registry import load_registry
from rumorbench.splitting.splits import make_split

FIRST_40 = np.arange(40)


@pytest.fixture(scope="module")
def story_dataset(tmp_path_factory):
    """160 items in 40 stories."""
    return open_rows(generate_story_rows([4] * 40), tmp_path_factory.mktemp("stories") / "posts.csv")


def apply_protocol(story_dataset, protocol_function, strict=False, nested=False):
    specs = {"custom": ProtocolSpec("custom", protocol_function, strict=strict)}
    return make_split(story_dataset, "custom", 0, nested, specs)


def test_documented_protocol_example_splits_in_half(story_dataset):
    [source_code] = re.findall(r"```python.*?\n(.*?)```", (ROOT / "docs/protocols.md").read_text("utf-8"), re.DOTALL)
    Path("halves.py").write_text(source_code)
    folds = make_split(story_dataset, "halves", 0, protocol_specs=load_registry(["halves.py"]).protocols).folds
    assert [len(fold.test) for fold in folds] == [80, 80]


def test_cut_requires_only_test_subset(story_dataset):
    [fold] = apply_protocol(story_dataset, lambda splitter: [Cut(splitter.items < 32)]).folds
    assert sorted(fold.test) == list(range(32))
    assert (len(fold.train), len(fold.valid)) == (112, 16)
    assert sorted(np.concatenate(fold)) == list(range(len(story_dataset)))


@pytest.mark.parametrize("nested", [False, True])
def test_strict_protocol_is_story_disjoint(story_dataset, nested):
    cut = Cut(np.arange(12), valid=np.arange(12, 24))
    split = apply_protocol(story_dataset, lambda splitter: [cut], strict=True, nested=nested)
    story_ids = np.array(list(map(get_true_story, story_dataset.get_column("id"))))
    assert not any(set(story_ids[left]) & set(story_ids[right]) for left, right in combinations(split.folds[0], 2))
    assert split.excluded_counts["whose story is in the test set"] > 0


def test_unused_items_are_counted_with_given_or_default_reason(story_dataset):
    def split_with_exclusions(splitter):
        splitter.leave_out(splitter.items >= 150, "at the end")
        yield Cut(FIRST_40, train=np.arange(40, 145))

    split = apply_protocol(story_dataset, split_with_exclusions)
    assert split.excluded_counts == {"at the end": 10, "in no fold of the protocol": 5}


@pytest.mark.parametrize(
    ("protocol_function", "expected_message"),
    [
        (lambda splitter: [Cut(FIRST_40, train=splitter.items)], "fold 0 contains an example twice"),
        (
            lambda splitter: [Cut(FIRST_40, valid=FIRST_40[:5], name="north")],
            "the fold for 'north' contains an example twice",
        ),
        (lambda splitter: [Cut([*FIRST_40, 0])], "contains an example twice"),
        (lambda splitter: [Cut(FIRST_40), Cut(FIRST_40 + 39)], "index 39 is in the test set of more than one fold"),
        (lambda splitter: [Cut(FIRST_40 - 1)], "the index -1, outside 0 to 159"),
        (lambda splitter: [Cut(FIRST_40 + 121)], "the index 160, outside 0 to 159"),
        (lambda splitter: [Cut(FIRST_40 < 9)], r"neither indices nor a mask over the 160 examples: .*shape \(40,\)"),
        (lambda splitter: [Cut(FIRST_40 / 2)], "neither indices nor a mask.*dtype float64"),
        (lambda splitter: [Cut([])], "fold 0 has no test examples"),
        (lambda splitter: [Cut(splitter.items)], "fold 0 has no training example of the class 'news'"),
        (lambda splitter: [Cut(FIRST_40, valid=[])], "fold 0 has no validation examples"),
        (lambda splitter: [Cut(splitter.items[splitter.labels == 0][:9])], "every test example has the class 'news'"),
        (lambda splitter: [Cut(FIRST_40, carve=lambda items, purpose: FIRST_40)], "`carve` .* returned the index 0"),
        (lambda splitter: [Cut(FIRST_40, apart=FIRST_40)], "needs one group id for each of the 160 examples"),
        (lambda splitter: [Cut(splitter.events == 0)], "the examples have no event"),
        (lambda splitter: [], "the protocol yielded no fold"),
        (lambda splitter: iter(lambda: Cut(FIRST_40), None), "more than 1,000 folds"),
        (lambda splitter: [(FIRST_40, FIRST_40 + 40)], "must yield a rumorbench.Cut for each fold, not a tuple"),
        (lambda splitter: splitter.labels.fill(0), "'custom' failed on posts: ValueError: .*read-only"),
    ],
)
def test_invalid_protocol_raises_descriptive_error(story_dataset, protocol_function, expected_message):
    with pytest.raises(RumorbenchError, match=expected_message):
        apply_protocol(story_dataset, protocol_function)
