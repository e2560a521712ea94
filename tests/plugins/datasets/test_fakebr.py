from corpus_files import list_sorted_rows, write_file
from helpers import open_dataset

LABEL_BY_DIRECTORY = {"fake": "fake", "true": "real"}


def test_fakebr_reads_truncated_texts_with_normalized_whitespace_and_story_ids(data_directory):
    root, expected = data_directory / "fakebr", []
    for directory, label in LABEL_BY_DIRECTORY.items():
        for story in ("1", "2"):
            text = f"{directory}  notícia\r\n{story} "
            write_file(root / "size_normalized_texts" / directory / f"{story}.txt", text)
            write_file(root / "full_texts" / directory / f"{story}.txt", "a longer text")
            expected.append((f"{directory} notícia {story}", label, story))
    assert list_sorted_rows(open_dataset("fakebr"), "label", "story") == expected
