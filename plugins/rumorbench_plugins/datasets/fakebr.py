"""Fake.br (Monteiro et al. 2018): pairs of a fake and a real Portuguese article on one story."""

from collections.abc import Iterator
from pathlib import Path

from rumorbench import Post, Thread
from rumorbench_plugins.datasets.utils import list_directory, wrap_parse_errors


def load_threads(directory: Path) -> Iterator[Thread]:
    """Yield a thread for each length-normalized article. The two articles of a pair have the same story id."""
    for subdirectory, label in (("fake", "fake"), ("true", "real")):
        for path in list_directory(directory / "size_normalized_texts" / subdirectory):
            with wrap_parse_errors(path):
                # Whitespace leaks the label: 92% of the fake articles have double spaces, and almost no real one.
                text = " ".join(path.read_text("utf-8-sig").split())
            yield Thread(f"{subdirectory}/{path.stem}", label, [Post(text)], story=path.stem)
