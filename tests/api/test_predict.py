import json
import pickle
import zlib
from pathlib import Path

import pytest
from helpers import make_posts, write_csv

import rumorbench
from rumorbench import RumorbenchError


def test_predict_does_not_unpickle_unsigned_cache_file(empty_cache):
    class UnpickleMarker:
        def __reduce__(self):
            return Path("unpickled").touch, ()

    expected_csv = rumorbench.predict(write_csv(make_posts()), "tfidf-svm", "posts.csv", jobs=0).to_csv()
    pickle_paths = list(empty_cache.rglob("fitted"))
    assert {path.parent.parent.name for path in pickle_paths} == {"models", "features"}
    for path in pickle_paths:
        path.write_bytes(pickle.dumps(UnpickleMarker()))
        manifest = json.loads((path.parent / ".checksum").read_text())
        (path.parent / ".checksum").write_text(json.dumps(manifest | {"fitted": [zlib.crc32(path.read_bytes()), ""]}))
    write_csv(make_posts()[:50], "half.csv")
    assert expected_csv.startswith(rumorbench.predict("half.csv", "tfidf-svm", "posts.csv", jobs=0).to_csv())
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("out", ["results/", "results", "absent/", "posts.csv", "results/../new.csv", "datasets.yaml"])
def test_predict_does_not_overwrite_directory_or_input(out):
    Path("results").mkdir()
    Path("results/notes.txt").write_text("thesis")
    Path("datasets.yaml").write_text(f"mine: {{path: {write_csv(make_posts())}}}")
    write_csv([{"text": "cue0"}], "new.csv")
    original_contents = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(RumorbenchError, match=r"is a directory|is the input"):
        rumorbench.predict("new.csv", "majority", "mine", out=out, jobs=0)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == original_contents


def test_saved_model_with_training_arguments_raises():
    with pytest.raises(RumorbenchError, match="already fitted, so it takes no detector, seed"):
        rumorbench.predict(["cue0"], "majority", model="svm.model", seed=0)
