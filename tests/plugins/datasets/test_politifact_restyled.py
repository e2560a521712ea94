import pickle

from corpus_files import get_column_by_id, open_pickled_dataset
from helpers import get_labels_by_id


def test_politifact_restyled_attaches_four_rewordings_to_each_test_article(data_directory):
    def make_file_entry(subdirectory, name):
        path = data_directory / "politifact-restyled" / "data" / subdirectory / f"politifact_{name}.pkl"
        return path, pickle.dumps({"news": [f"{name} one", f"{name} two"], "labels": [0, 1]})

    files = {split: make_file_entry("news_articles", split) for split in ("train", "test")}
    files |= {f"test_adv_{style}": make_file_entry("adversarial_test", f"test_adv_{style}") for style in "ABCD"}
    corpus = open_pickled_dataset("politifact-restyled", files)
    assert get_labels_by_id(corpus) == {"train-0": "real", "train-1": "fake", "test-0": "real", "test-1": "fake"}
    rewordings = get_column_by_id(corpus, "rewordings")
    assert rewordings["train-1"] == []
    assert dict(rewordings["test-1"]) == {f"restyled-{style.lower()}": f"test_adv_{style} two" for style in "ABCD"}
