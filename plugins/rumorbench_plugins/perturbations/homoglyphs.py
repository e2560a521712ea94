"""The `look-alikes` perturbation: homoglyphs, which look the same but tokenize differently and so evade filters."""

import math
import unicodedata
from random import Random

from rumorbench import EditableItem
from rumorbench_plugins.perturbations.markup import find_editable_matches

LETTERS_PER_SUBSTITUTION = 10

_CYRILLIC_HOMOGLYPHS = dict(zip("aceijopsxyABCEHIJKMOPSTX", "асеіјорѕхуАВСЕНІЈКМОРЅТХ", strict=True))
# Unicode encodes the 214 Kangxi radicals separately from the identical-looking characters, such as 人 and 大.
_RADICAL_HOMOGLYPHS = {unicodedata.normalize("NFKC", radical): radical for radical in map(chr, range(0x2F00, 0x2FD6))}
# Each character is followed by a traditional, Japanese or variant form with a similar glyph.
_VARIANT_PAIRS = (
    "为為 说説 这這 们們 个個 来來 时時 国囯 会會 对対 没沒 内內 吗嗎 请請 转転 关関 现現 见見 问問 间間 闻聞 门門 "
    "车車 东東 长長 马馬 红紅 级級 给給 结結 经経 统統 计計 记記 话話 语語 该該 调調 谁誰 证証 认認 钱銭 铁鉄 银銀 "
    "饭飯 题題 领領 员員 费費 资資 质貭 责責 军軍 连連 过過 还還 进進 边辺 图図 团団 别別 兑兌 决決 况況 净淨 减減 "
    "强強 黄黃 真眞 值値 查査 每毎 步歩 污汚 户戶 黑黒 德徳 晚晩 绝絶 温溫 吴吳 争爭 清淸 教敎 告吿 "
    "两両 实実 变変 单単 应応 气気 乐楽 药薬 传伝 处処 发発 产產 众眾 学斈 网網 报報 场場 将將"
)
_VARIANT_HOMOGLYPHS = {pair[0]: pair[1] for pair in _VARIANT_PAIRS.split()}


def substitute_homoglyphs(item: EditableItem, rng: Random, language: str) -> EditableItem:
    """Replace one in `LETTERS_PER_SUBSTITUTION` letters of `item.text` with a homoglyph."""
    homoglyphs = _RADICAL_HOMOGLYPHS | _VARIANT_HOMOGLYPHS if language == "zh" else _CYRILLIC_HOMOGLYPHS
    letters = find_editable_matches(r"\p{L}", item.text)
    candidates = [match for match in letters if match[0] in homoglyphs]
    substitution_count = min(math.ceil(len(letters) / LETTERS_PER_SUBSTITUTION), len(candidates))
    characters = list(item.text)
    for match in rng.sample(candidates, substitution_count):
        characters[match.start()] = homoglyphs[match[0]]
    item.text = "".join(characters)
    return item
