"""The report as headless Chromium shows it."""

import os
import shutil
from contextlib import chdir

import pytest
from playwright.sync_api import sync_playwright

from pipeline.stages import report
from pipeline.workspace import layout
from tests.pipeline import report_example as example

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS, chromium_sandbox=not is_root)


def opened(browser, path, width=1200):
    """The page, and the addresses that it asked for."""
    page, requests = browser.new_page(offline=True, viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    return page, requests


@pytest.fixture(scope="module")
def example_report(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    example.knowledge(root)
    example.profiles(root)
    with chdir(root):
        report.run()
    return root / layout.REPORT


@pytest.fixture(scope="module")
def page(browser, example_report):
    return opened(browser, example_report)[0]


def cells(rows):
    return [row.locator("th, td").all_inner_texts() for row in rows.all()]


def chart(page, title):
    texts = page.locator("figure", has_text=title).locator("span").all_inner_texts()
    return dict(zip(texts[::2], texts[1::2], strict=True))


def test_text_from_the_data_stays_text(page):
    assert page.locator("#injected, script").count() == 0
    assert page.title() == "dialoom report"
    for section in ("stages", "links", "graph", "triples", "evaluation"):
        assert example.MARKUP in page.inner_text(f"#{section}")


def test_stages_show_their_rows_and_drop_reasons(page):
    rows = cells(page.locator("#counts tr"))
    assert ["link-entities", "1,200", "1,197", "3"] in rows
    assert ["empty text", "2"] in rows


def test_links_are_counted_and_marked(page):
    assert page.locator(".share b").all_inner_texts() == ["60.0%", "50.0%", "50.0%"]
    assert chart(page, "items by status") == {"linked": "3", "ambiguous": "1", "absent": "1"}
    dialog = page.locator("#links .dialog").first
    assert dialog.locator("mark.linked").all_inner_texts() == ["Alien (1979)", "ridley scott"]
    assert dialog.locator("mark.unlinked").all_inner_texts() == [example.MARKUP]
    assert "😱 I liked Alien (1979) → Alien (film) by ridley scott" in dialog.inner_text()


def test_only_doubtful_links_are_up_for_review(page):
    assert [row[1] for row in cells(page.locator("#doubtful tr"))[1:]] == ["Dune", "Heat (1995)"]


def test_graph_charts_leave_out_inverse_edges(page):
    assert chart(page, "Edges by relation") == {"starring": "2"}
    assert chart(page, "Entities by degree") == {"0": "1", "1": "2", "2–3": "1"}
    bars = page.locator("figure", has_text="Entities by degree").locator("rect").all()
    short, long, _ = (bar.bounding_box()["width"] for bar in bars)
    assert long == pytest.approx(2 * short, abs=1) and short > 20


def test_words_are_shaded_by_cosine_and_the_position_is_marked(page):
    assert chart(page, "Triples by key") == {"hobby": "2", "age": "1"}
    assert page.locator(".chosen span").all_inner_texts() == ["18", "岁", "小提琴"]
    tokens = page.locator(".labelled", has_text="钢琴").locator(".token")
    colours = tokens.evaluate_all("tokens => tokens.map(token => getComputedStyle(token).backgroundColor)")
    opacities = [float(colour.rstrip(")").split(",")[-1]) for colour in colours]
    assert opacities[0] == 0 < opacities[1] < opacities[2] < opacities[3]


def test_a_falling_loss_is_drawn_falling(page):
    dots = [dot.bounding_box() for dot in page.locator("figure.line").first.locator("circle").all()]
    assert dots[0]["x"] < dots[1]["x"] < dots[2]["x"]
    assert dots[1]["y"] - dots[0]["y"] == pytest.approx(3 * (dots[2]["y"] - dots[1]["y"]), abs=1)
    assert dots[2]["y"] > dots[0]["y"]


def test_metrics_stand_beside_their_baselines(page):
    rows = cells(page.locator("table", has_text="popularity").locator("tr"))
    assert rows == [["", "model", "popularity"], ["recall@10", "0.190\n(0.178–0.200)", "0.057"]]


def assert_stands_alone_in_a_narrow_window(browser, path):
    page, requests = opened(browser, path, width=340)
    assert requests == [path.as_uri()]
    for summary in page.locator("summary").all():
        summary.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    return page


def test_long_words_do_not_widen_the_page(browser, example_report):
    assert_stands_alone_in_a_narrow_window(browser, example_report)


def test_the_sample_report_has_every_part(browser, sample_workspace):
    page = assert_stands_alone_in_a_narrow_window(browser, sample_workspace / layout.REPORT)
    assert page.locator("section").count() == 6
    for part in ("#links .dialog mark.linked", "#doubtful td", ".chosen", "polyline", "#evaluation .reply"):
        assert page.locator(part).count(), part
    assert "popularity" in page.inner_text("#evaluation")
