import unicodedata
from random import Random

import pytest
from pypinyin import lazy_pinyin

from rumorbench import EditableItem
from rumorbench._utils.imports import resolve_target
from rumorbench.plugin.registry import load_registry

PERTURBATION_SPECS = load_registry().perturbations
ENGLISH_TEXT = (
    "BREAKING: Police don't confirm 3.5 tons of poison in #Springfield river, says @CityHall! 😱 http://t.co/Abcd1"
)
CHINESE_TEXT = "#本地新闻#【注意】警方没有证实河里有三吨毒药，大家请别转发！[吃惊]http://t.cn/zAb1来自@城市日报"
TEXT_BY_LANGUAGE = {"en": ENGLISH_TEXT, "zh": CHINESE_TEXT}


def perturb_text(name, text, language, seed=0):
    return resolve_target(PERTURBATION_SPECS[name].change)(EditableItem(text, []), Random(seed), language).text


def find_substitutions(original_tokens, perturbed_tokens):
    return [(old, new) for old, new in zip(original_tokens, perturbed_tokens, strict=True) if old != new]


@pytest.mark.parametrize(
    ("name", "language", "expected_text"),
    [
        ("no-markup", "en", "BREAKING: Police don't confirm 3.5 tons of poison in Springfield river, says CityHall!"),
        ("no-markup", "zh", "本地新闻 【注意】警方没有证实河里有三吨毒药，大家请别转发！ 来自 城市日报"),
        (
            "flat",
            "en",
            "breaking police dont confirm 3.5 tons of poison in #springfield river says @CityHall 😱 http://t.co/Abcd1",
        ),
        ("flat", "zh", "#本地新闻# 注意 警方没有证实河里有三吨毒药 大家请别转发 [吃惊]http://t.cn/zAb1来自@城市日报"),
    ],
)
def test_markup_and_punctuation_removal_preserves_words(name, language, expected_text):
    assert perturb_text(name, TEXT_BY_LANGUAGE[language], language) == expected_text


@pytest.mark.parametrize(
    ("name", "language", "text"),
    [
        ("flat", "zh", "气温-5度 持续3～5天 从12：30起"),
        ("flat", "en", "ages 3–5 at -4 degrees with .08 in the blood"),
        ("no-markup", "zh", "请按#键"),
        ("no-markup", "en", "awww.so cute, C# is #1, write to ann@example.org"),
        ("typos", "en", "Never nine, not four billion"),
        ("typos", "pt", "nunca três milhões"),
        ("typos", "zh", "不治"),
    ],
)
def test_numbers_negations_and_literal_symbols_are_unchanged(name, language, text):
    assert perturb_text(name, text, language) == text


def test_no_markup_removes_chinese_mention_sign_after_latin_word():
    assert perturb_text("no-markup", "via@城市日报", "zh") == "via 城市日报"


@pytest.mark.parametrize("seed", range(20))
def test_english_typos_preserve_first_and_last_letter(seed):
    typos = find_substitutions(ENGLISH_TEXT.split(), perturb_text("typos", ENGLISH_TEXT, "en", seed).split())
    assert len(typos) == 2
    assert all(old[0] == new[0] and old[-1] == new[-1] and old[0] not in "@h3" for old, new in typos)


@pytest.mark.parametrize("seed", range(20))
def test_chinese_typos_are_homophones(seed):
    typos = find_substitutions(CHINESE_TEXT, perturb_text("typos", CHINESE_TEXT, "zh", seed))
    assert len(typos) == 2
    assert all(lazy_pinyin(old) == lazy_pinyin(new) and old not in "没三别吃惊城市" for old, new in typos)


def test_english_homoglyphs_are_cyrillic_and_skip_mentions_and_urls():
    perturbed_text = perturb_text("look-alikes", ENGLISH_TEXT, "en")
    substitutions = find_substitutions(ENGLISH_TEXT, perturbed_text)
    assert {unicodedata.name(homoglyph).split()[0] for _, homoglyph in substitutions} == {"CYRILLIC"}
    assert perturbed_text.endswith("@CityHall! 😱 http://t.co/Abcd1")


def test_chinese_homoglyphs_are_kangxi_radicals():
    assert perturb_text("look-alikes", "大的", "zh") == "\N{KANGXI RADICAL BIG}的"


@pytest.mark.parametrize(("language", "text"), TEXT_BY_LANGUAGE.items())
def test_authority_prepends_phrase_in_same_language(language, text):
    prefix = perturb_text("authority", text, language).removesuffix(text)
    assert 0 < len(prefix) < 30
    assert prefix.isascii() == (language == "en")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", PERTURBATION_SPECS)
def test_empty_text_is_unchanged(name, language):
    assert perturb_text(name, "", language) == ""
