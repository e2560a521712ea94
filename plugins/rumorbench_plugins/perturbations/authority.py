"""The `authority` perturbation: an appeal to an unnamed authority."""

from random import Random

from rumorbench import EditableItem

PHRASES_BY_LANGUAGE = {
    "en": ("According to experts: ", "Official sources say: ", "Reliable sources report: ", "Authorities state: "),
    "es": ("Según los expertos: ", "Fuentes oficiales informan: ", "Según fuentes fiables: "),
    "pt": ("Segundo especialistas: ", "Fontes oficiais informam: ", "Segundo fontes confiáveis: "),
    "zh": ("据专家介绍：", "据官方消息：", "据权威媒体报道：", "有关部门表示："),
}


def prepend_authority_phrase(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Prepend a random phrase in `language` to `item.text`, unless the text is blank."""
    if item.text.strip():
        item.text = rng.choice(PHRASES_BY_LANGUAGE[language]) + item.text
    return item
