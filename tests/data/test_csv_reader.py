"""Quoting and row widths in delimited files."""

import csv
from pathlib import Path

import pytest
from helpers import open_dataset
from hypothesis import given
from hypothesis import strategies as st

from rumorbench import RumorbenchError
from rumorbench.data.catalog import ReadOptions
from rumorbench.data.readers.formats import read_raw_table
from rumorbench.data.readers.raw_table import ReadRequest


def open_table(content, name="posts.csv", settings=""):
    Path(name).write_bytes(content.encode())
    Path("datasets.yaml").write_text(f"mine: {{path: {name}, {settings}}}", "utf-8")
    return open_dataset("mine")


@pytest.mark.parametrize("title", ["", "Export\t2024\n"])
@pytest.mark.parametrize("events", [("\tevent", "\te"), ("", "")])
def test_stray_quotes_do_not_merge_tsv_rows(title, events):
    event_header, event_cell = events
    content = (
        f'{title}id\ttext\tlabel{event_header}\n1\t"He said\tx{event_cell}\n2\tplain\tx\n'
        f'3\tthat was all"\ty{event_cell}\n4\tlast\tx{event_cell}\n'
    )
    assert sorted(open_table(content, "posts.tsv").list_source_texts()) == [
        '"He said',
        "last",
        "plain",
        'that was all"',
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('text,label\n"He said,x\nplain,y\nthat was all",y\nlast,x\n', "line 2: a quoted cell spans lines"),
        ("label,text,\nrumor,Hello, world\nnews,b,\n", "line 2 has 3 cells but the header has 2"),
        ("id,text,time,label\n1,a,,x\n2,one half\rother half,,y\n", "line 3 has 2 cells but the header has 4"),
    ],
    ids=["stray quote", "unnamed column", "bare carriage return"],
)
def test_row_that_would_lose_text_is_rejected(content, message):
    with pytest.raises(RumorbenchError, match=message):
        open_table(content)


def test_quoting_option_resolves_ambiguous_multiline_cell():
    content = 'text,label\n"a,x\nb",y\nc,x\n'
    assert sorted(open_table(content, settings="quoting: true").list_source_texts()) == ["a,x\nb", "c"]
    assert sorted(open_table(content, settings="quoting: false").list_source_texts()) == ['"a', 'b"', "c"]


@given(texts=st.lists(st.text('a",;\n', min_size=1), min_size=1, max_size=5), separator=st.sampled_from(",;\t|"))
def test_csv_writer_output_round_trips(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("csv") / "posts.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "label"), *((text, "x") for text in texts)])
    assert (
        read_raw_table(path, ReadRequest(ReadOptions(), frozenset(["text"]), label_column="label"))
        .columns["text"]
        .to_pylist()
        == texts
    )
