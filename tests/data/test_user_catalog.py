"""Entries of a user's datasets.yaml."""

from pathlib import Path

import pytest
from helpers import get_items_by_id, get_labels_by_id, make_posts, open_dataset, run_in_process, write_csv

import rumorbench
from rumorbench import RumorbenchError


def read_sorted_rows(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    table_dataset = open_dataset(name, **options)
    labels = get_labels_by_id(table_dataset)
    rows = [
        {"id": item_id, "text": item.source.text, "label": labels[item_id]}
        for item_id, item in get_items_by_id(table_dataset).items()
    ]
    return sorted(rows, key=lambda row: row["id"], reverse=True)


def test_deeply_nested_yaml_is_rejected():
    with pytest.raises(RumorbenchError, match="nested deeper"):
        read_sorted_rows("deep.yaml", "a: " + "[" * 100)


def test_catalog_entry_maps_columns_to_fields():
    write_csv([{"Body": row["text"], "Verdict": row["label"]} for row in make_posts()], "raw.csv")
    entry = "mine: {path: raw.csv, columns: {text: body, label: verdict}, language: zh, rumor_class: Rumor}"
    Path("datasets.yaml").write_text(entry)
    info = rumorbench.data_info("mine")
    assert (info["items"], info["language"], info["rumor_class"]) == (100, "zh", "rumor")
    assert {row["dataset"] for row in run_in_process("majority", "datasets.yaml", "paper").rows} == {"mine"}


def test_unknown_catalog_key_is_rejected():
    Path("datasets.yaml").write_text("mine: {path: raw.csv, colums: {}}")
    with pytest.raises(RumorbenchError, match=r"datasets\.yaml, entry 'mine'.*colums"):
        rumorbench.data_info("mine")


def test_language_aliases_are_normalized():
    write_csv(make_posts())
    for spelling in ("ZH", "zh-CN", "Chinese"):
        Path("mine.yaml").write_text(f"mine: {{path: posts.csv, language: {spelling}}}")
        assert open_dataset("mine.yaml").language == "zh"


def test_unknown_language_is_rejected():
    Path("mine.yaml").write_text("mine: {path: posts.csv, language: Mandarin}")
    with pytest.raises(RumorbenchError, match=r"mine\.yaml, entry 'mine': `language` must be a code"):
        open_dataset("mine.yaml")
