from pathlib import Path

import pytest
from helpers import make_posts, run_in_process, write_csv

import rumorbench
from rumorbench.plugin.registry import load_registry
from rumorbench.reports.paper.references import References

FIRST, SECOND = "@misc{li2020, title={First corpus}}", "@misc{li2020, title={Second corpus}}"


def test_each_work_with_colliding_key_is_listed_and_cited():
    references = References({"first": FIRST}, {"second": SECOND})
    assert references.bibtex == "@misc{li2020, title={First corpus}}\n\n@misc{li2020-2, title={Second corpus}}\n"
    assert list(map(references.format_citation, (FIRST, SECOND))) == [r"~\cite{li2020}", r"~\cite{li2020-2}"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([FIRST, SECOND.replace("li2020", "Li2020")], {"Li2020-2": "Li2020"}),
        ([FIRST, SECOND, "@misc{li2020-2, title={Third}}"], {"li2020-3": "li2020"}),
        ([f"{FIRST} {SECOND}"], {"li2020-2": "li2020"}),
        (["@misc{k, title={T}, year=2020}", "@misc{k, title={T}, year=2021}"], {"k-2": "k"}),
        (["@misc{k, url={a.org}}", "@misc{k, url={b.org}}"], {"k-2": "k"}),
    ],
    ids=["case", "suffix in use", "one line", "year", "no title"],
)
def test_different_works_get_unique_keys(texts, expected):
    assert References({str(index): text for index, text in enumerate(texts)}, {}).renamed_keys == expected


def test_one_work_with_different_optional_fields_is_listed_once():
    longer = '@misc{li2020,\n  title = "First {C}orpus",\n  pages = {1--2},\n}'
    references = References({"first": FIRST}, {"second": longer})
    assert (references.bibtex, references.format_citation(longer)) == (FIRST + "\n", r"~\cite{li2020}")


def test_entry_with_non_ascii_key_is_kept():
    entry = "@misc{müller2020, title={Title}}"
    assert References({"posts": f"{FIRST}\n{entry}"}, {}).bibtex.endswith(entry + "\n")


def test_bundled_entries_have_no_key_collision():
    registry = load_registry()
    references = References(
        {name: spec.info.bibtex for name, spec in registry.datasets.items()},
        {name: spec.bibtex for name, spec in registry.detectors.items()},
    )
    assert references.renamed_keys == {}


@pytest.mark.parametrize("names", [("first", "second"), ("posts", "posts")])
def test_cite_lists_both_datasets_with_colliding_keys(names):
    for seed, (name, entry) in enumerate(zip(names, (FIRST, SECOND), strict=True)):
        path = write_csv(make_posts(40, seed), f"posts{seed}.csv")
        Path(f"{seed}.yaml").write_text(f"{name}: {{path: {path}, bibtex: '{entry}'}}")
        run_in_process("majority", f"{seed}.yaml", "random")
    bibtex = rumorbench.cite()
    assert [bibtex.count(text) for text in ("First corpus", "Second corpus", "{li2020,", "{li2020-2,")] == [1] * 4
