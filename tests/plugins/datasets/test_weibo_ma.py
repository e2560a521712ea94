import pytest
from corpus_files import list_post_tuples, write_file
from helpers import get_items_by_id, open_dataset


def make_record(post_id, parent_mid, time):
    return {"id": post_id, "mid": f"m{post_id}", "parent": parent_mid, "t": time, "uid": post_id, "text": f"t{post_id}"}


@pytest.mark.parametrize("subdirectory", ["", "rumdect"])
def test_weibo_ma_links_replies_by_mid_and_clamps_negative_delays(data_directory, subdirectory):
    root = data_directory / "weibo-ma" / subdirectory
    write_file(root / "Weibo.txt", "eid:1\tlabel:1\t1 2 3 4\n")
    records = [(1, None, 100), (2, "m1", 110), (3, "m2", 120), (4, "deleted", 50)]
    write_file(root / "Weibo" / "1.json", [make_record(*fields) for fields in records])
    expected = [("t1", 0, None), ("t4", 0, 0), ("t2", 10, 0), ("t3", 20, 2)]
    assert list_post_tuples(get_items_by_id(open_dataset("weibo-ma"))["1"]) == expected
