"""Digests of user code and versions of the libraries that it references."""

import ast
import importlib
import sys
from pathlib import Path

import pytest
from code_project import PROJECT_FILES, compute_digests, replace_in_file, write_files
from sklearn.linear_model import LogisticRegression

from rumorbench import Compute, RumorbenchError, sklearn_detector
from rumorbench.features.provider import FeatureProvider
from rumorbench.features.versions import FeaturizerSet, compute_dependencies
from rumorbench.plugin.registry import load_registry
from rumorbench.user_code.ast_hash import ParsedModule, parse_module
from rumorbench.user_code.file_recorder import FileRecorder
from rumorbench.user_code.modules import is_user_module
from rumorbench.user_code.source_hash import CodeHasher, compute_source_digest


def test_lambdas_closures_and_partials_have_distinct_digests():
    write_files(PROJECT_FILES)
    assert len(set(compute_digests())) == 9


@pytest.mark.parametrize(
    "name", ["helper.py", "pkg/__init__.py", "pkg/inner.py", "plain/deep/rule.py", "late.py", "setting.txt", "det.py"]
)
def test_edit_of_imported_module_or_read_file_changes_digest(name):
    write_files(PROJECT_FILES)
    before = compute_digests()
    replace_in_file(name, "1", "2")
    assert not set(compute_digests()) & set(before)
    replace_in_file(name, "2", "1")
    assert compute_digests() == before


@pytest.mark.parametrize("variable", ["ALPHA", "LATE"])
def test_environment_variable_read_at_import_changes_digest(variable, monkeypatch):
    write_files(PROJECT_FILES)
    before = compute_digests()
    monkeypatch.setenv(variable, "2")
    assert not set(compute_digests()) & set(before)


def test_ast_digest_is_stable_across_python_versions():
    text = b"class A(B):\n    @d\n    def f(self, x: int = 1, *, y):\n        return f'{x!r:>{y}} \\U0001fae8', {**y}\n"
    assert parse_module(text).digest == "504384d537868f8d"


def test_import_statement_has_one_digest_on_python_314_and_315(monkeypatch):
    for node_type in (ast.Import, ast.ImportFrom):
        if "is_lazy" not in node_type._fields:
            monkeypatch.setattr(node_type, "_fields", (*node_type._fields, "is_lazy"))
            monkeypatch.setattr(node_type, "is_lazy", 0, raising=False)
    assert ParsedModule(b"import os\nfrom pathlib import Path\n").digest == "f08f010e3b86dbc0"


LIBRARY = """
import importlib.util, sys, tempfile
from pathlib import Path
SCALE = 1
def generate_module():
    file = Path(tempfile.mkdtemp(dir="."), "generated.py").absolute()
    file.write_text("X = 1")
    for name in ("graph_library.generated", "generated_template"):
        spec = importlib.util.spec_from_file_location(name, file)
        sys.modules[name] = importlib.util.module_from_spec(spec)
"""
LIBRARY_PLUGIN = """
import graph_library
from rumorbench import DetectorSpec, hookimpl
@hookimpl
def rumorbench_detectors(): return [DetectorSpec("graph", lambda context: graph_library.generate_module())]
"""


@pytest.fixture
def install_library(monkeypatch):
    """A function that simulates `pip install --target`, and returns the code version of a dependent detector."""

    def install_version(directory, version="1.0", record="graph_library/__init__.py,,", entry_points=""):
        metadata = {"METADATA": f"Name: graph-library\nVersion: {version}\n", "RECORD": record}
        write_files(metadata | {"entry_points.txt": entry_points}, f"{directory}/graph_library.dist-info")
        if not Path(directory, "graph_library").exists():
            write_files({f"{directory}/graph_library/__init__.py": LIBRARY, "graph.py": LIBRARY_PLUGIN})
        monkeypatch.syspath_prepend(Path(directory).absolute())
        sys.modules.pop("graph_library", None)
        return CodeHasher().compute_version(load_registry(["graph.py"]).get_detector("graph").build)

    yield install_version
    for name in ("graph_library", "graph_library.generated", "generated_template"):
        sys.modules.pop(name, None)


def test_library_is_identified_by_version_in_any_directory(install_library):
    code_version = install_library("libs")
    assert code_version.libraries == {"graph_library": "graph-library==1.0"}
    assert code_version.module_names == {"rumorbench_file_graph"}
    assert install_library("site-packages") == code_version


def test_library_upgrade_invalidates_entry(install_library):
    versions = compute_dependencies(install_library("libs"), FileRecorder())
    assert FeaturizerSet({}).list_changed_keys(versions) == []
    install_library("libs", version="2.0")
    assert FeaturizerSet({}).list_changed_keys(versions) == ["library:graph_library"]


@pytest.mark.parametrize(
    ("directory", "options"),
    [("src", {"record": "_editable.pth,,"}), ("site-packages", {"entry_points": "[rumorbench]\ng = graph_library"})],
)
def test_editable_install_and_plugin_package_are_hashed_by_source(install_library, directory, options):
    before = install_library(directory, **options)
    replace_in_file(f"{directory}/graph_library/__init__.py", "SCALE = 1", "SCALE = 20")
    assert install_library(directory, **options).digest != before.digest


def test_module_that_library_generates_is_not_recorded(install_library):
    install_library("libs")
    provider = FeatureProvider(FeaturizerSet({}), Compute(), 0, None)
    with provider.featurizers.file_recorder.record():
        sys.modules["graph_library"].generate_module()
    provider.record_imports()
    assert provider.trace.used == {}
    assert not is_user_module("graph_library.generated", sys.modules["graph_library.generated"].__file__)


def test_estimator_parameters_change_digest():
    def hash_estimator(**settings):
        return compute_source_digest(sklearn_detector("lr", LogisticRegression(**settings)).build)

    assert (
        hash_estimator(class_weight={0: 2})
        == hash_estimator(class_weight={0: 2})
        != hash_estimator(class_weight={0: 3})
    )


@pytest.mark.parametrize(("old", "new"), [("= 1", "= 2"), ("+", "-")])
@pytest.mark.parametrize("was_hashed", [False, True])
def test_module_edited_after_import_raises_until_reloaded(old, new, was_hashed, monkeypatch):
    write_files({"user_module.py": "SHIFT = 1\ndef build(context): return context + SHIFT\n"})
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, "user_module", raising=False)
    user_module = importlib.import_module("user_module")
    before = was_hashed and compute_source_digest(user_module.build)
    replace_in_file("user_module.py", old, new)
    with pytest.raises(RumorbenchError, match=r"user_module\.py was modified.*Restart"):
        compute_source_digest(user_module.build)
    assert compute_source_digest(importlib.reload(user_module).build) != before
    del sys.modules["user_module"]
