"""PolitiFact articles, with each test article rewritten in four styles by a language model (Wu et al. 2024)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rumorbench import Post, Thread
from rumorbench_plugins.datasets.verified_pickle import read_verified_pickle

LABELS = ("real", "fake")


def load_threads(directory: Path, sha256: dict[str, str]) -> Iterator[Thread]:
    """Yield a thread for each article. `sha256` maps the name of each pickle to its expected checksum."""

    def read_articles(subdirectory: str, name: str) -> Any:
        return read_verified_pickle(directory / "data" / subdirectory / f"politifact_{name}.pkl", sha256[name])

    texts_by_style = {
        f"restyled-{style.lower()}": read_articles("adversarial_test", f"test_adv_{style}")["news"] for style in "ABCD"
    }
    for split in ("train", "test"):
        articles = read_articles("news_articles", split)
        for index, (text, label_code) in enumerate(zip(articles["news"], articles["labels"], strict=True)):
            rewordings = {style: texts[index] for style, texts in texts_by_style.items()} if split == "test" else {}
            yield Thread(f"{split}-{index}", LABELS[label_code], [Post(text)], split=split, rewordings=rewordings)
