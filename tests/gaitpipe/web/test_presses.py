"""A click or a key does what the user saw, however the page or the gallery has moved meanwhile."""

import shutil
from datetime import date

import pytest
from playwright.sync_api import expect

from gaitpipe.devices import Devices
from gaitpipe.gallery import Gallery
from gaitpipe.web import jobs
from tests.gaitpipe.cameras.servers import needs_openssl, self_signed
from tests.gaitpipe.fakes import restore
from tests.gaitpipe.web.browsing import (
    PATIENCE,
    button,
    choose,
    chromium,
    confirm,
    needs_chromium,
    wait_for_first,
)
from tests.gaitpipe.web.serving import served

pytestmark = [pytest.mark.browser, needs_chromium]

# The pages' clock stands still until a test moves it, so no press is too late on a busy machine.
STILL_CLOCK = "window.now = 0; performance.now = () => window.now;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, app):
    faults = []
    options = {
        "base_url": str(app.base_url),
        "reduced_motion": "reduce",
        "ignore_https_errors": True,
    }
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script(STILL_CLOCK)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert not faults


@pytest.fixture
def logged(gallery):
    """Gives each event's name, or else whether it is a visitor's, in the order of logging."""

    def names():
        with Gallery.open(gallery) as opened:
            events = sorted(opened.log.events(), key=lambda event: event.id)
        return [event.subject or event.confirmed for event in events]

    return names


@pytest.fixture
def cards(page, unknown):
    """The review's cards: two walks of walker-b, and one each of walker-c and walker-d."""
    unknown("walker-b", "walker-b", "walker-c", "walker-d")
    page.goto("review")
    expect(page.locator(".question")).to_have_count(3)
    return page.locator(".question")


def look(page):
    """Let the time pass in which a user takes in a page."""
    page.evaluate("window.now += 1000")


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def expect_toast(page, words):
    expect(page.locator("#toast")).to_contain_text(words)


def test_a_double_click_on_a_visitor_discards_one_group(page, unknown, logged):
    unknown("walker-b", "walker-c", "walker-d")
    page.goto("review")
    cards = page.locator(".question")
    spot = middle(button(cards.first, "A visitor"))
    page.mouse.click(*spot)
    expect(cards).to_have_count(2)
    page.mouse.click(*spot)
    expect_toast(page, "that press did nothing")
    assert logged() == [True, False, False]

    look(page)
    page.mouse.click(*spot)
    expect(cards).to_have_count(1)
    assert logged() == [True, True, False], "the next card's button does lie on the same spot"


@pytest.mark.parametrize("by", ["mouse", "key"])
def test_a_double_press_on_undo_takes_back_one_change(page, cards, logged, by):
    for left in (2, 1):
        look(page)
        page.keyboard.press("v")
        expect(cards).to_have_count(left)
    spot = middle(button(page.locator("#changes"), "Undo"))

    def press():
        if by == "mouse":
            page.mouse.click(*spot)
        else:
            page.keyboard.press("u")

    press()
    expect(cards).to_have_count(2)
    press()
    expect_toast(page, "that press did nothing")
    assert logged() == [True, True, False, False]


def test_keys_that_run_ahead_of_the_page_do_nothing(page, cards, logged):
    page.keyboard.press("v")
    expect(cards).to_have_count(2)
    look(page)
    held = []
    page.route("**/api/events/confirm", lambda route: held.append(route))
    page.keyboard.press("1")
    page.keyboard.press("u")
    expect_toast(page, "wasn't finished")
    wait_for_first(page, held).continue_()
    expect(cards).to_have_count(1)
    page.unroute("**/api/events/confirm")
    look(page)
    page.keyboard.press("2")
    expect_toast(page, "wasn't finished")
    page.keyboard.type("jv")
    expect(cards).to_have_count(0)
    assert logged() == [True, True, "walker-c", True], (
        "the 2 was meant to follow an undo that never came"
    )


@pytest.mark.parametrize("lost", ["u", "1"])
def test_no_card_takes_the_key_after_one_that_ran_ahead_of_the_first_change(
    page, cards, logged, lost
):
    held = []
    page.route("**/api/events/confirm", lambda route: held.append(route), times=1)
    page.keyboard.type(f"1{lost}")
    wait_for_first(page, held).continue_()
    expect(cards).to_have_count(2)
    look(page)
    page.keyboard.type("2jv")
    expect(cards).to_have_count(1)
    assert logged() == ["walker-b", "walker-b", True, False]


def test_the_next_name_can_be_typed_while_an_answer_is_on_its_way(page, cards, logged):
    held = []
    page.route("**/api/events/visitor", lambda route: held.append(route))
    page.keyboard.type("vjnwalk")
    wait_for_first(page, held).continue_()
    expect(cards).to_have_count(2)
    page.keyboard.type("er-c\n")
    expect(cards).to_have_count(1)
    assert logged() == [True, True, "walker-c", False]


def test_no_card_takes_the_key_after_one_that_was_refused(page, cards, logged):
    page.keyboard.press("v")
    expect(cards).to_have_count(2)
    page.keyboard.press("v")
    expect_toast(page, "that press did nothing")
    page.keyboard.type("2j1")
    expect(cards).to_have_count(1)
    assert logged() == [True, True, "walker-c", False]


def test_after_an_undo_the_keys_answer_the_question_that_came_back(page, cards, logged):
    second = cards.first.locator("button[data-key='2']").inner_text().removeprefix("No, it is ")
    page.keyboard.press("1")
    expect(cards).to_have_count(2)
    page.keyboard.press("u")
    expect(cards).to_have_count(3)
    expect(cards.first).to_be_focused()
    page.keyboard.press("2")
    expect(page.locator("#changes")).to_contain_text(second)
    assert logged()[:2] == [second, second]
    assert logged()[2:] == [False, False]


def test_a_walk_that_was_unticked_is_not_named_after_an_undo(page, cards, logged):
    cards.first.get_by_role("checkbox").last.uncheck()
    page.keyboard.press("v")
    expect(page.locator("#changes")).to_contain_text("1 walk")
    page.keyboard.press("u")
    expect_toast(page, "Undone")
    look(page)
    page.keyboard.press("v")
    expect(page.locator("#changes")).to_contain_text("1 walk")
    assert logged() == [True, False, False, False]


def test_walks_that_arrive_leave_an_open_card_as_it_was(page, cards, unknown, logged):
    cards.first.get_by_role("checkbox").last.uncheck()
    cards.first.get_by_label("Someone else").fill("Half a na")
    offered = cards.first.get_by_role("button").all_inner_texts()
    unknown("walker-b", "walker-b", time=f"{date.today()}T08:00")
    expect(page.get_by_text("6 unknown walks")).to_be_visible()

    assert [box.is_checked() for box in cards.first.locator(".tick input").all()] == [True, False]
    assert cards.first.get_by_role("button").all_inner_texts() == offered
    expect(cards.first.get_by_label("Someone else")).to_have_value("Half a na")
    page.keyboard.press("Escape")
    expect(cards.first).to_be_focused()
    page.keyboard.press("v")
    expect(page.locator("#changes")).to_contain_text("1 walk")
    assert logged() == [True, False, False, False, False, False]

    page.get_by_role("link", name="Group all the walks again").first.click()
    expect(cards.first.get_by_role("checkbox")).to_have_count(3)


def test_an_untick_outlasts_an_answer_from_elsewhere(page, unknown, app):
    first = unknown("walker-b", "walker-b", "walker-b")[0]
    page.goto("review")
    page.get_by_role("checkbox").last.uncheck()
    app.do("events/visitor", events=[first])
    expect(page.get_by_role("checkbox")).to_have_count(2)
    assert [box.is_checked() for box in page.get_by_role("checkbox").all()] == [True, False]


def test_a_key_whose_meaning_has_just_changed_does_nothing(page, cards, app, logged):
    app.do("people/merge", name="walker-b", into="walker-e")
    expect(cards.first.get_by_role("heading")).to_have_text("Is this walker-e?")
    page.keyboard.press("1")
    expect_toast(page, "that press did nothing")
    assert not any(logged())


def test_a_redrawing_that_moved_nothing_holds_up_no_press(page, cards, unknown, logged):
    unknown("walker-e")
    expect(cards).to_have_count(4)
    cards.nth(1).get_by_role("heading").click()
    page.keyboard.press("v")
    expect(cards).to_have_count(3)
    assert logged() == [False, False, True, False, False]


def test_a_click_does_nothing_where_another_card_has_just_slid_in(page, unknown, app, logged):
    first, _ = unknown("walker-b", "walker-c")
    page.goto("review")
    spot = middle(button(page, "A visitor").first)
    app.do("events/visitor", events=[first])
    expect(page.locator(".question")).to_have_count(1)
    page.mouse.click(*spot)
    expect_toast(page, "that press did nothing")
    assert logged() == [True, False]


def test_the_rest_of_a_name_is_not_taken_for_keys_when_its_card_goes(page, cards, app, logged):
    page.keyboard.type("nSt")
    app.do("events/visitor", events=[1])
    expect(page.get_by_text("3 unknown walks")).to_be_visible()
    look(page)
    page.keyboard.type("u Jovi")
    expect_toast(page, "while you were typing")
    assert logged() == [True, False, False, False]

    page.keyboard.press("Escape")
    page.keyboard.type("jv")
    expect(cards).to_have_count(2)
    assert logged() == [True, True, False, False]


@pytest.mark.parametrize("answer", ["Cancel", "All these are visitors"])
def test_a_double_click_in_a_question_does_not_reach_the_page(page, cards, logged, answer):
    page.keyboard.press("v")
    expect(cards).to_have_count(2)
    button(page, "All these are visitors").click()
    look(page)
    x, y = middle(button(page.get_by_role("dialog"), answer))
    place = f"position: fixed; left: {x - 20}px; top: {y - 10}px"
    rule = f"#changes button {{ {place} }}"
    page.evaluate("rule => document.styleSheets[0].insertRule(rule)", rule)
    page.mouse.click(x, y)
    expect(cards).to_have_count(2 if answer == "Cancel" else 0)
    before = logged()
    page.evaluate("window.now += 700")
    page.mouse.click(x, y)
    expect_toast(page, "that press did nothing")
    assert logged() == before


def test_quick_keys_are_taken_once_there_was_time_to_see_the_card(page, cards, logged):
    page.keyboard.press("v")
    expect(cards).to_have_count(2)
    page.keyboard.press("1")
    expect(cards).to_have_count(1)
    page.evaluate("window.now += 450")
    page.keyboard.press("1")
    expect(cards).to_have_count(0)
    assert logged() == [True, True, "walker-c", "walker-d"]


def test_a_key_for_the_next_card_does_nothing_if_that_went_too(page, cards, app, logged):
    def answer_the_next_card_too(route):
        app.do("events/confirm", events=[3], name="walker-c")
        route.continue_()

    page.route("**/api/events/confirm", answer_the_next_card_too)
    page.keyboard.press("1")
    expect(cards).to_have_count(1)
    page.keyboard.press("v")
    expect_toast(page, "that press did nothing")
    assert logged() == ["walker-b", "walker-b", "walker-c", False]


def test_all_are_visitors_is_refused_if_one_was_named_behind_the_question(page, cards, app, logged):
    button(page, "All these are visitors").click()
    app.do("events/confirm", events=[3], name="walker-c")
    expect(cards).to_have_count(2)
    confirm(page, "All these are visitors")
    expect_toast(page, "nothing was done")
    assert logged() == [False, False, "walker-c", False]


def test_a_walk_that_gets_an_old_id_after_a_restore_is_shown_by_its_own_pictures(
    page, unknown, gallery, tmp_path
):
    with Gallery.open(gallery) as opened:
        opened.backup(tmp_path / "backup.db")
    (first,) = unknown("walker-b")
    page.goto("review")
    pictures = page.locator(".tick img")
    shown = {each.get_attribute("src") for each in pictures.all()}
    restore(tmp_path / "backup.db", gallery)
    assert unknown("walker-c", time=f"{date.today()}T08:00") == [first]
    expect(page.locator(".tick")).to_contain_text("08:00")
    assert len(shown) == pictures.count() == 2
    assert not shown & {each.get_attribute("src") for each in pictures.all()}


def test_the_first_group_to_come_takes_the_keys(page, unknown):
    page.goto("review")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    unknown("walker-b")
    expect(page.locator(".question")).to_be_focused()


def test_on_a_phone_the_undo_bar_is_low_and_no_toast_covers_it_or_the_tabs(page, cards):
    page.set_viewport_size({"width": 390, "height": 800})
    for key, left in [("v", 2), ("v", 1), ("v", 0), ("u", 1)]:
        look(page)
        page.keyboard.press(key)
        expect(cards).to_have_count(left)
    expect_toast(page, "Undone")
    tabs, card, toast, bar = (
        page.locator(part).bounding_box() for part in ("nav", ".question", "#toast", "#changes")
    )
    assert tabs["y"] + tabs["height"] < toast["y"] < toast["y"] + toast["height"] < bar["y"]
    assert card["y"] + card["height"] <= bar["y"]
    expect(page.locator("#changes")).to_contain_text("Seen at 12:00:00")
    expect(page.locator("#changes img")).to_have_js_property("naturalWidth", 30)


def test_nothing_floats_over_a_person_s_walks(page):
    page.goto(".")
    page.locator(".person").first.click()
    walks = page.locator(".cards").bounding_box()
    panel = page.locator("section", has_text="Erase this person").bounding_box()
    assert panel["y"] > walks["y"] + walks["height"]


def test_a_file_that_can_t_be_read_costs_only_its_own_line(page, probe, tmp_path):
    files = [shutil.copy(probe("walker-a"), tmp_path / name) for name in ("gone.npz", "here.npz")]
    page.goto("enrol")
    page.get_by_placeholder("Their name").fill("walker-a")
    choose(page, "Choose clips", files)
    expect(page.get_by_text("Chosen: gone.npz")).to_be_visible()
    files[0].unlink()
    button(page, "Enrol").click()
    expect(page.get_by_text("1 new walk enrolled")).to_be_visible()
    expect(page.locator("li", has_text="gone.npz")).to_contain_text("couldn't read this file")


def test_an_upload_that_was_cut_shows_up_and_can_be_finished(page, app, probe, monkeypatch):
    monkeypatch.setattr(jobs, "UPLOAD_PAUSE", 1000)
    app.prepare("identify", {"1.npz": probe("walker-a")})
    page.goto("identify")
    monkeypatch.setattr(jobs, "UPLOAD_PAUSE", 0)
    page.get_by_text("Never started").click()
    button(page, "Go on with those that came").click()
    expect(page.get_by_text("1 of 1 walk named")).to_be_visible()


@needs_openssl
def test_devices_notices_a_pairing_and_a_revoked_device_can_pair_again(page, gallery, tmp_path):
    def pair(code):
        page.get_by_label("Code").fill(code)
        page.get_by_label("A name for this device").fill("Phone")
        button(page, "Pair").click()
        expect(page.get_by_role("heading", name="People")).to_be_visible()

    devices = Devices(gallery)
    pem = self_signed(tmp_path / "app.pem", "IP:127.0.0.1")
    with served(gallery, "--port", "0", "--tls-cert", pem) as remote:
        page.goto(remote.link)
        pair(remote.link.partition("code=")[2])
        page.get_by_role("link", name="Devices").click()
        button(page, "Pair another device").click()
        code = page.locator(".note strong")
        devices.pair(code.inner_text(), "Tablet")
        expect(page.get_by_role("heading", name="Tablet")).to_be_visible()
        expect(code).to_have_count(0)

        devices.revoke(devices.all()[0].id)
        pair(devices.new_code())
