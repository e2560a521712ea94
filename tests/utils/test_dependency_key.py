from rumorbench._utils.dependency_key import DependencyKey, DependencyType, select_versions, split_version


def test_key_with_colon_in_name_round_trips():
    key = DependencyType.FILE.format_key("C:/words.txt")
    assert key == "file:C:/words.txt"
    assert DependencyKey.from_string(key) == (DependencyType.FILE, "C:/words.txt")


def test_undefined_type_parses_as_unknown():
    assert DependencyKey.from_string("service:api").type is DependencyType.UNKNOWN


def test_select_versions_returns_names_of_one_type():
    versions = {"model:org/encoder": "a1", "module:model": "b2 model.py", "featurizer:bert": "c3"}
    assert select_versions(versions, DependencyType.MODEL) == {"org/encoder": "a1"}


def test_split_version_separates_location_only_for_files_and_modules():
    assert split_version("module:helper", "b2 src/helper.py") == ("b2", " src/helper.py")
    assert split_version("library:numpy", "numpy 2.6") == ("numpy 2.6", "")
