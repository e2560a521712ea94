"""Saves models of format 1, and their probabilities. Run it with rumorbench 0.2.0, in an empty directory:

    python save_models.py OUTPUT_DIRECTORY NAME...

A NAME is a bundled detector, optionally followed by `:PARAM=JSON` overrides, or a detector of `user_detectors.py`.
The detectors that used gensim need Python 3.13. The user detectors hold bytecode, so they need the tests' Python.
`python-3.13-user-sklearn-subclass` is `user-sklearn-subclass`, saved with Python 3.13 and renamed.
"""

import json
import lzma
import sys
from pathlib import Path

import pandas as pd
from model_inputs import write_pretrained_models, write_threads

import rumorbench
from rumorbench.plugin.params import plain
from rumorbench.plugin.registry import load_registry

SETTINGS = {f"{name}.model": "bert" for name in ("bert", "distilbert", "depths", "states", "bert-finetune")}
SETTINGS |= {"resnet18.weights": "resnet18.safetensors", "llm.model": "chat", "doc2vec.size": 8, "word2vec.size": 8}
WIDTH_PARAMS = [
    "hidden",
    "filters",
    "embedding",
    "image_width",
    "view_hidden",
    "text_hidden",
    "image_hidden",
    "feed_forward",
    "lstm",
    "code",
    "memory_width",
    "width",
    "rank",
    "interactions",
]


def build_small_settings(name):
    """Return settings that give the bundled detector `name` narrow layers and one epoch."""
    defaults = plain(load_registry().detectors[name].params)
    params = {param: 8 if isinstance(defaults[param], int) else [8, 8] for param in WIDTH_PARAMS if param in defaults}
    return params | ({"epochs": 1} if "epochs" in defaults else {})


def save_model(name, output_directory):
    """Fit the detector `name`, and write NAME.model.xz and NAME.json."""
    detector, *overrides = name.split(":")
    settings, plugins = dict(SETTINGS), []
    if name == "user-featurizer":
        Path("user_plugin.py").write_text(USER_SOURCE)
        plugins = ["user_plugin.py"]
    elif name.startswith("user-"):
        detector = NOTEBOOK["USER_DETECTORS"][name]
    else:
        params = build_small_settings(detector)
        params |= {param: json.loads(value) for param, value in (override.split("=") for override in overrides)}
        settings |= {f"{detector}.{param}": value for param, value in params.items()}
    # A `Part` holds the absolute paths of its images.
    data = {"majority": "demo", "user-memory": pd.read_csv("train.csv").drop(columns="image")}.get(name, "train.csv")
    options = {"jobs": 0, "threads": 1, "device": "cpu", "precision": "float32"}
    model = rumorbench.fit(detector, data, out="saved.model", settings=settings, plugins=plugins, **options)
    probabilities = model.predict("new.csv").filter(regex="^p_").to_numpy().tolist()
    (output_directory / f"{name}.model.xz").write_bytes(lzma.compress(Path("saved.model").read_bytes(), preset=3))
    (output_directory / f"{name}.json").write_text(json.dumps(probabilities) + "\n")
    Path("saved.model").unlink()


USER_SOURCE = Path(__file__).with_name("user_detectors.py").read_text()
NOTEBOOK = {"__name__": "__main__"}
exec(compile(USER_SOURCE, "<notebook>", "exec"), NOTEBOOK)

if __name__ == "__main__":
    write_threads("train", 40, seed=0)
    write_threads("new", 5, seed=1)
    write_pretrained_models()
    for name in sys.argv[2:]:
        save_model(name, Path(sys.argv[1]))
