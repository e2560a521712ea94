"""Word vectors, paragraph vectors and LDA against gensim's, with the same hyperparameters and one thread.

gensim runs in a temporary Python 3.13 environment, as it has no build for later versions. Times are CPU times.
Downstream scores are cross-validated within the first fold's training and validation examples.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize, scale
from threadpoolctl import threadpool_limits
from workloads import build_first_fold, find_dataset_source

from rumorbench_plugins.detectors.param_types import DEFAULT_MAX_POSTS
from rumorbench_plugins.featurizers.doc2vec_inference import infer_vectors
from rumorbench_plugins.featurizers.lda import MAX_LDA_TERMS, fit_lda
from rumorbench_plugins.featurizers.negative_sampling import train_dbow, train_skip_gram
from rumorbench_plugins.featurizers.vocabulary import WordVocabulary, count_words
from rumorbench_plugins.featurizers.word_embeddings import list_distinct_texts

SKIP_GRAM_EPOCHS = {"twitter16": 30, "pheme": 3}  # as the featurizer chooses for these corpus sizes
SYNONYM_COUNT = 200
F1_TOLERANCE = 0.05


@pytest.fixture(scope="session")
def run_gensim(tmp_path_factory):
    environment = os.environ | {"PYENV_VERSION": "3.13", "OPENBLAS_NUM_THREADS": "1"}
    directory, interpreter = tmp_path_factory.mktemp("gensim"), shutil.which("python3.13")
    if not interpreter or subprocess.run([interpreter, "-V"], env=environment, check=False).returncode:
        pytest.skip("Python 3.13 is not installed")
    subprocess.run([interpreter, "-m", "venv", directory], env=environment, check=True)
    python = directory / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", "gensim~=4.4"], check=True)

    def run_model(model_name, **arguments):
        Path("input.json").write_text(json.dumps(arguments))
        script = Path(__file__).with_name("gensim_reference.py")
        subprocess.run([python, script, model_name, "input.json", "output.npz"], env=environment, check=True)
        with np.load("output.npz") as outputs:
            return dict(outputs)

    return run_model


@pytest.fixture(scope="module", params=list(SKIP_GRAM_EPOCHS))
def corpus_name(request):
    return request.param


@pytest.fixture(scope="module")
def subsets(corpus_name):
    """Return the training and validation subsets."""
    return build_first_fold("majority", find_dataset_source(corpus_name).open()).make_subsets()


def measure_cpu_time(timer, function):
    """Return the function's result and CPU seconds, without those of the thread that samples memory."""

    def run_timed():
        start_time = time.thread_time()
        return function(), time.thread_time() - start_time

    with threadpool_limits(1):
        return timer(run_timed)


def report_comparison(timer, subsets, speedup, features, reference_features, details=""):
    """Report the speedup and both macro-F1 scores. Fail if gensim's is higher by more than `F1_TOLERANCE`."""
    labels = np.concatenate([subset.labels for subset in subsets])
    classifier = make_pipeline(StandardScaler(), RidgeClassifier(30))
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    f1, reference_f1 = (
        cross_val_score(classifier, np.asarray(matrix, np.float64), labels, cv=folds, scoring="f1_macro").mean()
        for matrix in (features, reference_features)
    )
    timer.report_result(f"{speedup:.1f} times as fast, macro-F1 {f1:.3f} against {reference_f1:.3f}{details}")
    assert f1 >= reference_f1 - F1_TOLERANCE


def inject_synonyms(texts):
    """Replace half of the occurrences of some frequent words with a synonym. Return the texts and the pairs."""
    random = Random(0)
    synonyms = {word: f"{word}_synonym" for word, _ in count_words(texts).most_common(50 + SYNONYM_COUNT)[50:]}
    modified_texts = [
        " ".join(synonyms.get(word, word) if random.random() < 0.5 else word for word in text.split()) for text in texts
    ]
    return modified_texts, synonyms


def compute_synonym_recall(vectors, indexes, synonyms):
    """Return the fraction of the injected synonyms that are among their word's 10 nearest neighbors."""
    pairs = np.array([[indexes[word] for word in pair] for pair in synonyms.items() if set(pair) <= indexes.keys()])
    unit_vectors = normalize(vectors)
    neighbors = np.argsort(-unit_vectors[pairs[:, 0]] @ unit_vectors.T)[:, 1:11]
    return (neighbors == pairs[:, 1:]).sum() / len(synonyms)


def average_word_vectors(vectors, indexes, texts):
    rows = ([indexes[word] for word in text.split() if word in indexes] for text in texts)
    return [vectors[text_rows].sum(axis=0) / max(len(text_rows), 1) for text_rows in rows]


def test_word2vec_against_gensim(timer, run_gensim, corpus_name, subsets):
    texts, synonyms = inject_synonyms(list_distinct_texts(subsets[0].features("tokens", posts=DEFAULT_MAX_POSTS)))
    epochs = SKIP_GRAM_EPOCHS[corpus_name]

    def train_model():
        vocabulary = WordVocabulary.from_counts(count_words(texts), 2)
        return train_skip_gram(vocabulary.encode_texts(texts), vocabulary, 32, epochs, 0), vocabulary.indexes

    reference = run_gensim("word2vec", texts=texts, epochs=epochs)
    (vectors, indexes), cpu_seconds = measure_cpu_time(timer, train_model)
    reference_indexes = {word: index for index, word in enumerate(reference["words"].tolist())}
    # The featurizer standardizes each dimension.
    models = (scale(vectors.astype(float)), indexes), (scale(reference["vectors"].astype(float)), reference_indexes)
    recall, reference_recall = (compute_synonym_recall(*model, synonyms) for model in models)
    sources = np.concatenate([subset.features("tokens") for subset in subsets])
    features = [average_word_vectors(*model, sources) for model in models]
    details = f", synonym recall at 10 {recall:.2f} against {reference_recall:.2f}"
    report_comparison(timer, subsets, reference["cpu_seconds"] / cpu_seconds, *features, details)
    assert recall >= reference_recall - 0.1


def test_doc2vec_against_gensim(timer, run_gensim, subsets):
    """Time the fit, and inference for the source posts and for every training text."""
    texts = list_distinct_texts(subsets[0].features("tokens", posts=DEFAULT_MAX_POSTS))
    sources = np.concatenate([subset.features("tokens") for subset in subsets])
    inference_texts = np.array([*sources, *texts], object)

    def train_and_infer():
        vocabulary = WordVocabulary.from_counts(count_words(texts), 2)
        output_vectors = train_dbow(vocabulary.encode_texts(texts), vocabulary, 100, 10, 0)
        return infer_vectors(inference_texts, vocabulary, output_vectors)

    reference = run_gensim("doc2vec", texts=texts, inference_texts=inference_texts.tolist())
    vectors, cpu_seconds = measure_cpu_time(timer, train_and_infer)
    expected = reference["vectors"][: len(sources)]
    indexes = {word: index for index, word in enumerate(reference["words"].tolist())}
    vocabulary = WordVocabulary(indexes, reference["keep_thresholds"], reference["cumulative_noise"])
    errors = np.abs(infer_vectors(sources, vocabulary, reference["output_vectors"]) - expected).max(axis=1)
    details = f", inference from gensim's weights off by {np.median(errors):.0e} (median), {errors.max():.0e} (max)"
    speedup = reference["cpu_seconds"] / cpu_seconds
    report_comparison(timer, subsets, speedup, vectors[: len(sources)], expected, details)
    assert np.median(errors) < 1e-5


def test_lda_against_gensim(timer, run_gensim, subsets):
    counts = [
        subset.features("counts", posts=DEFAULT_MAX_POSTS, unit="word", ngram=1, max_terms=MAX_LDA_TERMS).sum().log1p()
        for subset in subsets
    ]
    sparse.save_npz("counts.npz", counts[0], compressed=False)
    reference = run_gensim("lda", counts_path="counts.npz", topic_count=18)
    topic_probabilities, cpu_seconds = measure_cpu_time(timer, lambda: fit_lda(counts[0], 18, 0))
    frequencies = normalize(sparse.vstack(counts), "l1")
    features = frequencies @ topic_probabilities, frequencies @ reference["topic_probabilities"]
    report_comparison(timer, subsets, reference["cpu_seconds"] / cpu_seconds, *features)
