"""TF-IDF, lexical and propagation features."""

import networkx as nx
import numpy as np
import pytest
from helpers import get_subset, make_fold_runner, make_posts, open_dataset, write_csv
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from rumorbench import Ragged
from rumorbench_plugins.featurizers import propagation
from rumorbench_plugins.featurizers.lexical import LEXICAL_FEATURE_NAMES
from rumorbench_plugins.featurizers.tokenization import tokenize_text


def get_source_texts(part):
    return [item.source.text for item in part.items]


def test_tfidf_matches_scikit_learn():
    fold = make_fold_runner("majority", open_dataset("demo"))
    train, test = get_subset(fold, "train"), get_subset(fold, "test")
    reference = TfidfVectorizer(
        tokenizer=tokenize_text, token_pattern=None, ngram_range=(1, 2), min_df=2, sublinear_tf=True
    )
    expected = reference.fit(get_source_texts(train)).transform(get_source_texts(test))
    actual = test.features("tfidf")
    assert actual.shape == expected.shape
    np.testing.assert_allclose((actual @ actual.T).toarray(), (expected @ expected.T).toarray(), atol=1e-5)


@pytest.mark.parametrize("text", ["I love you?! @ann http://x.y", "我喜欢你？！@安 http://x.y"])
def test_lexical_features_count_english_and_chinese_patterns(text):
    fold = make_fold_runner("majority", open_dataset(write_csv([row | {"text": text} for row in make_posts(20)])))
    actual = dict(zip(LEXICAL_FEATURE_NAMES, get_subset(fold, "test").features("cues")[0], strict=True))
    expected_names = [
        "positive",
        "links",
        "first_person",
        "second_person",
        "mentions",
        "questions",
        "exclamations",
        "repeated_marks",
    ]
    assert [name for name in LEXICAL_FEATURE_NAMES if actual[name] == 1 and name != "sentiment"] == expected_names


@given(st.lists(st.lists(st.floats(0, 0.999), max_size=12), min_size=1, max_size=4))
def test_post_depths_match_networkx(draws):
    trees = [[-1, *(int(fraction * index) for index, fraction in enumerate(fractions, 1))] for fractions in draws]
    graphs = [nx.Graph(enumerate(parents)) for parents in trees]
    expected = [nx.shortest_path_length(graph, 0, post) for graph in graphs for post in range(len(graph) - 1)]
    assert propagation.compute_post_depths(Ragged.of(np.concatenate(trees), list(map(len, trees)))).tolist() == expected
