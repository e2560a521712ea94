from helpers import make_posts, run_in_process, write_csv


def test_transfer_runs_every_ordered_dataset_pair():
    write_csv(make_posts(40), "target.csv")
    write_csv([row | {"id": f"s{index}"} for index, row in enumerate(make_posts(60, seed=1))], "source.csv")
    rows = run_in_process("tfidf-svm", ["target.csv", "source.csv"], "transfer").rows
    assert {(row["dataset"], row["protocol"]) for row in rows} == {
        ("target", "transfer:source"),
        ("source", "transfer:target"),
    }
    assert min(row["accuracy"] for row in rows) > 0.75
