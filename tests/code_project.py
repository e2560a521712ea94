"""Shared helpers for the tests of cache invalidation: a sample plugin project and a small dataset."""

from pathlib import Path

from helpers import make_posts, write_csv

from rumorbench.plugin.registry import load_registry
from rumorbench.user_code.modules import is_bundled
from rumorbench.user_code.source_hash import compute_source_digest

PROJECT_FILES = {
    "helper.py": "A = 1\n",
    "pkg/__init__.py": "B = 1\n",
    "pkg/sub.py": "from . import inner\n",
    "pkg/inner.py": "C = 1\n",
    "plain/deep/rule.py": "D = 1\n",
    "late.py": "import os\nE = os.environ.get('LATE', 1)\n",
    "unused.py": "F = 1\n",
    "setting.txt": "1",
    "det.py": """
import functools, logging, os, threading
from pathlib import Path
from rumorbench import DetectorSpec, hookimpl
import helper, pkg.sub
from plain.deep.rule import D

HERE, LOG, LOCK, WORDS = Path(__file__).parent, logging.getLogger(), threading.Lock(), {"a", "b", "c"}
ALPHA = os.environ.get("ALP" + "HA")
SETTING = (HERE / "setting.txt").read_text()

class Model:
    def fit(self, train, valid, k=1):
        import late
        return helper.A, D, ALPHA, SETTING, HERE, LOG, LOCK, WORDS

def make_builder(factor):
    return lambda context: Model(factor)

@hookimpl
def rumorbench_detectors():
    builds = [lambda context: Model() + 1, lambda context: Model() - 1, make_builder(1), make_builder(2), Model]
    builds += [functools.partial(Model, size) for size in (1, 2, 1.0, True)]
    return [DetectorSpec(f"d{index}", build) for index, build in enumerate(builds)]
""",
}


def write_files(files, directory="."):
    for name, text in files.items():
        Path(directory, name).parent.mkdir(parents=True, exist_ok=True)
        Path(directory, name).write_text(text)


def replace_in_file(name, old, new):
    assert old in Path(name).read_text()
    Path(name).write_text(Path(name).read_text().replace(old, new, 1))


def compute_digests(file="det.py"):
    return [
        compute_source_digest(spec.build)
        for spec in load_registry([file]).detectors.values()
        if not is_bundled(spec.build)
    ]


def write_split_posts():
    """Write a dataset with a predefined split, so that the `paper` protocol trains one fold. Return its path."""
    return write_csv([row | {"split": "train" if index < 70 else "test"} for index, row in enumerate(make_posts())])
