"""The `story` protocol on generated stories whose ids are hidden."""

from random import Random

import numpy as np
import pytest
from synthetic_rows import CLASSES, generate_unrelated_rows, generate_word, get_true_story, open_rows

from rumorbench.splitting.splits import make_split
from rumorbench.splitting.splitter import SplitError


def generate_loose_stories(story_count, story_size, vocabulary_size, keyword_count, filler_count):
    """Return rows with `keyword_count` words of their story's vocabulary, and `filler_count` random words."""
    rng, rows = Random(0), []
    for story_index in range(story_count):
        vocabulary = [generate_word(rng) for _ in range(vocabulary_size)]
        for post_index in range(story_size):
            words = rng.sample(vocabulary, keyword_count) + [generate_word(rng) for _ in range(filler_count)]
            rows.append(
                {"id": f"s{story_index}-{post_index}", "text": " ".join(words), "label": CLASSES[story_index % 2]}
            )
    return rows


def compute_leaked_fraction(dataset):
    """Return the fraction of test examples whose true story is in the training subset of their fold."""
    true_stories = np.array(list(map(get_true_story, dataset.get_column("id"))))
    folds = make_split(dataset, "story", 1).folds
    return np.concatenate([np.isin(true_stories[fold.test], true_stories[fold.train]) for fold in folds]).mean()


def list_fold_ids(dataset):
    ids = dataset.get_column("id")
    return [[set(ids[subset]) for subset in fold] for fold in make_split(dataset, "story", 1).folds]


def test_story_does_not_leak_if_most_of_its_pairs_share_no_word():
    assert compute_leaked_fraction(open_rows(generate_loose_stories(12, 25, 150, 8, 2))) < 0.2


def test_event_column_does_not_change_story_split():
    rows = generate_loose_stories(20, 12, 25, 5, 5)
    event_dataset = open_rows([row | {"event": f"week-{index % 4}"} for index, row in enumerate(rows)], "events.csv")
    assert list_fold_ids(event_dataset) == list_fold_ids(open_rows(rows))
    assert compute_leaked_fraction(event_dataset) < 0.2


@pytest.mark.parametrize(
    ("story_count", "story_size", "filler_count"), [(2, 60, 0), (3, 40, 0), (3, 150, 0), (4, 40, 4)]
)
def test_fewer_stories_than_folds_are_refused(story_count, story_size, filler_count):
    story_dataset = open_rows(generate_loose_stories(story_count, story_size, 25, 8, filler_count))
    with pytest.raises(SplitError, match=f"has {story_count} stories, too few"):
        make_split(story_dataset, "story", 1)


@pytest.mark.parametrize(("row_count", "word_count"), [(12, 2_000), (40, 12), (200, 12)])
def test_unrelated_texts_with_one_small_vocabulary_are_split(row_count, word_count):
    rng = Random(0)
    vocabulary = [generate_word(rng) for _ in range(max(70, word_count // 2))]
    rows = generate_unrelated_rows(
        row_count,
        text=lambda _: " ".join(rng.choices(vocabulary, k=word_count)),
        label=lambda index: CLASSES[index % 2],
    )
    assert max(len(fold.test) for fold in make_split(open_rows(rows), "story", 1).folds) <= row_count / 3
