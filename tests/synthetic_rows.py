"""Generators of synthetic table rows, for the tests of splitting, story clustering and the audit."""

from random import Random

from helpers import write_csv

from rumorbench.data.resolver import DatasetResolver

LATIN_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
CLASSES = ["news", "rumor"]


def generate_word(rng, syllables=LATIN_SYLLABLES):
    return "".join(rng.choices(syllables, k=3))


def generate_unrelated_rows(row_count, seed=0, **columns):
    """Return rows with independent random texts and labels. A column is a constant or a function of the row index."""
    rng = Random(seed)
    labels = rng.sample(CLASSES * row_count, 2 * row_count)
    rows = []
    for index in range(row_count):
        text = " ".join(generate_word(rng) for _ in range(rng.randint(8, 12)))
        row = {"id": f"p{index}", "text": text, "label": labels[index]}
        rows.append(row | {name: value(index) if callable(value) else value for name, value in columns.items()})
    return rows


def generate_story_rows(story_sizes, seed=0, syllables=LATIN_SYLLABLES, separator=" "):
    """Return rows of single-class stories. Each text has 5 of its story's 8 keywords, and 9 random words."""
    rng, rows = Random(seed), []
    for story_index, story_size in enumerate(story_sizes):
        keywords = [generate_word(rng, syllables) for _ in range(8)]
        for post_index in range(story_size):
            words = rng.sample(keywords, 5) + [generate_word(rng, syllables) for _ in range(9)]
            text = separator.join(rng.sample(words, len(words)))
            rows.append({"id": f"s{story_index}-{post_index}", "text": text, "label": CLASSES[story_index % 2]})
    return rows


def get_true_story(row_id):
    """Return the ground-truth story of a row from `generate_story_rows`."""
    return row_id.partition("-")[0]


def add_random_metadata(rows):
    """Return `rows` with a time and a user that are independent of the label."""
    rng = Random(1)
    return [row | {"time": rng.randrange(10**9, 2 * 10**9), "user": f"u{rng.randrange(50)}"} for row in rows]


def open_rows(rows, path="posts.csv"):
    """Write `rows` to `path` and open the table as a dataset, without the cost of loading the plugin registry."""
    return DatasetResolver({}).open_dataset(write_csv(rows, path))
