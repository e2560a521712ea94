from pathlib import Path

import pytest
from cue_project import invoke_cli
from helpers import make_posts, run_in_process, write_csv
from plugin_packages import install_plugin

import rumorbench
from rumorbench import RumorbenchError


@pytest.fixture
def broken_plugin(monkeypatch):
    install_plugin(monkeypatch, "faulty", "faulty_plugin", "import no_such_library")


def test_broken_plugin_is_listed_with_its_error(broken_plugin):
    assert "[broken] ModuleNotFoundError: No module named 'no_such_library'" in invoke_cli("list", "detectors").stdout


def test_broken_plugin_does_not_affect_other_detectors(broken_plugin):
    assert run_in_process("majority", write_csv(make_posts()), "paper").rows[0]["status"] == "ok"


def test_unknown_detector_error_names_broken_plugin(broken_plugin):
    with pytest.raises(RumorbenchError, match=r"faulty.* is broken"):
        run_in_process("its-detector", write_csv(make_posts()))


def test_name_conflict_error_names_both_packages(monkeypatch):
    source = "from rumorbench import DetectorSpec, hookimpl\n"
    source += "@hookimpl\ndef rumorbench_detectors(): return [DetectorSpec('mrsd', int)]"
    install_plugin(monkeypatch, "other", "other_plugin", source)
    with pytest.raises(RumorbenchError, match="both rumorbench and other provide the detector 'mrsd'"):
        rumorbench.installed("detectors")


def test_misspelled_hook_raises():
    Path("typo.py").write_text("from rumorbench import hookimpl\n@hookimpl\ndef rumorbench_detector(): return []")
    with pytest.raises(RumorbenchError, match=r"typo\.py.*unknown hook 'rumorbench_detector'"):
        rumorbench.installed("detectors", plugins=["typo.py"])


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("import settings", r"KeyError: 'large' \(settings.py, line 2: SIZE = SIZES\['large'\]\)"),
        ("json.loads('{')", r"JSONDecodeError.*\(mine.py, line 2: json.loads"),
        ("if True", r"SyntaxError.*\(mine.py, line 2: if True\)"),
    ],
)
def test_plugin_import_error_shows_line_of_user_code(statement, expected_message):
    Path("settings.py").write_text("SIZES = {}\nSIZE = SIZES['large']\n")
    Path("mine.py").write_text(f"import json\n{statement}\n")
    with pytest.raises(RumorbenchError, match=expected_message):
        rumorbench.installed("detectors", plugins=["mine.py"])
