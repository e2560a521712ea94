"""Language detection and language codes."""

from pathlib import Path
from random import Random

import pytest
from helpers import make_posts, open_dataset, write_csv


def open_table(content, name="posts.csv", settings=""):
    Path(name).write_bytes(content.encode())
    Path("datasets.yaml").write_text(f"mine: {{path: {name}, {settings}}}", "utf-8")
    return open_dataset("mine")


SENTENCE_BY_LANGUAGE = {
    "en": "The council closed the bridge because of the storm",
    "es": "El gobierno cerró el puente por la tormenta de ayer",
    "hi": "सरकार ने तूफान के कारण पुल को बंद कर दिया है",
    "ja": "政府は嵐のために橋を閉鎖しました",
    "th": "รัฐบาลปิดสะพานเพราะพายุ",
    "zh": "政府因为暴风雨关闭了这座桥",
    "fil": "Isinara ng pamahalaan ang tulay dahil sa malakas na bagyo",
}


@pytest.mark.parametrize("language", SENTENCE_BY_LANGUAGE)
def test_language_is_detected(language):
    assert (
        open_table(
            f"text,label\n{SENTENCE_BY_LANGUAGE[language]} https://t.co/abc,x\n{SENTENCE_BY_LANGUAGE[language]},y\n"
        ).language
        == language
    )


def test_mixed_languages_are_detected_as_other():
    assert (
        open_table("text,label\n" + "".join(f"{text},{code}\n" for code, text in SENTENCE_BY_LANGUAGE.items())).language
        == "other"
    )


def test_ascii_tokens_default_to_english():
    assert open_dataset(write_csv(make_posts())).language == "en"


def test_kana_only_text_is_detected_as_japanese():
    random = Random(0)
    kana = [chr(code) for code in range(0x3042, 0x3093)]
    assert (
        open_dataset(write_csv([row | {"text": "".join(random.choices(kana, k=25))} for row in make_posts()])).language
        == "ja"
    )


@pytest.mark.parametrize(("language", "code"), [("fil", "fil"), ("tl", "fil"), ("jpn", "ja"), ("pt-BR", "pt")])
def test_language_code_is_normalized(language, code):
    assert open_table("text,label\na,x\nb,y\n", settings=f"language: {language}").language == code
