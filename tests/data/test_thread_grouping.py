"""Grouping of rows into threads, and the warnings about their posts."""

from pathlib import Path

import pytest
from helpers import get_items_by_id, open_dataset, write_csv


def open_table(content, name="posts.csv", settings=""):
    Path(name).write_bytes(content.encode())
    Path("datasets.yaml").write_text(f"mine: {{path: {name}, {settings}}}", "utf-8")
    return open_dataset("mine")


def test_empty_and_letterless_texts_are_counted():
    table_dataset = open_table("text,label\n???? ???,x\n,y\n ,y\nfine,x\n")
    assert table_dataset.list_warnings() == [
        "2 of 4 examples have no text",
        "1 of 4 examples have a text with no letters",
    ]


@pytest.mark.parametrize(
    "content",
    [
        "thread,time,text,label\n1,2024-01-01,SOURCE,x\n3,2024-01-02,SOURCE,y\n3,2024-01-03,reply,y\n",
        "id,thread,time,text,label\n1,1,2024-01-01,SOURCE,x\n3,4,2024-01-02,SOURCE,y\n4,4,2024-01-03,reply,y\n",
        "id,thread,text,label\n1,1,SOURCE,x\n3,4,SOURCE,y\n4,4,reply,\n",
        "id,thread,time,text,label\n1,t,,SOURCE,x\n2,t,2024-01-01,reply,x\n4,u,,SOURCE,y\n",
        "id,thread,time,text,label\nb,a,2013-01-01,reply,x\na,a,2024-01-01,SOURCE,x\nc,c,,SOURCE,y\n",
        "id,thread,text,label\n2,1,reply,x\n1,1,SOURCE,x\n3,3,SOURCE,y\n",
    ],
    ids=["row number", "counters", "label", "no time", "matching id", "matching numeric id"],
)
def test_reply_is_never_selected_as_source(content):
    assert open_table(content).list_source_texts() == ["SOURCE", "SOURCE"]


def test_reply_predating_source_is_reported_and_excluded_from_window():
    lines = ["id,parent,text,label,time", "a,,one,x,2024-01-01", "b,a,early,,2013-01-01", "c,a,prompt,,2024-01-01"]
    table_dataset = open_table("\n".join([*lines, "d,,two,y,2024-01-01"]))
    assert table_dataset.list_warnings() == ["1 replies predate their source post and are excluded under --observe"]
    assert sorted(table_dataset.build_view("1d").posts["text"].to_pylist()) == ["one", "prompt", "two"]


def test_deep_reply_chain_resolves_to_source():
    chain = [
        {"id": index, "parent": index - 1 if index else "", "text": "a", "label": "" if index else "x"}
        for index in range(100)
    ]
    items = get_items_by_id(
        open_dataset(write_csv([*chain[::-1], {"id": "z", "parent": "", "text": "b", "label": "y"}]))
    )
    assert {item_id: len(item.posts) for item_id, item in items.items()} == {"0": 100, "z": 1}
