"""The files that user code reads are part of a result's cache key."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import make_posts, open_dataset, write_csv

from rumorbench import PerturbationSpec
from rumorbench._utils.cache import get_storage_directory
from rumorbench._utils.file_hash import compute_path_digest
from rumorbench.features.versions import FeaturizerSet, compute_dependencies
from rumorbench.plugin.registry import load_registry
from rumorbench.runner.perturbation import apply_perturbation
from rumorbench.user_code.file_recorder import MAX_FILES_PER_DIRECTORY, FileRecorder
from rumorbench.user_code.source_hash import CodeHasher

PLUGIN = """
import functools, glob, os, shutil, sqlite3, tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
import numpy as np, pandas as pd, pyarrow as pa, pyarrow.parquet as pq
from rumorbench import DetectorSpec, hookimpl
HERE = Path(__file__).parent
{header}
def build(context):
    {body}
@hookimpl
def rumorbench_detectors(): return [DetectorSpec("reader", build)]
"""


@pytest.fixture(autouse=True)
def project_directory(tmp_path, isolated_working_directory, monkeypatch):
    (tmp_path / "project" / "data").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    write_inputs(1)


def write_inputs(value):
    Path("data/words.txt").write_text(f"{value}\n")
    np.save("data/words.npy", [value])
    pd.DataFrame({"value": [value]}).to_parquet("data/words.parquet")
    with closing(sqlite3.connect("data/words.db")) as connection:
        connection.execute(f"pragma user_version = {value}")


def record_inputs(body="pass", header=""):
    """Return the file entries that a job records for a detector whose constructor runs `body`."""
    Path("reader.py").write_text(PLUGIN.format(body=body, header=header))
    build = load_registry(["reader.py"]).get_detector("reader").build
    code_version, recorder = CodeHasher().compute_version(build), FileRecorder()
    with recorder.record():
        build(None)
    versions = compute_dependencies(code_version, recorder)
    return {key: version for key, version in versions.items() if not key.startswith("library:")}


def is_current(versions, **options):
    return not FeaturizerSet({}).list_changed_keys(versions, **options)


@pytest.mark.parametrize(
    "body",
    [
        "with open('data/words.txt') as file: file.read()",
        "(HERE / 'data' / 'words.txt').read_text()",
        "with open('data/words.txt', 'r+') as file: file.read()",
        "np.load('data/words.npy', mmap_mode='r')",
        "np.loadtxt('data/words.txt')",
        "pd.read_csv('data/words.txt')",
        "pd.read_parquet('data/words.parquet')",
        "pq.read_table(HERE / 'data/words.parquet')",
        "pa.memory_map('data/words.txt').close()",
        "sqlite3.connect('data/words.db').close()",
        "sqlite3.connect('file:data/words.db?mode=ro', uri=True).close()",
        "with ThreadPoolExecutor() as pool: pool.submit(np.load, 'data/words.npy')",
    ],
)
def test_edit_of_read_file_invalidates_entry(body):
    versions = record_inputs(body)
    assert is_current(versions)
    write_inputs(2)
    assert not is_current(versions)
    assert all("words" in key for key in versions)


def test_file_read_at_import_is_recorded():
    versions = record_inputs(header="os.environ.get((HERE / 'data/words.txt').read_text())")
    assert list(versions) == ["read:<rumorbench_file_reader>/data/words.txt"]


@pytest.mark.parametrize(
    "body",
    [
        "Path('data/new.txt').exists()",
        "os.path.isfile(HERE / 'data/new.txt')",
        "with suppress(FileNotFoundError): open('data/new.txt')",
        "os.listdir('data')",
        "list(os.walk('data'))",
        "glob.glob('data/*.txt')",
        "glob.glob(str(HERE / '**/n*.txt'), recursive=True)",
        "list(HERE.rglob('*.txt'))",
        "list(Path('data').iterdir())",
    ],
)
def test_new_file_invalidates_check_or_listing(body):
    versions = record_inputs(body)
    assert is_current(versions)
    Path("data/new.txt").touch()
    assert not is_current(versions)


@pytest.mark.parametrize("body", ["glob.glob('*.txt')", "list(HERE.glob('*.txt'))"])
def test_glob_ignores_new_file_that_does_not_match(body):
    versions = record_inputs(body)
    Path("scores.csv").touch()
    assert versions and is_current(versions)


@pytest.mark.parametrize(
    "body",
    [
        "Path('log.txt').write_text('x'); Path('log.txt').read_text()",
        "Path('data/words.txt').write_text(Path('data/words.txt').read_text() + 'x')",
        "with closing(sqlite3.connect('data/words.db')) as db: db.execute('create table answers (text)')",
        "with tempfile.TemporaryDirectory() as name: shutil.unpack_archive(shutil.make_archive(name + '/a', 'tar', name), name)",  # noqa: E501
        "import time; time.sleep(0.02); pq.write_table(pa.table({'a': [1]}), 'a.parquet'); pq.read_table('a.parquet')",
        "Path(np.__file__).read_text(); Path(os.__file__).read_text(); Path(os.devnull).read_text()",
        f"from {get_storage_directory.__module__} import {get_storage_directory.__name__} as get_path\n"
        "    os.listdir(get_path('reader'))",
        "import inspect; inspect.getsource(build)",
        "'data'.upper(); len('data'); pd.Series('.')",
    ],
)
def test_outputs_libraries_and_cache_are_not_recorded(body):
    assert record_inputs(body) == {}


def test_hub_cache_is_not_recorded(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("data").absolute()))
    assert record_inputs("pq.read_table(HERE / 'data/words.parquet')") == {}


def test_temporary_file_does_not_hide_its_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert record_inputs("tempfile.NamedTemporaryFile().close(); Path('data/words.txt').read_text()")


def test_edit_during_job_invalidates_entry():
    edit_statement = "os.system('echo 2 >> data' + os.sep + 'words.txt')"
    assert not is_current(record_inputs(f"Path('data/words.txt').read_text(); {edit_statement}"))


@pytest.mark.parametrize("path", ["'data/words.txt'", "HERE / 'data/words.txt'", "Path('data/words.txt').resolve()"])
def test_entry_resolves_from_another_working_directory(path):
    versions = record_inputs(f"Path({path}).read_text()")
    with chdir("../other"):
        assert is_current(versions)
    write_inputs(2)
    with chdir("../other"):
        assert not is_current(versions)


@pytest.mark.parametrize(
    ("path", "expected"),
    [("'data/words.txt'", False), ("Path.cwd() / 'data/words.txt'", False), ("HERE / 'data/words.txt'", True)],
)
def test_same_name_in_working_directory_counts_only_for_relative_path(path, expected):
    versions = record_inputs(f"Path({path}).read_text()")
    with chdir("../other"):
        Path("data").mkdir()
        write_inputs(2)
        assert is_current(versions) == expected


def test_shared_cache_does_not_use_original_location():
    versions = record_inputs("Path('data/words.txt').read_text()")
    with chdir("../other"):
        assert not is_current(versions, use_original_location=False)


def test_copied_project_is_compared_with_its_own_files():
    versions = record_inputs("(HERE / 'data/words.txt').read_text()")
    with chdir(shutil.copytree(".", "../copy")):
        load_registry(["reader.py"])
        assert is_current(versions)
        write_inputs(2)
        assert not is_current(versions)


def test_file_outside_project_is_recorded_without_its_directory(tmp_path):
    (file := tmp_path / "other" / "vectors.txt").write_text("1")
    versions = record_inputs(f"Path({str(file)!r}).read_text()")
    assert "other" not in str(versions) and tmp_path.name not in str(versions)
    assert is_current(versions)
    file.write_text("2")
    assert not is_current(versions)


def test_secret_file_is_recorded_by_keyed_digest():
    Path("password.txt").write_text("hunter2")
    os.utime("password.txt", (0, 0))
    versions = record_inputs("Path('password.txt').read_text()")
    assert versions and compute_path_digest(Path("password.txt")) not in str(versions)


def test_many_files_are_recorded_as_their_directory():
    file_count = MAX_FILES_PER_DIRECTORY + 1
    for index in range(file_count):
        Path(f"data/{index}.vector").write_text("1")
    versions = record_inputs(f"[Path(f'data/{{index}}.vector').read_text() for index in range({file_count})]")
    assert list(versions) == ["read:data"]


def replace_text_from_file(item, random, language):
    item.text = Path("data/words.txt").read_text()
    return item


def test_perturbed_corpus_is_rebuilt_after_word_list_edit():
    corpus, specs = open_dataset(write_csv(make_posts())), {"words": PerturbationSpec("words", replace_text_from_file)}
    for value in (1, 2):
        write_inputs(value)
        assert apply_perturbation(corpus, "words", specs, np.arange(3), 0).list_source_texts()[0].strip() == str(value)
