"""The `no-markup` and `flat` perturbations, which remove URLs, hashtags, emoji, case and punctuation."""

from random import Random

import regex

from rumorbench import EditableItem

# Chinese text follows a URL without a space, so a URL ends at its last ASCII character. Twitter15 replaces each URL
# with "URL". Text copied from Weibo replaces it with a caption, after an "O" that was an icon.
_URL = r"(?:https?://|(?<![a-zA-Z])www\.|pic\.twitter\.com/)[!-~]*[\w/](?<=[!-~])|\bURL\b|O?网页链接|O秒拍视频"
_HTML_ENTITY = r"&#?[a-zA-Z0-9]+;"
_EMOJI = r"[\p{Extended_Pictographic}\p{Regional_Indicator}][\p{Emoji_Modifier}\ufe0f\u200d]*|\ufe0f?\u20e3"
_WEIBO_EMOJI = r"\[(?:\p{Han}{1,4}|[a-z]{2,5}\p{Han}{0,3})\]"
# The # or @ that starts a hashtag or mention, but not that of "C#", "#1" or an email address. A Weibo topic is
# enclosed in two # characters, so a single # before Chinese text is a phone key.
_TAG_PREFIX = r"(?<![a-zA-Z0-9&])[#@](?!\p{Han})(?=\d*[^\W\d])|@(?=\p{Han})"
_WEIBO_TOPIC = r"#([^#\n]{1,40})#"

_PROTECTED_SPAN = regex.compile(rf"{_URL}|{_HTML_ENTITY}|{_WEIBO_EMOJI}|@[\w-]+")
# Punctuation that carries meaning: in 3.5, 12:30, 3~5, -4, .08 and 20%, and in hashtags and mentions.
_PROTECTED_PUNCTUATION = r"(?<=\d)[.,:/~～：·–—-](?=\d)|(?<![\p{Latin}\d])-(?=\d)|(?<!\S)\.(?=\d)|[%‰％#@&]"


def strip_markup(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Remove URLs, emoji and the # and @ prefixes from `item.text`.

    The word of a hashtag stays, because it is often part of the sentence: "shots fired in #Ottawa".
    """
    text = regex.sub(f"{_URL}|{_EMOJI}", " ", item.text)
    if language == "zh":
        text = regex.sub(_WEIBO_TOPIC, r" \1 ", regex.sub(_WEIBO_EMOJI, " ", text))
    text = regex.sub(_TAG_PREFIX, " ", text)
    if text != item.text:
        item.text = _collapse_whitespace(text)
    return item


def strip_case_and_punctuation(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Lowercase `item.text` and remove its punctuation, except in numbers, URLs, hashtags and mentions."""

    def replace_match(match: regex.Match[str]) -> str:
        if match["protected"]:
            return match[0]
        if match["apostrophe"]:
            return ""
        return " " if match["punctuation"] else match[0].lower()

    pattern = (
        rf"(?P<protected>{_PROTECTED_SPAN.pattern}|{_PROTECTED_PUNCTUATION})"
        r"|(?P<apostrophe>(?<=\w)['’](?=\w))|(?P<punctuation>[\p{P}~～])|\p{Lu}"
    )
    item.text = _collapse_whitespace(regex.sub(pattern, replace_match, item.text))
    return item


def find_editable_matches(pattern: str, text: str) -> list[regex.Match[str]]:
    """Return the matches of `pattern` in `text` outside URLs, mentions and emoji, which any edit would corrupt."""
    return list(regex.finditer(f"(?:{_PROTECTED_SPAN.pattern})(*SKIP)(*FAIL)|{pattern}", text))


def _collapse_whitespace(text: str) -> str:
    return regex.sub(r"[^\S\n]+", " ", text).strip()
