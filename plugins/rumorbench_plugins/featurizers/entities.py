"""Heuristic named entity extraction, which needs no trained tagger."""

import regex

_ENTITY_POS_TAGS = ("nr", "ns", "nt", "nz")  # jieba's tags for people, locations, organizations and other proper nouns
_HASHTAG_OR_MENTION = regex.compile(r"[@#][\p{L}\p{M}\p{N}_]+")
_CAPITALIZED_PHRASE = regex.compile(r"(?<!(?:^|[.!?:\n])\W*)\b\p{Lu}[\p{L}\p{M}]+(?: \p{Lu}[\p{L}\p{M}]+)*")
_URL = regex.compile(r"https?://[!-~]+")
MAX_CHARACTERS = 2000


def extract_entities(text: str, language: str) -> list[str]:
    """Return the distinct named entities in the first `MAX_CHARACTERS` characters of `text`.

    For Chinese these are the proper nouns of jieba's dictionary. For any other `language` they are hashtags, mentions
    and capitalized phrases that do not start a sentence.
    """
    text = _URL.sub(" ", text[:MAX_CHARACTERS])
    if language == "zh":
        import jieba.posseg

        jieba.setLogLevel("WARNING")
        names = [pair.word for pair in jieba.posseg.cut(text, HMM=False) if pair.flag.startswith(_ENTITY_POS_TAGS)]
    else:
        names = _HASHTAG_OR_MENTION.findall(text) + _CAPITALIZED_PHRASE.findall(_HASHTAG_OR_MENTION.sub(",", text))
    return list(dict.fromkeys(names))
