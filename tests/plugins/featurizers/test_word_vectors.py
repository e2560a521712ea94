"""Skip-gram, paragraph vectors and LDA. benchmarks/test_gensim.py compares them with gensim on real corpora."""

from collections import Counter
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import get_subset, make_fold_runner, open_dataset, write_csv
from scipy import sparse
from sklearn.preprocessing import normalize
from torch.nn.functional import logsigmoid

from rumorbench_plugins.featurizers import doc2vec_inference
from rumorbench_plugins.featurizers.doc2vec import Doc2vecFeaturizer
from rumorbench_plugins.featurizers.doc2vec_inference import infer_vectors
from rumorbench_plugins.featurizers.doc2vec_migration import migrate_doc2vec_state
from rumorbench_plugins.featurizers.lda import fit_lda
from rumorbench_plugins.featurizers.negative_sampling import NegativeSamplingModel, train_dbow, train_skip_gram
from rumorbench_plugins.featurizers.vocabulary import WordVocabulary, count_words

TRAINERS = [train_skip_gram, train_dbow]


def generate_topic_texts(text_count=600):
    """Return texts in which text i has topic i % 10. The topics have disjoint vocabularies of 30 words."""
    random = Random(0)
    return [
        " ".join(f"t{index % 10}w{word}" for word in random.choices(range(30), k=random.randint(8, 20)))
        for index in range(text_count)
    ]


def train_vectors(trainer, texts, epochs=10, seed=0):
    vocabulary = WordVocabulary.from_counts(count_words(texts), 1)
    return vocabulary, trainer(vocabulary.encode_texts(texts), vocabulary, 16, epochs, seed)


def find_nearest_neighbors(vectors):
    unit_vectors = normalize(vectors - vectors.mean(axis=0))
    return np.argsort(-unit_vectors @ unit_vectors.T)[:, 1]


def test_subsampling_and_negative_sampling_match_word2vec_formulas():
    vocabulary = WordVocabulary.from_counts(Counter(rare=2, singleton=1, frequent=9598, medium=400), 2)
    integers = np.random.default_rng(0).integers(2**32, size=200_000, dtype=np.uint32)
    assert list(vocabulary.indexes) == ["frequent", "medium", "rare"]
    keep_rates = [vocabulary.subsample_words(np.full(len(integers), word), integers).mean() for word in range(3)]
    assert keep_rates == pytest.approx([0.0333, 0.1831, 1], abs=0.003)
    frequencies = np.bincount(vocabulary.sample_negatives(integers)) / len(integers)
    assert frequencies == pytest.approx([0.9141, 0.0843, 0.0016], abs=0.002)


def test_one_step_is_the_gradient_of_the_pairwise_loss():
    random = np.random.default_rng(0)
    model = NegativeSamplingModel(WordVocabulary.from_counts(Counter("abcdef"), 1), 5, 4, 0)
    tables = model.inputs.vectors, model.outputs.vectors
    for table in tables:
        table.copy_(torch.tensor(random.normal(size=table.shape)))
    input_vectors, output_vectors = (table.clone().requires_grad_() for table in tables)
    inputs, words, negatives = (torch.tensor(random.integers(5, size=(2, width))) for width in (3, 3, 2))
    pair_weights = torch.tensor(random.random((2, 3, 3), np.float32)) / 50
    likelihood = 0
    for block, row, column in np.ndindex(2, 3, 3):
        logits = output_vectors @ input_vectors[inputs[block, row]]
        pair_likelihood = logsigmoid(logits[words[block, column]]) + 5 * logsigmoid(-logits[negatives[block]]).mean()
        likelihood += pair_weights[block, row, column] * pair_likelihood
    likelihood.backward()
    model.train_batch(inputs, words, negatives, pair_weights)
    for table, initial in zip(tables, (input_vectors, output_vectors), strict=True):
        torch.testing.assert_close(table, initial + initial.grad)


def test_injected_synonyms_are_nearest_neighbors():
    random, texts = Random(0), []
    successors = [random.sample(range(100), 3) for _ in range(100)]
    for _ in range(2000):
        words = [random.randrange(100)]
        while len(words) < 12:
            words.append(random.choice(successors[words[-1]]))
        texts.append(" ".join(f"{random.choice('ab')}{word}" for word in words))
    vocabulary, vectors = train_vectors(train_skip_gram, texts)
    words = list(vocabulary.indexes)
    neighbors = [words[index] for index in find_nearest_neighbors(vectors)]
    assert np.mean([word[1:] == neighbor[1:] for word, neighbor in zip(words, neighbors, strict=True)]) > 0.9


def test_skip_gram_windows_do_not_cross_text_boundaries():
    texts = [f"word{index}" for index in range(2000)]
    (_, initial), (_, trained) = (train_vectors(train_skip_gram, texts, epochs) for epochs in (0, 3))
    np.testing.assert_array_equal(trained, initial)


def test_paragraph_vectors_of_new_texts_cluster_by_topic():
    texts = np.array(generate_topic_texts(700), object)
    vectors = infer_vectors(texts[600:], *train_vectors(train_dbow, texts[:600]))
    assert np.mean(find_nearest_neighbors(vectors) % 10 == np.arange(100) % 10) > 0.95


@pytest.mark.parametrize("trainer", TRAINERS)
def test_training_depends_on_the_seed_and_not_on_the_thread_count(trainer):
    texts, initial_thread_count, outputs = generate_topic_texts(), torch.get_num_threads(), []
    try:
        for seed, thread_count in ((0, 1), (0, 3), (1, 1)):
            torch.set_num_threads(thread_count)
            outputs.append(train_vectors(trainer, texts, 2, seed)[1].tobytes())
            assert torch.get_num_threads() == thread_count
    finally:
        torch.set_num_threads(initial_thread_count)
    assert outputs[0] == outputs[1] != outputs[2]


@pytest.mark.parametrize("trainer", TRAINERS)
def test_training_does_not_diverge_on_repetitive_texts(trainer):
    distinct_words = [f"word{index}" for index in range(3000)]
    _, vectors = train_vectors(trainer, [*generate_topic_texts(), *distinct_words, "ha " * 30_000, "a b " * 9000])
    assert np.linalg.norm(vectors, axis=1).max() < 15


def test_inference_does_not_depend_on_the_order_or_the_batch(monkeypatch):
    texts = np.array([*generate_topic_texts(), "", "unknown"], object)
    model = train_vectors(train_dbow, texts[:-2], 3)
    expected = infer_vectors(texts, *model)
    assert expected[:-2].any(axis=1).all()
    np.testing.assert_array_equal(infer_vectors(texts[::-1], *model), expected[::-1])
    for batch_size in (1, 7):
        monkeypatch.setattr(doc2vec_inference, "TEXTS_PER_BATCH", batch_size)
        np.testing.assert_array_equal(infer_vectors(texts[-30:], *model), expected[-30:])


def test_migrated_model_matches_gensim_inference():
    """The expected vectors are gensim 4.4's for these weights. The last text exceeds its limit of 10,000 words."""
    thresholds = np.array([2055371161, 2469240938, 3221225471, 4294967295], np.uint32)
    model = SimpleNamespace(
        wv=SimpleNamespace(key_to_index={"a": 0, "b": 1, "c": 2, "d": 3}, expandos={"sample_int": thresholds}),
        cum_table=np.array([779745040, 1408162970, 1871802144, 2147483647], np.uint32),
        syn1neg=np.array([[0.5, -1, 2], [-1.5, 0.25, 1], [1, 1, -0.5], [4, -3, 0]], np.float32),
    )
    featurizer = Doc2vecFeaturizer.__new__(Doc2vecFeaturizer)
    vars(featurizer).update(migrate_doc2vec_state({"params": None, "seed": 0, "model": model}))
    vectors = featurizer.embed_texts(np.array(["a b unknown c d a", "d", "", "a b c d " * 4000], object))
    expected = [
        [-0.2791, -0.29677, -0.74451],
        [0.59561, -0.38609, -0.85441],
        [0.0, 0.0, 0.0],
        [-0.68101, -0.92897, -1.69172],
    ]
    np.testing.assert_allclose(vectors, expected, atol=1e-3)  # rounding can select an adjacent sigmoid bin


def test_lda_separates_two_disjoint_topics():
    random = np.random.default_rng(0)
    counts = random.poisson(0.5, (1000, 40)) * (np.arange(1000)[:, None] % 2 == np.arange(40) // 20)
    probabilities = fit_lda(sparse.csr_matrix(counts, dtype=np.float32), 2, 0)
    first_topic = probabilities[0].argmax()
    np.testing.assert_allclose(probabilities[:, first_topic], np.arange(40) < 20, atol=0.2)


@pytest.mark.parametrize("featurizer", ["word2vec", "doc2vec", "lda"])
@pytest.mark.parametrize("template", ["", "same", "unique{}"])
def test_degenerate_vocabulary_gives_finite_features(featurizer, template):
    rows = [{"text": template.format(index), "label": index % 2, "user": f"u{index}"} for index in range(200)]
    test = get_subset(make_fold_runner("majority", open_dataset(write_csv(rows))), "test")
    features = test.features(featurizer, posts=1)
    assert len(features) == len(test)
    assert np.isfinite(features.values).all()
