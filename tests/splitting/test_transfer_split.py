from random import Random

import pytest
from helpers import make_posts, write_csv

import rumorbench
from rumorbench import RumorbenchError


def find_excluded_ids(target_rows, source_rows):
    source_rows = [row | {"id": f"s{row['id']}"} for row in source_rows]
    assignments = rumorbench.splits(
        write_csv(target_rows, "target.csv"), f"transfer:{write_csv(source_rows, 'source.csv')}"
    )
    return {row["id"] for row in source_rows} - {item_id for item_id, _, subset in assignments if subset != "test"}


def test_transfer_tests_whole_target_and_removes_duplicates_from_source():
    target_rows = make_posts(40)
    source_rows = [row | {"id": f"s{index}"} for index, row in enumerate(make_posts(60, seed=1))]
    source_rows[0]["text"] = target_rows[0]["text"] + "!"
    write_csv(target_rows, "target.csv")
    write_csv(source_rows, "source.csv")
    assignments = rumorbench.splits("target.csv", "transfer:source.csv")
    assert {item_id for item_id, _, subset in assignments if subset == "test"} == {row["id"] for row in target_rows}
    assert {item_id for item_id, _, subset in assignments if subset != "test"} == {row["id"] for row in source_rows[1:]}


def test_transfer_rejects_different_classes():
    with pytest.raises(RumorbenchError, match="classes differ"):
        rumorbench.splits(
            write_csv(make_posts(40), "target.csv"), f"transfer:{write_csv(make_posts(classes='ab'), 'other.csv')}"
        )


def test_transfer_removes_paraphrase_of_target_story():
    target_rows, source_rows = make_posts(40), make_posts(60, seed=1)
    target_rows[0]["text"] = "hostages are held inside a chocolate cafe in sydney, police say"
    source_rows[0]["text"] = "a gunman has taken hostages at a sydney cafe"
    assert "sp0" in find_excluded_ids(target_rows, source_rows)


def test_transfer_keeps_texts_that_are_similar_by_chance():
    rng, vocabulary = Random(0), [f"{Random(seed).getrandbits(24):06x}" for seed in range(70)]
    target_rows, source_rows = (
        [row | {"text": " ".join(rng.sample(vocabulary, 10))} for row in make_posts(80)] for _ in range(2)
    )
    assert len(find_excluded_ids(target_rows, source_rows)) <= 4
