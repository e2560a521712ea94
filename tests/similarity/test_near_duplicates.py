from random import Random

import numpy as np
import pytest
from helpers import make_posts
from PIL import Image, ImageFilter
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score
from synthetic_rows import LATIN_SYLLABLES, open_rows

from rumorbench.similarity.near_duplicates import find_duplicate_groups, group_duplicate_texts


def test_text_groups_match_exact_all_pairs_jaccard():
    rng, texts = Random(0), []
    for _ in range(60):
        characters = rng.choices("甲乙丙丁戊己庚辛壬癸abcdefgh", k=40)
        for _ in range(rng.randint(1, 4)):
            texts.append("".join(character if rng.random() < 0.9 else "x" for character in characters))
    trigram_sets = [{text[start : start + 3] for start in range(len(text) - 2)} for text in texts]
    adjacency = [[len(left & right) / len(left | right) >= 0.5 for left in trigram_sets] for right in trigram_sets]
    group_count, expected_groups = connected_components(np.array(adjacency))
    assert 60 < group_count < len(texts)
    assert adjusted_rand_score(expected_groups, group_duplicate_texts(texts)) == 1


def test_text_groups_ignore_case_and_urls_and_keep_empty_texts_separate():
    group_ids = group_duplicate_texts(["", "", "Look http://t.co/abcdefghij", "look http://t.co/zyxwvutsrq", "a"])
    assert group_ids.tolist() == [0, 1, 2, 2, 4]


def generate_article(rng, alphabet, separator, length):
    """Return random text of `length` characters. Each alphabet has one vocabulary, with Zipf's word frequencies."""
    vocabulary_rng = Random(0)
    vocabulary = ["".join(vocabulary_rng.choices(alphabet, k=vocabulary_rng.randint(1, 4))) for _ in range(1000)]
    return separator.join(rng.choices(vocabulary, [1 / rank for rank in range(1, 1001)], k=length // 2))[:length]


ALPHABETS = {
    "latin": (LATIN_SYLLABLES, " "),
    "cyrillic": ([consonant + vowel for consonant in "бвгдзклмнпрст" for vowel in "аеиоу"], " "),
    "chinese": ([chr(0x4E00 + offset) for offset in range(500)], ""),
}


@pytest.mark.parametrize("script", ALPHABETS)
@pytest.mark.parametrize("length", [100, 590, 5_000, 50_000])
def test_only_edited_copy_is_near_duplicate_at_any_length(script, length):
    rng = Random(1)
    articles = [generate_article(rng, *ALPHABETS[script], length) for _ in range(3)]
    edited_copy = "RT @desk: " + "".join("x" if rng.random() < 0.015 else character for character in articles[0])
    assert group_duplicate_texts([*articles, edited_copy]).tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize("length", [280, 350, 590, 700])
def test_truncated_copy_is_near_duplicate_across_shingle_sizes(length):
    article = generate_article(Random(1), *ALPHABETS["latin"], 2_000)
    assert group_duplicate_texts([article[:length], article[: length * 3 // 2]]).tolist() == [0, 0]


def test_resized_image_is_near_duplicate():
    noise = np.random.default_rng(0).integers(0, 255, (2, 24, 24), np.uint8)
    original, unrelated = (
        Image.fromarray(pixels).resize((300, 300)).filter(ImageFilter.GaussianBlur(3)) for pixels in noise
    )
    original.save("p0.png")
    original.resize((170, 170)).save("p1.png", "JPEG", quality=60)
    unrelated.save("p2.png")
    image_dataset = open_rows([row | {"image": f"{row['id']}.png"} for row in make_posts(3, seed=1)])
    group_by_id = dict(zip(image_dataset.get_column("id"), find_duplicate_groups(image_dataset), strict=True))
    assert group_by_id["p0"] == group_by_id["p1"] != group_by_id["p2"]
