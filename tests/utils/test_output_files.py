"""Output never overwrites an input or a user's file."""

import os
import shutil
from pathlib import Path

import pytest

from rumorbench import RumorbenchError
from rumorbench._utils.files import stage_replacement, write_atomically
from rumorbench._utils.output_files import read_page, remove_page, validate_output_path, write_output, write_page

requires_symlinks = pytest.mark.skipif(os.name == "nt", reason="making a symbolic link takes a privilege on Windows")


def read_files(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def write_file(name, text="user"):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "output_path", ["data/posts.csv", "data/../data/posts.csv", "absent/../data/posts.csv", "hard.csv", "data/new.csv"]
)
def test_output_path_that_resolves_to_input_is_rejected(output_path):
    Path("hard.csv").hardlink_to(write_file("data/posts.csv"))
    with pytest.raises(RumorbenchError, match="input"):
        write_output(
            Path(output_path),
            b"generated",
            [Path("data") if "new" in output_path else Path("data/posts.csv").resolve()],
        )
    assert read_files(Path()) == {"data/posts.csv": b"user", "hard.csv": b"user"}


@requires_symlinks
def test_symlink_between_output_and_input_is_rejected():
    table = write_file("data/posts.csv").resolve()
    Path("link.csv").symlink_to(table)
    Path("linked").symlink_to("data")
    write_file("other/keep.txt").with_name("inside.csv").symlink_to(table)
    for output, source in [("link.csv", table), (table, "link.csv"), ("linked/new.csv", "data"), (table, "other")]:
        with pytest.raises(RumorbenchError, match="input"):
            validate_output_path(Path(output), [Path(source)])


def test_output_replaces_file_but_not_directory():
    write_file("results/user.txt")
    write_output(write_file("out.csv"), b"generated", [write_file("posts.csv"), Path("absent.csv")])
    with pytest.raises(RumorbenchError, match="is a directory"):
        write_output(Path("results"), b"generated", [])
    with pytest.raises(OSError, match="results"):
        write_atomically(Path("results"), b"generated")
    with pytest.raises(OSError, match="results"), stage_replacement(Path("results")) as temporary_path:
        temporary_path.mkdir()
    assert read_files(Path()) == {"results/user.txt": b"user", "posts.csv": b"user", "out.csv": b"generated"}


@pytest.mark.parametrize("name", ["README.md", "index.html", "figure.svg", "boards.txt"])
def test_page_is_overwritten_or_removed_only_if_unmodified(name):
    page = Path(name)
    assert write_page(page, b"one\ntwo\n") and write_page(page, b"three\n")
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    crlf_content = page.read_bytes()
    assert read_page(page) == b"three\n"
    assert write_page(page, b"three\n") and page.read_bytes() == crlf_content
    for edited_content in (b"Mine. " + crlf_content, crlf_content + b"Mine.", b""):
        page.write_bytes(edited_content)
        remove_page(page)
        assert not write_page(page, b"four")
        assert (read_page(page), page.read_bytes()) == (None, edited_content)
    page.write_bytes(crlf_content)
    remove_page(page)
    assert not page.exists()


def test_renamed_copy_of_page_counts_as_user_file():
    write_page(Path("ced.md"), b"board")
    shutil.copy("ced.md", "submitted.md")
    assert read_page(Path("submitted.md")) is None
