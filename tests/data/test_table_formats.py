"""Reading a single table in each supported format, and the errors for invalid ones."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from helpers import get_items_by_id, get_labels_by_id, open_dataset, write_csv

import rumorbench
from rumorbench import RumorbenchError

EXPECTED_ROWS = [
    {"id": "1234567890123456789", "text": "NA", "label": "谣言"},
    {"id": "1234567890123456788", "text": 'null, "quoted"\nand; more', "label": "news"},
    {"id": "007", "text": "=1+1", "label": "news"},
]
CLEAN_CSV = (
    "id,text,label\n1234567890123456789,NA,谣言\n"
    '1234567890123456788,"null, ""quoted""\nand; more",news\n007,=1+1,news\n'
)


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


@pytest.mark.parametrize(
    "content",
    [
        CLEAN_CSV,
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        "My posts\n,,\n\n" + CLEAN_CSV.replace("007", ",,\n\n007"),
        CLEAN_CSV.replace("id,text,label", " ID , Text ,LABEL").replace(",news\n0", ", News \n0"),
        "sep=;\n" + pd.DataFrame(EXPECTED_ROWS).to_csv(sep=";"),
        pd.DataFrame(EXPECTED_ROWS).to_csv(sep="\t"),
        pd.DataFrame(EXPECTED_ROWS[::-1]).to_csv(sep="|", index=False),
    ],
    ids=["clean", "windows", "title", "case", "semicolon", "tab", "reordered"],
)
def test_csv_dialects_yield_same_rows(content):
    assert read_sorted_rows("posts.csv", content) == EXPECTED_ROWS


def test_all_formats_yield_same_rows():
    frame = pd.DataFrame(EXPECTED_ROWS)
    frame.to_parquet("a.parquet")
    frame.to_json("b.json")
    frame.to_json("c.json", orient="records", indent=2)
    frame.to_json("d.jsonl", orient="records", lines=True)
    workbook = openpyxl.Workbook()
    for row in [["Title"], [], list(frame), *frame.to_numpy().tolist()]:
        workbook.active.append(row)
    workbook.active["B6"].data_type = "s"
    workbook.save("e.xlsx")
    assert [read_sorted_rows(name) for name in ("a.parquet", "b.json", "c.json", "d.jsonl", "e.xlsx")] == [
        EXPECTED_ROWS
    ] * 5


def test_merged_cell_applies_to_each_spanned_row():
    workbook = openpyxl.Workbook()
    for row in [["Title"], ["text", "label", "event"], [], ["a", "rumor", "flood"], ["b"], ["c", "news"], ["d"]]:
        workbook.active.append(row)
    for cells in ("A1:C1", "A2:A3", "B2:B3", "B4:B5", "B6:B9", "C4:C6"):
        workbook.active.merge_cells(cells)
    workbook.save("merged.xlsx")
    frame = open_dataset("merged.xlsx").to_pandas().sort_values("text").fillna("")
    assert list(zip(frame["text"], frame["label"], frame["event"], strict=True)) == [
        ("a", "rumor", "flood"),
        ("b", "rumor", "flood"),
        ("c", "news", "flood"),
        ("d", "news", ""),
    ]


def test_unquoted_tsv_preserves_quotes():
    rows = read_sorted_rows("posts.tsv", 'id\ttext\tlabel\n3\t"open\ta\n2\tmiddle\tb\n1\t"Hi" he said"\ta\n')
    assert [row["text"] for row in rows] == ['"open', "middle", '"Hi" he said"']


def test_numeric_labels_and_ids_are_read_as_strings():
    lines = [{"id": 12345678901234567891, "text": "a", "label": 1.0}, {"id": 1, "text": "b", "label": 0}]
    rows = read_sorted_rows("posts.jsonl", "\n".join(map(json.dumps, lines)))
    assert [(row["id"], row["label"]) for row in rows] == [("12345678901234567891", "1"), ("1", "0")]


def test_gb18030_file_requires_encoding_option():
    content = "text,label\n这是谣言,假\n这是新闻,真\n".encode("gb18030")
    with pytest.raises(RumorbenchError, match=r"line 2.*--encoding"):
        read_sorted_rows("posts.csv", content)
    assert rumorbench.data_info("posts.csv", encoding="gb18030")["language"] == "zh"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,x\nb,\nc,y\nd,NA\n", "lines 3, 5: the label is empty"),
        ("text,label\na,x\nb,X\n", "lines 2, 3: all have the label 'x'"),
        ("id,text,label\n1,a,x\n2,b,y\n1,c,y\n", "lines 2, 4: the id 1 is duplicated"),
        ("id,text,label\n1.23457E+18,a,x\n2,b,y\n", "line 2: the id 1.23457E\\+18 has lost digits"),
        ("text,label\na,x\nb, and c,y\n", "line 3 has 3 cells but the header has 2"),
        ('text,label\n"a,x\nb,y\n', "line 2: unexpected end of data"),
        ("body,class\na,x\n", "requires the columns label, text, but has body, class"),
        ("text,label,Label\na,x,y\n", "more than one column is named 'label'"),
        ("text,label\n", "no rows"),
        ("text,label,split\na,x,train\nb,y,later\n", "line 3: the split 'later'"),
        ("text,label,time\na,x,01/02/2024\nb,y,\n", "line 2: '01/02/2024' may be day/month/year or month/day/year"),
        ("text,label,time\na,x,soon\nb,y,\n", "line 2: cannot parse the time 'soon'"),
        ("id,text,label,parent\n1,a,x,2\n2,b,y,1\n", "leads to a cycle"),
        ("id,text,label,parent\n1,a,x,\n2,b,y,1\n", "lines 2, 3: one thread has conflicting labels"),
    ],
)
def test_invalid_table_error_names_file_lines_and_reason(content, message):
    with pytest.raises(RumorbenchError, match=f"posts.csv.*{message}"):
        read_sorted_rows("posts.csv", content)


def test_deeply_nested_json_is_rejected():
    with pytest.raises(RumorbenchError, match="nested too deeply"):
        read_sorted_rows("posts.json", "[" * 100_000)


@pytest.mark.parametrize("columns", [["thread", "parent"], ["parent"]])
def test_replies_are_sorted_regardless_of_row_order(columns):
    rows = [
        {"id": "c", "thread": "T", "parent": "b", "time": "2024-01-01 00:02", "text": "third", "label": ""},
        {"id": "a", "thread": "T", "parent": "", "time": "2024-01-01 00:00", "text": "first", "label": "x"},
        {"id": "b", "thread": "T", "parent": "a", "time": "2024-01-01 00:01", "text": "second", "label": "x"},
        {"id": "d", "thread": "U", "parent": "", "time": "", "text": "alone", "label": "y"},
    ]
    items = get_items_by_id(
        open_dataset(
            write_csv([{column: row[column] for column in ("id", "time", "text", "label", *columns)} for row in rows])
        )
    )
    actual_posts = [(post.text, post.time, post.parent) for post in items["a"].posts]
    assert (sorted(items), actual_posts) == (["a", "d"], [("first", 0, None), ("second", 60, 0), ("third", 120, 1)])


def test_label_case_width_and_period_are_normalized():
    labels = ["rumor", "Rumor.", "ｒｕｍｏｒ", "news"]
    table_dataset = open_dataset(
        write_csv([{"text": f"post {index}" * bool(index), "label": label} for index, label in enumerate(labels)])
    )
    assert table_dataset.compute_counts()["classes"] == {"news": 1, "rumor": 3}
    assert table_dataset.list_warnings() == ["1 of 4 examples have no text"]
