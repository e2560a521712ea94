"""An example loader. A loader reads threads from a directory, but this synthetic one generates them."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from rumorbench import Post, Thread

WORDS = ["mayor", "bridge", "closes", "storm", "school", "prices", "rise", "team", "wins", "river", "bank", "opens"]


def load_threads(directory: Path) -> Iterator[Thread]:
    """Yield 200 random headlines, of which 80% of the rumors and 20% of the others are uppercase."""
    rng = Random(0)
    for index in range(200):
        is_rumor = rng.random() < 0.5
        text = f"{' '.join(rng.sample(WORDS, 4))} {rng.getrandbits(60):x}"
        if rng.random() < (0.8 if is_rumor else 0.2):
            text = f"{text.upper()}!!"
        yield Thread(str(index), "rumor" if is_rumor else "news", [Post(text)])
