"""The spec fields `ablation_of` and `family`, from the spec to the stored result, the tables and the records."""

import csv
import io

import numpy as np
import pytest
from helpers import make_posts, run_in_process, write_csv
from msgspec import UNSET
from msgspec.structs import replace

import rumorbench
from rumorbench import DetectorSpec
from rumorbench.plugin.registry import load_registry
from rumorbench.results.serialization import encode_stored_file
from rumorbench.results.store import ResultStore


class UniformDetector:
    def __init__(self, context):
        pass

    def fit(self, train, valid):
        pass

    def predict_proba(self, test):
        return np.full((len(test), 2), 0.5)


def run_specs(fields_by_name, **options):
    specs = [DetectorSpec(name, UniformDetector, **fields) for name, fields in fields_by_name.items()]
    return run_in_process(specs, write_csv(make_posts(40)), "random", **options)


def list_ablation_rows(**options):
    records = csv.DictReader(io.StringIO(rumorbench.table(**options).to_csv()))
    return [record["detector"].split()[0] for record in records if record["table"] == "ablation"]


def store_without_spec_fields():
    """Rewrite the stored results as they were before the spec had `family` and `ablation_of`."""
    store = ResultStore("runs")
    for result in store.list_results():
        store.write_result(replace(result, family=UNSET, ablation_of=UNSET))


def test_ablation_is_declared_and_not_inferred_from_name():
    run_specs({"net": {}, "net-gru": {}, "lite": {"ablation_of": "net"}})
    assert list_ablation_rows() == ["net", "lite"]


def test_explicit_ablations_replace_declared_ones():
    run_specs({"net": {}, "net-gru": {}, "lite": {"ablation_of": "net"}})
    assert list_ablation_rows(against="net", ablations="net-gru") == ["net", "net-gru"]


def test_same_settings_on_other_compute_are_no_ablation():
    run_specs({"net": {}}, repeats=2)
    assert len(run_specs({"net": {}}, threads=2).rows) == 2
    assert list_ablation_rows() == []


def test_declared_ablation_with_other_settings_is_not_compared_with_default_model():
    run_specs({"net": {}, "lite": {"ablation_of": "net", "params": {"width": 1}}}, settings={"lite.width": 2})
    assert list_ablation_rows() == []


def test_declaration_added_later_reaches_reused_result():
    run_specs({"net": {}, "lite": {}})
    run_specs({"net": {}, "lite": {"ablation_of": "net"}})
    assert list_ablation_rows() == ["net", "lite"]


def test_records_have_stored_family_or_default():
    run_specs({"net": {"family": "graph"}, "lite": {}})
    records = rumorbench.leaderboard(write=False).rows
    assert {record["detector"]: record["family"] for record in records} == {"net": "graph", "lite": "other"}


def test_results_without_spec_fields_use_installed_spec(monkeypatch):
    fields_by_name = {"net": {}, "lite": {"ablation_of": "net", "family": "graph"}}
    run_specs(fields_by_name)
    store_without_spec_fields()
    assert list_ablation_rows() == []
    registry = load_registry()
    registry.add_spec("detector", DetectorSpec("lite", UniformDetector, **fields_by_name["lite"]), "test")
    monkeypatch.setattr("rumorbench.api._installed_specs.load_registry", lambda: registry)
    assert list_ablation_rows() == ["net", "lite"]
    assert {record["family"] for record in rumorbench.leaderboard(write=False).rows} == {"graph", "other"}


def test_result_without_spec_fields_is_encoded_without_them():
    """`submit --check` compares bytes, so a submission that was written without the fields depends on this."""
    run_specs({"net": {}})
    store_without_spec_fields()
    [result] = ResultStore("runs").list_results()
    assert b'"family"' not in encode_stored_file(result)
    assert b'"ablation_of"' not in encode_stored_file(result)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mfcd-text", ("multimodal", "mfcd")), ("mmen-no-image", ("multimodal", "mmen")), ("cnn-gru", ("sequence", ""))],
)
def test_bundled_specs_declare_family_and_ablation(name, expected):
    spec = load_registry().detectors[name]
    assert (spec.family, spec.ablation_of) == expected
