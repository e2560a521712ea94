"""Runs one gensim model with one worker, on Python 3.13: `gensim_reference.py MODEL INPUT_JSON OUTPUT_NPZ`."""

import json
import sys
import time
import zlib
from pathlib import Path

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel, Word2Vec
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.models.doc2vec_inner import train_document_dbow
from scipy import sparse


def run_word2vec(texts, epochs):
    """Train skip-gram on `texts`, and return the vocabulary and the word vectors."""
    sentences = [text.split() for text in texts]
    model = Word2Vec(sentences, vector_size=32, sg=1, window=3, min_count=2, epochs=epochs, seed=0, workers=1)
    return {"words": model.wv.index_to_key, "vectors": model.wv.vectors}


def run_doc2vec(texts, inference_texts):
    """Train DBOW on `texts`, and return the model's weights and the vectors of `inference_texts`."""
    documents = [TaggedDocument(text.split(), [index]) for index, text in enumerate(texts)]
    model = Doc2Vec(documents, dm=0, vector_size=100, epochs=10, alpha=0.05, min_count=2, seed=0, workers=1)
    # `infer_vector` depends on the hash seed and on earlier calls, and is slower than this loop.
    vectors, buffer = np.zeros((len(inference_texts), 100), np.float32), np.zeros(100, np.float32)
    options = {
        "learn_words": False,
        "learn_hidden": False,
        "doctag_vectors": vectors,
        "doctags_lockf": np.ones(1, np.float32),
    }
    learning_rates = np.linspace(0.2, 0.02, 5)
    for index, text in enumerate(inference_texts):
        model.random.seed(zlib.crc32(text.encode()))
        words = text.split()
        for learning_rate in learning_rates:
            train_document_dbow(model, words, [index], learning_rate, buffer, **options)
    return {
        "vectors": vectors,
        "words": model.wv.index_to_key,
        "keep_thresholds": model.wv.expandos["sample_int"],
        "cumulative_noise": model.cum_table,
        "output_vectors": model.syn1neg,
    }


def run_lda(counts_path, topic_count):
    """Fit LDA on the sparse matrix at `counts_path`, and return P(topic | word)."""
    counts = sparse.load_npz(counts_path)
    words = {index: str(index) for index in range(counts.shape[1])}
    corpus = Sparse2Corpus(counts, documents_columns=False)
    model = LdaModel(corpus, topic_count, words, chunksize=256, eval_every=None, random_state=0)
    weights = model.state.get_lambda().T
    return {"topic_probabilities": weights / weights.sum(axis=1, keepdims=True)}


if __name__ == "__main__":
    model_name, input_path, output_path = sys.argv[1:]
    arguments = json.loads(Path(input_path).read_bytes())
    start_time = time.process_time()
    outputs = {"word2vec": run_word2vec, "doc2vec": run_doc2vec, "lda": run_lda}[model_name](**arguments)
    np.savez(output_path, cpu_seconds=time.process_time() - start_time, **outputs)
