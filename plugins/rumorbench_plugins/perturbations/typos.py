"""The `typos` perturbation: keyboard typos, or the wrong homophone from a pinyin input method."""

import math
from collections import defaultdict
from functools import cache
from random import Random

import regex

from rumorbench import EditableItem
from rumorbench_plugins.perturbations.markup import find_editable_matches

WORDS_PER_TYPO = 10
CHARACTERS_PER_HOMOPHONE = 20
_KEYBOARD_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# A typo in a negation or a number changes the claim, and so does 致癌 (causes cancer) for 治癌 (cures cancer).
_PROTECTED_CHARACTERS = "不没无非未别否勿莫零一二两三四五六七八九十百千万亿治致"
_PROTECTED_WORDS = regex.compile(
    "never|none|nothing|nobody|neither|cannot|without|zero|three|four|five|seven|eight|nine"
    "|nunca|nada|nadie|jam[aá]i?s|ning[uú]\\w+|nenhum\\w*|tr[eê]s|[cq]uatro|cinco|seis|si?ete|ocho|oito|nueve|nove"
    "|[mbt]r?il+[ih][oóãõ]\\w+",  # million, billion and trillion, in English, Spanish and Portuguese
    regex.IGNORECASE,
)


def insert_typos(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Insert typos into `item.text`: homophones if `language` is Chinese, and otherwise keyboard typos."""
    item.text = _substitute_homophones(item.text, rng) if language == "zh" else _insert_keyboard_typos(item.text, rng)
    return item


def _substitute_homophones(text: str, rng: Random) -> str:
    homophones = _build_homophone_table()
    han_matches = find_editable_matches(r"\p{Han}", text)
    candidates = [match for match in han_matches if homophones.get(match[0])]
    typo_count = min(math.ceil(len(han_matches) / CHARACTERS_PER_HOMOPHONE), len(candidates))
    characters = list(text)
    for match in rng.sample(candidates, typo_count):
        characters[match.start()] = rng.choice(homophones[match[0]])
    return "".join(characters)


def _insert_keyboard_typos(text: str, rng: Random) -> str:
    words = find_editable_matches(r"\p{Latin}+", text)
    candidates = [word for word in words if len(word[0]) >= 4 and not _PROTECTED_WORDS.fullmatch(word[0])]
    typo_count = min(math.ceil(len(words) / WORDS_PER_TYPO), len(candidates))
    characters = list(text)
    for word in rng.sample(candidates, typo_count):
        # The first and last letters stay, which keeps the word readable.
        last_index = word.end() - 1
        _apply_keyboard_typo(characters, rng.randrange(word.start() + 1, last_index), last_index, rng)
    return "".join(characters)


def _apply_keyboard_typo(characters: list[str], index: int, last_index: int, rng: Random) -> None:
    """Delete, repeat, substitute or transpose `characters[index]` in place. `characters[last_index]` does not move."""
    letter, next_letter = characters[index], characters[index + 1]
    edits = [("", next_letter), (letter + letter, next_letter)]
    if adjacent_keys := _get_adjacent_keys(letter):
        edits.append((rng.choice(adjacent_keys), next_letter))
    if index + 1 < last_index and letter != next_letter:
        edits.append((next_letter, letter))
    characters[index], characters[index + 1] = rng.choice(edits)


def _get_adjacent_keys(letter: str) -> str:
    for row in map(str.upper, _KEYBOARD_ROWS) if letter.isupper() else _KEYBOARD_ROWS:
        if letter in row:
            index = row.index(letter)
            return row[max(index - 1, 0) : index + 2].replace(letter, "")
    return ""


@cache
def _build_homophone_table() -> dict[str, list[str]]:
    """Map each common Chinese character to the others with the same syllable and tone."""
    from pypinyin import Style, lazy_pinyin

    # Level 1 of GB 2312 contains the 3,755 most frequent characters.
    codes = (bytes([row, column]) for row in range(0xB0, 0xD8) for column in range(0xA1, 0xFF))
    characters_by_pinyin = defaultdict(list)
    for character in (code.decode("gb2312") for code in codes if code <= b"\xd7\xf9"):
        if character not in _PROTECTED_CHARACTERS:
            characters_by_pinyin[lazy_pinyin(character, Style.TONE3)[0]].append(character)
    return {
        character: [homophone for homophone in group if homophone != character]
        for group in characters_by_pinyin.values()
        for character in group
    }
