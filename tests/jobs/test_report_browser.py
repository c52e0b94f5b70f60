"""The report's page in Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys

from tests.jobs.made_up import MARKUP, made_up_run, report, task

CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs Chromium and its driver")]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    expert = ["[List] <logs>", "[Unlock] <old_log>", "[Copy] <old_log>", "[Quit]"]
    failing = ["[List] <logs>", "[Copy] <old_log>", "[Quit]"]
    about = {"description": "Keep the café's records", "activity": "Back up", "expert": expert}
    line = [f"[Write] <{MARKUP}>"]
    others = [task(number, activity="Open", mean_lcs=0.9) for number in range(3000)]
    others.append(task("markup", line, line, description=MARKUP, activity=MARKUP, fail_index=0, reason=f"!{MARKUP}"))
    first = task("copy", failing, mean_lcs=0.75, fail_index=1, reason="old_log is locked", **about)
    runs = [
        made_up_run(folder / name, [*others, last])
        for name, last in (("a", first), ("b", task("copy", expert, **about)))
    ]
    report(folder, *runs)
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in (
        "headless",
        "disable-gpu",
        "disable-quic",
        "disable-background-networking",
        "disable-component-update",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:  # Chromium refuses to start as root otherwise
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


@pytest.fixture
def page(browser, address):
    """Whatever a test does, the page must log no error and fetch nothing. A blocked request would be logged."""
    browser.get(address)
    yield browser
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def find(page, selector):
    return page.find_element("css selector", selector)


def texts(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def press(page, *keys):
    ActionChains(page).send_keys(*keys).perform()


def test_the_keyboard_finds_a_task_whose_failing_step_is_marked_and_explained(page):
    assert texts(page, "#count") == ["3002 of 3002 tasks."]
    press(page, "/", 'CAFE unlock "old log"', Keys.ENTER)
    assert texts(page, "article h3") == ["Keep the café's records"]
    assert texts(page, ".verdict") == ["Fails at step 2", "Runs"]
    assert texts(page, "article table:first-child tbody tr") == [
        "1 [List] <logs> = [List] <logs>",
        "[Unlock] <old_log>",
        "2 [Copy] <old_log> = [Copy] <old_log>",
        "Fails: old_log is locked",
        "3 [Quit] = [Quit]",
    ]
    assert [texts(page, f"td.{kind}") for kind in ("failing", "missed", "unreached")] == [
        ["[Copy] <old_log>"],
        ["[Unlock] <old_log>"],
        ["[Quit]"],
    ]
    assert len({find(page, cell).value_of_css_property("background-color") for cell in ("td.failing", "td.step")}) == 2
    press(page, " nowhere")
    assert texts(page, "#count") == ["0 of 3002 tasks."] and not texts(page, "article")


def test_a_long_list_is_drawn_a_part_at_a_time_and_can_be_filtered_and_ordered(page):
    assert len(texts(page, "article h3")) == 25
    find(page, "#more").send_keys(Keys.ENTER)
    assert texts(page, "article h3") == [f"Task {number}" for number in range(50)]
    assert page.switch_to.active_element.text.startswith("Task 25")
    for first in ("Keep the café's records", MARKUP, "Keep the café's records"):  # lowest, highest, largest gap
        find(page, "[name=order]").send_keys(Keys.DOWN)
        assert find(page, "article h3").text == first
    for count in (3001, 2):  # runs, fails
        find(page, "[name=failure]").send_keys(Keys.DOWN)
        assert texts(page, "#count") == [f"{count} of 3002 tasks."]


def test_the_tables_sort_and_lead_to_their_tasks(page):
    find(page, "#activities thead th:nth-child(3) button").send_keys(Keys.ENTER)
    assert texts(page, "#activities tbody th") == ["Back up", "Open", MARKUP]
    for row in ("#activities tbody tr:first-child", "#failures tbody tr:last-child"):
        find(page, f"{row} button").send_keys(Keys.ENTER)
        assert texts(page, "article h3") == ["Keep the café's records"]


def test_markup_is_shown_as_it_was_written(page):
    press(page, "/", "onerror")
    assert texts(page, "article h3") == [MARKUP]
    assert texts(page, "td.failing") == [f"[Write] <{MARKUP}>"] * 2
    assert texts(page, "td.reason") == [f"Fails: !{MARKUP}"] * 2
    assert not texts(page, "#planted")


def test_the_charts_load_and_the_page_follows_the_colour_scheme(page):
    assert page.execute_script("return [...document.images].map((image) => image.naturalWidth > 0)") == [True] * 8
    for scheme, sign in (("light", 1), ("dark", -1)):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        back, text = (find(page, "body").value_of_css_property(name) for name in ("background-color", "color"))
        assert sign * (int(back[5:].split(",")[0]) - int(text[5:].split(",")[0])) > 150
