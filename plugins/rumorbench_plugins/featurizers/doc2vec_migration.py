"""Migrates the `doc2vec` featurizer of a saved model of format 1, which holds a gensim model."""

from typing import Any

from rumorbench_plugins.featurizers.vocabulary import WordVocabulary


def migrate_doc2vec_state(state: dict[str, Any]) -> dict[str, Any]:
    """Convert the `__dict__` of a format 1 `Doc2vec`. `state["model"]` needs gensim's attributes, and no methods."""
    model = state["model"]
    vocabulary = WordVocabulary(model.wv.key_to_index, model.wv.expandos["sample_int"], model.cum_table)
    return {"params": state["params"], "seed": state["seed"], "vocabulary": vocabulary, "output_vectors": model.syn1neg}
