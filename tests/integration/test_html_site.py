"""The HTML leaderboard site. The browser tests need Chromium or Chrome on the PATH."""

import re
import shutil
from pathlib import Path
from statistics import median

import pytest
from helpers import make_posts, run_in_process, write_csv
from playwright.sync_api import sync_playwright

import rumorbench

BROWSER_PATH = shutil.which("chromium") or shutil.which("google-chrome")
PHONE_VIEWPORT = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    paths = [write_csv(make_posts(seed=seed), directory / f"set{seed}.csv") for seed in (1, 2)]
    run_in_process(["majority", "tfidf-svm"], paths, perturb="typos", out=directory / "runs")
    return directory / "runs"


@pytest.fixture(scope="module")
def browser():
    if not BROWSER_PATH:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER_PATH)


@pytest.fixture
def page(browser, site_directory):
    with browser.new_page(offline=True, viewport=PHONE_VIEWPORT) as page:
        page.goto((site_directory / "index.html").as_uri())
        yield page
        assert page.page_errors() == []


def list_html_files(site_directory):
    return [site_directory / "index.html", *site_directory.glob("pages/*.html")]


def test_index_page_summarizes_strict_results(site_directory):
    records = [
        record
        for record in rumorbench.leaderboard(site_directory, write=False).rows
        if (record["detector"], record["protocol"], record["perturbation"]) == ("tfidf-svm", "story", None)
    ]
    median_drop = median(record["drop"] for record in records)
    index_page = (site_directory / "README.md").read_text("utf-8")
    assert "Which detector should I use? **tfidf-svm.**" in index_page
    assert "rank 1 on 2 of 2 leaderboards (2 with no tie)." in index_page
    assert f"The median over 2 leaderboards is {median_drop:z.3f}." in index_page
    for record in records:
        assert f"| {record['macro_f1']:.3f} | {-record['drop']:+z.3f} | tfidf-svm | story |" in index_page
    assert index_page.count("| typos |") == 4


def test_links_resolve_to_exactly_the_generated_files(site_directory):
    html_paths = list_html_files(site_directory)
    targets = {
        (path.parent / link).resolve()
        for path in html_paths
        for link in re.findall('(?:href|src)="(.*?)"', path.read_text("utf-8"))
        if not link.startswith("data:")
    }
    assert len(html_paths) == 5
    assert targets == {path.resolve() for path in [*html_paths, *site_directory.glob("figures/*.svg")]}


def test_obsolete_page_is_removed_unless_user_modified(site_directory):
    shutil.copytree(site_directory, "runs")
    modified_path = Path("runs/pages/set2.html")
    modified_path.write_text(modified_path.read_text("utf-8") + "edited", "utf-8")
    shutil.rmtree("runs/results/set2")
    for path in Path("runs/results").glob("*/*/majority-*"):
        path.unlink()
    rumorbench.leaderboard()
    assert {path.stem for path in Path("runs/pages").iterdir()} == {"set1", "set2", "detector.tfidf-svm"}


def test_key_findings_fit_in_phone_viewport(page):
    box = page.locator(".key-findings").bounding_box()
    assert box["y"] + box["height"] < PHONE_VIEWPORT["height"]


def test_pages_load_images_and_have_no_horizontal_overflow_on_phone(page, site_directory):
    for path in list_html_files(site_directory):
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(element => element.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_VIEWPORT["width"]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_keyboard_can_follow_links_sort_and_filter(page):
    def focus_with_tab_key(text):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == text:
                return
        pytest.fail(f"Tab never reaches {text}")

    def list_visible_detectors():
        return page.locator("table:visible").first.locator("tbody tr:visible a").all_inner_texts()

    focus_with_tab_key("set1")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    svm, majority = "tfidf-svm (shared process)", "majority (shared process)"
    assert list_visible_detectors() == [svm, majority]
    focus_with_tab_key("Rank")
    page.keyboard.press("Enter")
    assert list_visible_detectors() == [majority, svm]
    page.get_by_label("Filter rows").press_sequentially("SVM")
    assert list_visible_detectors() == [svm]
    for key in ("Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert page.locator("h2:visible").all_inner_texts() == ["Protocol: paper"]
