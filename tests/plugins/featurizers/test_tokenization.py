"""Tokenization across scripts."""

import unicodedata
from random import Random

import numpy as np
import pytest
from helpers import fit_detector, open_dataset, write_csv

from rumorbench_plugins.featurizers.tokenization import tokenize_text


def test_tokenizes_mixed_chinese_and_english():
    assert tokenize_text("这是谣言! Don't http://t.co/x1") == ["这是", "谣言", "!", "don't", "url"]


@pytest.mark.parametrize(
    "text",
    [
        "पानी गाड़ी किताब पानी",
        "আমি বাংলায় গান গাই",
        "தமிழ் ஒரு பழைய மொழி",
        "ذَهَبَ الوَلَدُ إِلَى المَدْرَسَةِ",
        "من خبر را نمی\u200cدانم",
        "שָׁלוֹם עוֹלָם",
        "이것은 가짜 뉴스",
        "việt nam não é",
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_tokens_retain_combining_marks(text, form):
    assert tokenize_text(unicodedata.normalize(form, f"{text}!")) == [*unicodedata.normalize("NFC", text).split(), "!"]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("東京のニュースはfakeです", "ja", "東 京 の ニ ュ ー ス は fake で す"),
        ("これは5G電波だ", "ja", "こ れ は 5g 電 波 だ"),
        ("ข่าวนี้ไม่จริง", "th", "ข่ า ว นี้ ไ ม่ จ ริ ง"),
        ("ຂ່າວ", "other", "ຂ່ າ ວ"),
        ("❤\ufe0flove", "en", "❤ \ufe0f love"),
    ],
)
def test_unspaced_scripts_are_split_into_characters(text, language, expected):
    assert tokenize_text(text, language) == expected.split()


@pytest.mark.parametrize("letters", [range(0x3042, 0x3093), range(0xE01, 0xE2E), range(0x1780, 0x17A2)], ids=str)
def test_classifier_learns_unspaced_text_without_language_setting(letters):
    random, rows = Random(0), []
    vocabulary = ["".join(map(chr, random.choices(letters, k=3))) for _ in range(300)]
    for index in range(200):
        sampled_words = [*random.sample(vocabulary[2:], 8), vocabulary[index % 2]]
        rows.append({"text": "".join(random.sample(sampled_words, 9)), "label": "ab"[index % 2]})
    data = open_dataset(write_csv(rows))
    fold, detector = fit_detector("tfidf-svm", data)
    test = fold.test
    assert np.mean(fold.predict(detector, test).argmax(axis=1) == data.labels[test]) > 0.9
