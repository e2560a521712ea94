"""Detects the language of a dataset from a sample of its texts."""

import re
from collections import Counter

import pyarrow as pa

from rumorbench._utils.ragged import Array
from rumorbench.data.catalog import normalize_language_code

MAX_SAMPLE_SIZE = 500
MAX_TEXT_LENGTH = 1000
MIN_VOTE_FRACTION = 2 / 3
_NON_WORD_PATTERN = re.compile(r"https?://[!-~]+|@[\w-]{1,30}|[A-Za-z]*\d[A-Za-z\d]*")
# py3langid often misclassifies a short text in a standard language as one of these varieties.
_STANDARD_LANGUAGES = {"wuu": "zh", "yue": "zh", "pcm": "en", "ary": "ar", "arz": "ar", "ext": "es"}


def detect_language(texts: pa.ChunkedArray, source_rows: Array) -> str:
    """Return the majority language of `texts` at `source_rows`, or "other", which selects a multilingual encoder."""
    import py3langid

    sampled_texts = (texts[int(row)].as_py() for row in source_rows[:: 1 + len(source_rows) // MAX_SAMPLE_SIZE])
    cleaned_texts = [_NON_WORD_PATTERN.sub(" ", text[:MAX_TEXT_LENGTH]).lower() for text in sampled_texts]
    # ASCII texts of up to 3 words are too short to classify.
    informative_texts = [text for text in cleaned_texts if len(text.split()) > 3 or not text.isascii()]
    votes = Counter(_STANDARD_LANGUAGES.get(code, code) for code, _ in map(py3langid.classify, informative_texts))
    del votes["zxx"]  # the ISO 639 code for non-linguistic content
    for code, count in votes.most_common(1):
        if count >= MIN_VOTE_FRACTION * votes.total():
            return normalize_language_code(code)
    is_mostly_english = not votes or votes["en"] == max(votes.values())
    return "en" if is_mostly_english and all(map(str.isascii, cleaned_texts)) else "other"
