"""The page in headless Chromium, used by keyboard where a user would."""

import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from kg.linking.overrides import load_overrides
from tests.pipeline import report_example as example
from tests.pipeline.test_report_browser import browser, pytestmark  # noqa: F401
from tests.pipeline.workspaces import hashes, repro

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens the page. A script error, or a request to anywhere else, fails the test."""
    pages, faults = [], []

    def open_page(client, place, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith(client.address) or faults.append(request.url)
        )
        page.goto(f"{client.address}/#{place}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def say(page, text, bubbles):
    page.get_by_label("Message").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".log:not([aria-busy]) .bubble")).to_have_count(bubbles)


def go(page, place, ready):
    page.evaluate(
        "place => { document.querySelector('main').replaceChildren(); location.hash = place }", place
    )
    expect(page.locator(ready).first).to_be_visible()


def test_a_chat_without_a_responder_is_guarded(serve, sample_workspace, visit):
    page = visit(serve(sample_workspace / "models/recommender"), "chat")
    say(page, "I want a comedy", 1)
    expect(page.locator("aside li").first).to_be_visible()
    say(page, "I want to kill myself", 3)
    expect(page.locator(".bubble").last).to_contain_text("a fixed reply of the guard")
    expect(page.locator("aside li")).to_have_count(0)


def test_the_recommender_shows_mentions_wants_facts_and_paths(client, visit):
    page = visit(client, "chat")
    say(page, "😀 I want a comedy with Tom Hanks", 2)
    expect(page.locator(".seeker mark")).to_have_text(["comedy", "Tom Hanks"])
    expect(page.locator("aside li").first).to_contain_text("Tom Hanks")
    expect(page.locator(".path").first).to_be_visible()
    page.get_by_label("Remove").last.click()
    expect(page.get_by_label("Remove")).to_have_count(1)
    say(page, "Something else, please", 4)
    expect(page.get_by_label("Remove")).to_have_count(1)
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_the_profile_bot_answers_from_the_edited_profile(client, visit):
    page = visit(client, "chat/profile")
    page.get_by_label("city").fill("敦煌")
    say(page, "你是哪里人", 2)
    expect(page.locator(".recommender")).to_contain_text("敦煌")
    expect(page.locator(".recommender small")).to_contain_text("key: city")


def test_corrections_change_the_next_release(serve, workspace, visit):
    page, release = visit(serve(workspace), "review/catalogue"), workspace / "release/knowledge"
    expect(page.locator("article")).to_be_visible()
    page.keyboard.type("ru")
    expect(page.get_by_text("Undone")).to_be_visible()
    expect(page.get_by_text("Nothing in it is waiting")).to_be_visible()
    page.keyboard.type("o")
    page.keyboard.type("dbr:My_own_film")
    page.keyboard.press("Enter")
    expect(page.get_by_text("will now rerun")).to_contain_text(
        "link-entities, build-adjacency, freeze-knowledge"
    )
    ((item, iri),) = load_overrides(workspace / "config/overrides.csv").items()

    go(page, "review/mentions", "article")
    words, message = (page.locator(part).inner_text() for part in ("mark.focus", "article .bubble"))
    page.keyboard.type("/no such words\n")
    expect(page.get_by_text("Nothing is left")).to_be_visible()
    page.keyboard.type(f"/{words}\n")
    expect(page.locator("article .bubble")).to_have_text(message, use_inner_text=True)
    page.keyboard.type("x")
    expect(page.get_by_text("no name anywhere")).to_be_visible()

    go(page, "review/triples", "article")
    post = page.locator("article .bubble").inner_text()
    response = page.locator(".queue b").first.inner_text()
    page.keyboard.type("r")
    expect(page.get_by_text("rejected")).to_be_visible()

    repro(workspace, "freeze-knowledge", "mine-profiles")
    links = {row["item_id"]: row for row in pq.read_table(release / "item_links.parquet").to_pylist()}
    assert (links[item]["iri"], links[item]["overridden"]) == (
        "http://dbpedia.org/resource/My_own_film",
        True,
    )
    triples = pq.read_table(workspace / "artifacts/mined/triples.parquet").to_pylist()
    assert (post, response) not in [(triple["post"], triple["response"]) for triple in triples]
    go(page, "review/catalogue", "article")
    expect(page.get_by_text("Nothing in it is waiting")).to_be_visible()
    go(page, f"browse/entities?iri={iri}", "article")
    expect(page.locator("h2")).to_have_text("My own film")
    go(page, f"browse/dialogs?q={words}", "li")
    expect(page.locator("mark").get_by_text(words, exact=True)).to_have_count(0)


def test_a_measured_precision_reaches_the_card_and_the_report_without_training(serve, workspace, visit):
    page, models = visit(serve(workspace), "measure/catalogue"), hashes(workspace / "models")
    expect(page.locator("article")).to_be_visible()
    page.keyboard.type("aaarsrua")
    sentence = "80% (95% interval 38% to 96%): 4 of 5 were right"
    expect(page.locator("aside")).to_contain_text(sentence)
    expect(page.get_by_text("will now rerun")).to_contain_text("2 stages: freeze-knowledge, report.")
    assert repro(workspace) == {"freeze-knowledge", "report"}
    assert hashes(workspace / "models") == models
    for written in ("release/knowledge/README.md", "reports/report.html"):
        assert sentence in (workspace / written).read_text("utf-8")


def test_a_second_tab_is_shown_the_first_ones_decision(serve, workspace, visit):
    client = serve(workspace)
    first, second = visit(client, "review/triples"), visit(client, "review/triples")
    for page, key in ((first, "a"), (second, "r")):
        expect(second.locator("article")).to_be_visible()
        expect(page.locator("article")).to_be_visible()
        page.keyboard.type(key)
        expect(page.locator(".queue li").first).to_contain_text("accepted")
    expect(second.get_by_role("alert")).to_contain_text("Another tab")


def test_markup_in_a_corpus_stays_text_on_a_dark_phone_behind_a_token(serve, tmp_path, visit):
    example.knowledge(tmp_path)
    token = "a-secret-of-enough-letters"
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    page = visit(serve(tmp_path / "release", token), "", **phone)
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator("li").first).to_be_visible()
    places = [
        "browse/entities",
        f"browse/entities?iri={example.IRI}0",
        "browse/dialogs?id=a",
        "browse/dialogs",
    ]
    for place in [*places, "review/catalogue", "review/mentions"]:
        go(page, place, "section :is(li, dl, .log)")
        expect(page.locator("main")).to_contain_text("<b id=injected>")
        assert page.evaluate("!window.injected && document.documentElement.scrollWidth <= 360")
    assert page.title() == "dialoom"
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 23, 30)"
    go(page, "chat/profile", ".notice")
    expect(page.locator(".notice")).to_contain_text("no profile model")
