from random import Random

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score
from synthetic_rows import generate_story_rows, generate_unrelated_rows, get_true_story, open_rows

from rumorbench.similarity.near_duplicates import find_duplicate_groups
from rumorbench.similarity.story_clustering import (
    describe_stories,
    describe_story_origin,
    find_story_clusters,
    find_story_groups,
)
from rumorbench.similarity.story_inference import MIN_THRESHOLD
from rumorbench.similarity.tfidf import VECTOR_NORM, compute_tfidf_vectors


def list_characters(first_code_point, character_count):
    return [chr(first_code_point + offset) for offset in range(character_count)]


def list_syllables(consonants, vowels):
    return [consonant + vowel for consonant in consonants for vowel in vowels]


# The syllables and the word separator of each script.
SCRIPTS = {
    "latin": (list_syllables("bdfghklmnprstvz", "aeiou"), " "),
    "cyrillic": (list_syllables("бвгдзклмнпрст", "аеиоу"), " "),
    "arabic": (list_syllables(list_characters(0x62A, 16), "اوي"), " "),
    "devanagari": (list_syllables(list_characters(0x915, 20), "ािीुे"), " "),
    "thai": (list_syllables(list_characters(0xE01, 30), "าิีุู"), ""),
    "chinese": (list_characters(0x4E00, 2000), ""),
    "kana": (list_characters(0x3041, 80), ""),
    "hangul": (list_characters(0xAC00, 500), " "),
}


def infer_stories(rows, file_name="posts.csv"):
    """Return the story of each row, by row id."""
    row_dataset = open_rows(rows, file_name)
    return dict(zip(row_dataset.get_column("id"), find_story_groups(row_dataset), strict=True))


def compute_rand_index(story_by_id):
    return adjusted_rand_score(list(map(get_true_story, story_by_id)), list(story_by_id.values()))


@pytest.mark.parametrize("script", SCRIPTS)
def test_paraphrases_that_are_not_duplicates_cluster_in_any_script(script):
    rows = generate_story_rows([6] * 30, 0, *SCRIPTS[script])
    story_dataset = open_rows(rows)
    assert (
        compute_rand_index(dict(zip(story_dataset.get_column("id"), find_story_groups(story_dataset), strict=True)))
        > 0.95
    )
    assert len(set(find_duplicate_groups(story_dataset))) == len(rows)


def test_inferred_stories_match_exact_average_linkage():
    story_dataset = open_rows(generate_story_rows([1, 2, 3, 5, 8, 20] * 10))
    vectors = compute_tfidf_vectors(story_dataset.list_source_texts())
    distances = 1 - (vectors @ vectors.T).toarray() / VECTOR_NORM**2
    dendrogram = linkage(squareform(distances, checks=False), "average")
    expected_clusters = fcluster(dendrogram, 1 - MIN_THRESHOLD, "distance")
    assert adjusted_rand_score(expected_clusters, find_story_groups(story_dataset)) > 0.98


def test_small_stories_are_found_next_to_dominant_story():
    story_dataset = open_rows(generate_story_rows([100] + [5] * 20))
    cluster_by_id = dict(zip(story_dataset.get_column("id"), find_story_clusters(story_dataset), strict=True))
    assert compute_rand_index(cluster_by_id) > 0.95


def test_small_vocabulary_does_not_produce_large_cluster():
    rng, vocabulary = Random(0), " ".join(row["text"] for row in generate_unrelated_rows(7)).split()
    rows = [row | {"text": " ".join(rng.sample(vocabulary, 12))} for row in generate_unrelated_rows(200)]
    assert np.bincount(list(infer_stories(rows).values())).max() < 10


def test_one_shared_short_word_does_not_merge_short_texts():
    rows = generate_unrelated_rows(40)
    rows[0]["text"], rows[1]["text"] = "cat on a roof", "my cat, upset"
    story_by_id = infer_stories(rows)
    assert story_by_id["p0"] != story_by_id["p1"]


def test_inferred_stories_are_independent_of_labels_and_row_order():
    rows, rng = generate_story_rows([4] * 30), Random(0)
    relabeled_rows = [row | {"label": rng.choice("abc")} for row in reversed(rows)]
    assert infer_stories(rows) == infer_stories(relabeled_rows, "relabeled.csv")


@pytest.mark.parametrize("text", ["", "!", "🔥🔥", "https://example.org/a", "a b c"])
def test_stories_equal_duplicate_groups_without_ngrams(text):
    constant_dataset = open_rows(generate_unrelated_rows(12, text=text))
    assert find_story_groups(constant_dataset).tolist() == find_duplicate_groups(constant_dataset).tolist()


def test_near_duplicates_share_story_despite_different_story_ids():
    rows = generate_unrelated_rows(30, story=lambda index: f"s{index}")
    rows[1]["text"] = f"RT {rows[0]['text']}"
    story_by_id = infer_stories(rows)
    assert story_by_id["p0"] == story_by_id["p1"]
    assert len(set(story_by_id.values())) == 29


def test_story_ids_take_precedence_and_unannotated_items_cluster_by_text():
    rows = [row | {"story": get_true_story(row["id"])} for row in generate_story_rows([6] * 10)]
    rows[0]["story"], rows[6]["story"] = "s9", ""
    story_by_id = infer_stories(rows)
    assert story_by_id["s0-0"] == story_by_id["s9-0"] != story_by_id["s0-1"]
    assert story_by_id["s1-0"] == story_by_id["s1-1"]
    assert len(set(story_by_id.values())) == 10


def test_describe_stories_reports_sizes_and_example_texts():
    rows = generate_story_rows([9, 4, *[1] * 30])
    summary = describe_stories(open_rows(rows))
    assert (summary["source"], summary["count"], summary["single_items"]) == ("inferred from the text", 32, 30)
    assert summary["largest_sizes"][:3] == [9, 4, 1]
    assert [example["items"] for example in summary["examples"]] == [9, 4]
    assert set(summary["examples"][0]["texts"]) < {row["text"] for row in rows[:9]}


def test_every_story_is_within_one_cluster():
    story_dataset = open_rows(generate_story_rows([1, 2, 3, 5, 8, 40] * 4))
    story_ids, cluster_ids = find_story_groups(story_dataset), find_story_clusters(story_dataset)
    assert cluster_ids.tolist() == cluster_ids[story_ids].tolist()


def test_clusters_equal_stories_if_every_example_has_story_id():
    story_dataset = open_rows([row | {"story": row["id"][-1]} for row in generate_story_rows([6] * 10)])
    assert len(set(find_story_clusters(story_dataset))) == 6
    assert describe_story_origin(story_dataset) == "Stories are the dataset's ids."


@pytest.mark.parametrize("column", ["event_id", "EventID", "claim id", "tweet_cluster", "topic"])
def test_story_origin_names_unread_group_column(column):
    description = describe_story_origin(open_rows(generate_unrelated_rows(12, **{column: "a"})))
    assert description.startswith("Stories are inferred from the text.")
    assert f"may hold story ids: {column!r}." in description


@pytest.mark.parametrize("column", ["history", "prevent", "story_url", "checked_claim"])
def test_story_origin_omits_other_unread_column(column):
    assert "unread" not in describe_story_origin(open_rows(generate_unrelated_rows(12, **{column: "a"})))
