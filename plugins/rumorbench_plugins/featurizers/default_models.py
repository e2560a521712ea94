"""The default pretrained text models for each language."""

from rumorbench import RumorbenchError

ModelByLanguage = dict[str, str]
"""Model names by language code. The key "other" names the multilingual fallback."""

BERT_MODELS = {
    "zh": "google-bert/bert-base-chinese",
    "en": "google-bert/bert-base-uncased",
    "other": "google-bert/bert-base-multilingual-cased",
}
DISTILBERT_MODELS = {
    "en": "distilbert/distilbert-base-uncased",
    "other": "distilbert/distilbert-base-multilingual-cased",
}
SENTENCE_ENCODERS = {
    "zh": "google-bert/bert-base-chinese",
    "en": "sentence-transformers/all-mpnet-base-v2",
    "other": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def select_model_name(override: str | None, models: ModelByLanguage, language: str) -> str:
    """Return `override` if it is set, and otherwise the entry of `models` for `language` or "other"."""
    if model_name := override or models.get(language) or models.get("other"):
        return model_name
    raise RumorbenchError(f"`models` has no entry for the language {language!r} or for 'other': {models}")
