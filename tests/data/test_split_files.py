"""Reading the three forms of an external split."""

from pathlib import Path

import pandas as pd
import pytest

from rumorbench import RumorbenchError
from rumorbench.data.readers.split_files import read_split_file

TEST_ONLY_FOLDS = {"0": {"11": "test", "12": "test"}, "1": {"13": "test"}}
EXPLICIT_FOLDS = {"0": {"11": "train", "12": "valid", "13": "test"}, "1": {"13": "train", "11": "test"}}


def read_table(text):
    Path("folds.csv").write_text(text, "utf-8", newline="")
    return read_split_file(Path("folds.csv"), None)


def read_directory(text_by_name):
    for name, text in text_by_name.items():
        (path := Path("folds", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="")
    return read_split_file(Path("folds"), None)


@pytest.mark.parametrize(
    "text",
    [
        "id,fold\n11,0\n12,0\n13,1\n",
        "\ufeffFolds of our paper\r\n\r\nFOLD; ID\r\n1;13\r\n0;11\r\n\r\n0; 12\r\n",
        "id\tfold\n11.0\t0.0\n12.0\t0.0\n13.0\t1.0\n",
        "id,fold,part\n11,0,test\n12,0,test\n13,1,test\n",
        "id,fold,split\n11,0,train\n12,0,test\n13,1,train\n",
    ],
    ids=["plain", "spreadsheet", "floats", "test rows only", "unrelated official split"],
)
def test_table_of_id_and_fold_gives_test_sets(text):
    assert read_table(text).folds == TEST_ONLY_FOLDS


@pytest.mark.parametrize("subset_column", ["part", "Split"])
def test_table_with_subset_column_gives_all_subsets(subset_column):
    rows = "11,0,Train\n12,0,dev\n13,0,TEST\n13,1,training\n11,1,test\n"
    assert read_table(f"id,fold,{subset_column}\n{rows}").folds == EXPLICIT_FOLDS


@pytest.mark.parametrize("subset_column", ["part", "split", "fold"])
def test_table_of_subset_names_is_one_fold(subset_column):
    assert read_table(f"id,{subset_column}\n11,train\n12,val\n13,test\n").folds == {"0": EXPLICIT_FOLDS["0"]}


def test_parquet_table_keeps_all_digits_of_integer_ids():
    pd.DataFrame({"id": [656955120626880512, 656955120626880513], "fold": [0, 1]}).to_parquet("folds.parquet")
    folds = read_split_file(Path("folds.parquet"), None).folds
    assert folds == {"0": {"656955120626880512": "test"}, "1": {"656955120626880513": "test"}}


def test_folds_are_sorted_by_number():
    assert list(read_table("id,fold\na,10\nb,2\nc,1\n").folds) == ["1", "2", "10"]


def test_fold_minus_one_is_listed_but_never_tested():
    split_file = read_table("id,fold\na,-1\nb,0\n")
    assert (split_file.folds, split_file.ids) == ({"0": {"b": "test"}}, {"a", "b"})


def test_repeated_row_is_counted():
    split_file = read_table("id,fold\n11,0\n12,0\n13,1\n11,0\n")
    assert (split_file.folds, split_file.repeated_row_count) == (TEST_ONLY_FOLDS, 1)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("id,fold\na,0\na,1\n", "line 3: the id a is tested in both fold 0 and fold 1"),
        ("id,fold,part\na,0,train\na,0,test\n", "line 3: the id a is in both train and test of fold 0"),
        ("id,fold,part\na,0,test\na,0,valid\n", "line 3: the id a is in both test and valid of fold 0"),
        ("id,fold,part\na,0,holdout\n", "line 2: the part 'holdout' is not train, valid or test"),
        ("id,fold,part\na,0,train\nb,0,test\nb,1,train\n", "fold 1 has no test ids"),
        ("id,fold,part\na,0,train\nb,0,test\na,1,test\n", "fold 1 has no training ids"),
        ("id,fold\na,0\nb,\n", "line 3: the fold is empty"),
        ("id,fold\na,0\nb,1\nc,#VALUE!\n", "line 4: the fold '#value!' is not an integer"),
        ("id,fold\na,0\n,1\n", "line 3: the id is empty"),
        ("id,fold\n6.56955E+17,0\n", r"line 2: .* lost digits .* Store the column as text\.$"),
        ("id,label\na,rumor\n", "requires the columns id and fold, .* but has id, label"),
    ],
)
def test_invalid_table_raises_with_location(text, expected_message):
    with pytest.raises(RumorbenchError, match=f"folds.csv.*{expected_message}"):
        read_table(text)


@pytest.mark.parametrize(
    ("name_format", "text_format"),
    [
        ("fold{fold}_{subset}.txt", "{}\n"),
        ("Twitter15_{subset}_{fold:02}_ids.TXT", "\ufeff{}\r\n\r\n"),
        ("split-{fold}/{subset}.csv", "label,ID\nrumor,{}\n"),
        ("{subset}{fold}.txt", "{}\trumor"),
    ],
)
def test_directory_of_id_lists_gives_all_subsets(name_format, text_format):
    text_by_name = {
        name_format.format(fold=int(fold), subset=subset): text_format.format(example_id)
        for fold, subset_by_id in EXPLICIT_FOLDS.items()
        for example_id, subset in subset_by_id.items()
    }
    assert read_directory(text_by_name).folds == EXPLICIT_FOLDS


def test_directory_reports_files_that_are_not_id_lists():
    split_file = read_directory({"train.txt": "a", "test.txt": "b", "labels.txt": "c", "dev.pkl": "", "README.md": ""})
    assert split_file.folds == {"0": {"a": "train", "b": "test"}}
    assert split_file.skipped_files == ["dev.pkl", "labels.txt"]


@pytest.mark.parametrize(
    ("text_by_name", "expected_message"),
    [
        ({"fold0_train.txt": "a\nb", "fold0_test.txt": "b"}, "fold0_train.txt, line 2: the id b is in both test and"),
        ({"fold0_test.txt": "a", "fold1_test.txt": "b", "valid.txt": "c"}, "valid.txt: its name has no fold number"),
        ({"train.txt": "a,b,c", "test.txt": "d"}, "train.txt: has all values on one line"),
        ({"train_test.txt": "a"}, "more than one of train, valid and test"),
        ({"ids.txt": "a"}, "contains no id lists"),
    ],
)
def test_invalid_directory_raises_with_location(text_by_name, expected_message):
    with pytest.raises(RumorbenchError, match=expected_message):
        read_directory(text_by_name)
