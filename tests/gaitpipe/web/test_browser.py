"""Each job, done as a user does it, in Chromium against the real command."""

import base64
import shutil
import zipfile
from datetime import date

import pytest
from playwright.sync_api import expect

from gaitpipe.gallery import Gallery
from tests.gaitpipe.fakes import wait_until
from tests.gaitpipe.passes import log_passes
from tests.gaitpipe.web.browsing import (
    PATIENCE,
    UNHURRIED,
    button,
    choose,
    chromium,
    confirm,
    needs_chromium,
    wait_for_first,
)
from tests.gaitpipe.web.serving import SAMPLES, files_beside, served

_DAYS = (date(2026, 1, day) for day in range(1, 32))

pytestmark = [pytest.mark.browser, needs_chromium]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "door").mkdir()
    with served(
        folder / "people.db", "--watch", "door", "--keep-days", "7", "--keep-pictures"
    ) as app:
        yield app


@pytest.fixture
def empty(browser, running):
    """A page as narrow as a phone, on an empty gallery.

    No script may fail, and nothing may be loaded from elsewhere.
    """
    with Gallery.open(running.gallery) as gallery:
        gallery.log.discard(event.id for event in gallery.log.kept())
        for name in gallery.people():
            gallery.remove(name)
    faults = []

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message)

    def check_request(request):
        if not request.url.startswith((running.link, "data:")):
            faults.append(request.url)

    options = {
        "base_url": running.link,
        "viewport": {"width": 390, "height": 800},
        "reduced_motion": "reduce",
    }
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        context.add_init_script(UNHURRIED)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", check_message)
        page.on("request", check_request)
        page.goto(".")
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not faults


@pytest.fixture
def page(empty, running, enrolled):
    """The same, once another program has enrolled the sample people."""
    with Gallery.open(enrolled) as samples, Gallery.open(running.gallery) as gallery:
        for entry in samples.entries():
            gallery.add(entry.name, samples.walk(entry.id))
    empty.reload()
    return empty


@pytest.fixture
def counts(running):
    """Gives each person's number of walks."""

    def count():
        with Gallery.open(running.gallery) as gallery:
            return {name: len(gallery.entries(name)) for name in gallery.people()}

    return count


def drop(page, file):
    transfer = page.evaluate_handle(
        """([name, data]) => {
            const transfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
            transfer.items.add(new File([bytes], name));
            return transfer;
        }""",
        [file.name, base64.b64encode(file.read_bytes()).decode()],
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})


def record(page):
    button(page, "Record with the camera").click()
    button(page, "Start recording").click()
    expect(page.get_by_text("kB recorded")).to_be_visible()
    button(page, "Stop and use it").click()
    expect(page.get_by_text("Chosen:")).to_contain_text("Recording")


def test_the_first_minute_needs_no_filming(empty, counts):
    page = empty
    button(page, "Try simulated walkers").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_text("3 of 4 walks named")).to_be_visible()
    expect(page.locator(".answer h2")).to_have_text(["walker-a", "walker-b", "walker-c", "Unknown"])

    page.get_by_role("link", name="People").click()
    button(page, "Remove them").click()
    confirm(page, "Remove them")
    expect(page.get_by_text("Nobody is here yet")).to_be_visible()
    assert not counts()


def test_enrol_a_dropped_clip_and_a_recording(empty, counts):
    page = empty
    name = "<b>Zoë</b> & co"
    page.goto("enrol")
    page.get_by_placeholder("Their name").fill(name)
    drop(page, SAMPLES / "people/walker-a/1.mp4")
    record(page)
    expect(page.get_by_text("Chosen: 1.mp4, Recording")).to_be_visible()

    button(page, "Enrol").click()
    expect(page.get_by_label("This person has agreed")).to_be_focused()
    page.keyboard.press("Space")
    button(page, "Enrol").click()
    expect(page.get_by_text("1 new walk enrolled. 1 file gave no usable walk.")).to_be_visible()
    expect(page.get_by_role("link", name=name)).to_be_visible()
    # The fake camera shows no walker, but its recording must have been read.
    for picture in ("The walker in the scene", "The walker's outline", "A picture from the clip"):
        page.get_by_alt_text(picture).scroll_into_view_if_needed()
        expect(page.get_by_alt_text(picture)).not_to_have_js_property("naturalWidth", 0)
    assert counts() == {name: 1}


def test_enrol_a_folder_of_people(empty, walks, counts):
    page = empty
    page.goto("enrol")
    choose(page, "Choose a folder", walks / "people")
    page.get_by_placeholder("Their name").fill("Everyone")
    button(page, "Enrol").click()
    expect(page.get_by_label("All these folders show the same person")).to_be_focused()
    page.get_by_label("Several").check()
    button(page, "Enrol").click()
    expect(page.get_by_label("The inner ones: walker-")).to_be_focused()
    page.get_by_label("The inner ones").check()
    expect(page.locator("[data-part=list]")).to_contain_text("walker-e")
    agreed = page.get_by_label("Each of these people has agreed")
    agreed.check()

    choose(page, "Choose a folder", walks / "probes/stranger-a")
    expect(page.locator("[data-part=list]")).to_contain_text("stranger-a")
    expect(agreed).not_to_be_checked()
    agreed.check()
    button(page, "Enrol").click()
    expect(page.get_by_text("11 new walks enrolled")).to_be_visible()
    assert counts() == {f"walker-{letter}": 2 for letter in "abcde"} | {"stranger-a": 1}
    button(page, "Clear these results").click()
    expect(page.get_by_role("dialog")).to_contain_text("Undo buttons go")


def test_identify_then_confirm_and_undo_by_keyboard(page, counts):
    page.goto("identify")
    choose(page, "Choose clips", SAMPLES / "probes/walker-b.mp4")
    expect(page.get_by_text("1 of 1 walk named")).to_be_visible()
    video = page.locator("video")
    assert video.evaluate("(video) => video.play().then(() => video.videoWidth)") == 640

    button(page, "This is walker-b").press("Enter")
    expect(page.get_by_text("Enrolled as")).to_be_visible()
    expect(page.locator(".answer")).to_be_focused()
    assert counts()["walker-b"] == 3
    button(page, "Undo").press("Enter")
    expect(button(page, "This is walker-b")).to_be_visible()
    assert counts()["walker-b"] == 2

    with page.expect_download() as download:
        page.get_by_role("link", name="Download outlines").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert any(name.endswith("0001.png") for name in archive.namelist())


def test_sort_split_join_discard_and_name(empty, walks, counts):
    page = empty
    page.goto("sort")
    choose(page, "Choose a folder", walks / "people")
    expect(page.get_by_text("10 walks, in")).to_be_visible()

    def group_of(name):
        return page.locator("section[id^=group]", has_text=f"/{name}/")

    for box in page.get_by_label("/walker-a/").all():
        box.check()
    button(page, "Make a new group").click()
    expect(page.get_by_text("They are a new group")).to_be_visible()
    expect(page.locator("section[id^=group]").last).to_contain_text("/walker-a/")
    page.get_by_label("/walker-a/1").check()
    button(page, "Make a new group").click()
    expect(group_of("walker-a")).to_have_count(2)
    first = group_of("walker-a").first.get_attribute("id").removeprefix("group-")
    group_of("walker-a").last.get_by_label("The group to join").select_option(first)
    button(group_of("walker-a").last, "Join").click()
    expect(group_of("walker-a")).to_have_count(1)

    group_of("walker-a").get_by_label("Who is this?").fill("A")
    group_of("walker-a").get_by_label("has agreed").check()
    button(group_of("walker-a"), "Enrol").click()
    expect(page.get_by_text("Enrolled as")).to_be_visible()
    button(group_of("walker-b"), "Discard").click()
    confirm(page, "Discard")
    expect(page.get_by_text("8 walks, in")).to_be_visible()
    assert counts() == {"A": 2}


def test_find_rename_move_merge_and_erase(page, counts):
    expect(page.get_by_text("The check found nothing to mend")).to_be_visible()
    page.get_by_label("Find a name").fill("R-A")
    expect(page.locator(".person:visible")).to_have_count(1)
    page.locator(".person:visible").click()
    expect(page.get_by_text("Toward the camera: missing")).to_be_visible()

    page.get_by_label("New name").fill("walker-b")
    button(page, "Rename").click()
    expect(page.locator("#toast")).to_contain_text("already has")
    page.get_by_label("New name").fill("A")
    button(page, "Rename").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("A")

    oldest = page.locator(".walk").last
    oldest.get_by_text("Move or remove").click()
    oldest.get_by_label("Whose?").fill("walker-b")
    button(oldest, "Move").click()
    expect(page.get_by_role("heading", name="1 walk")).to_be_visible()
    page.goto(".")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("A")
    page.get_by_label("Their other name").fill("walker-c")
    button(page, "Merge").click()
    expect(page.get_by_role("dialog")).to_contain_text("walks of A to walker-c?")
    confirm(page, "Merge")
    expect(page.get_by_role("heading", level=1)).to_have_text("walker-c")

    button(page, "Erase this person").click()
    confirm(page, "Cancel")
    assert counts() == {"walker-b": 3, "walker-c": 3, "walker-d": 2, "walker-e": 2}
    button(page, "Erase this person").click()
    confirm(page, "Erase this person")
    expect(page.locator(".person strong")).to_have_text(["walker-b", "walker-d", "walker-e"])


def test_a_refused_form_can_be_sent_again_before_the_page_has_refreshed(page):
    page.locator(".person", has_text="walker-a").click()
    page.get_by_label("New name").fill("walker-b")
    page.evaluate(
        """() => {
            const send = fetch;
            const never = new Promise(() => {});
            window.fetch = (url, how) => (url === location.href ? never : send(url, how));
        }"""
    )
    button(page, "Rename").click()
    expect(page.locator("#toast")).to_contain_text("already has")
    page.get_by_label("New name").fill("A")
    with page.expect_response("**/api/people/rename", timeout=20_000) as renamed:
        button(page, "Rename").click()
    assert renamed.value.ok


def test_live_events_come_by_themselves_and_an_unknown_can_be_named(page, running, counts):
    page.goto("live")
    expect(page.get_by_text("Nobody has walked by yet")).to_be_visible()
    shutil.copyfile(SAMPLES / "probes/stranger-a.mp4", running.gallery.parent / "door/1.mp4")
    stranger = page.locator(".event", has_text="Unknown")
    stranger.scroll_into_view_if_needed()
    expect(stranger.get_by_alt_text("The walker", exact=True)).not_to_have_js_property(
        "naturalWidth", 0
    )
    stranger.get_by_text("Name", exact=True).click()
    stranger.get_by_label("Who is this?").fill("New")
    stranger.get_by_label("has agreed").check()

    shutil.copyfile(SAMPLES / "probes/walker-d.mp4", running.gallery.parent / "door/2.mp4")
    expect(page.locator(".event h3")).to_have_text(["walker-d", "Unknown"])
    button(stranger, "Confirm").click()
    expect(page.locator(".event .heading")).to_have_text(["walker-d Automatic", "New ✓ Confirmed"])
    assert counts()["New"] == 1, "what was typed and ticked must outlast the page's refreshing"
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "New" in download.value.path().read_text(encoding="utf-8")


@pytest.fixture
def review(page, running, probe):
    """The review of a new day: two walks each of walker-b and a stranger, and one of walker-c."""
    walks = map(probe, ["walker-b", "stranger-a", "walker-c", "walker-b", "stranger-a"])
    day = next(_DAYS)
    log_passes(running.gallery, walks, day=day, subject=None)
    page.goto("review")
    expect(page.locator(".question")).to_have_count(3)

    def logged():
        with Gallery.open(running.gallery) as gallery:
            return [event.subject or event.confirmed for event in gallery.log.events(day)]

    return logged


def test_review_by_keyboard(page, review):
    cards = page.locator(".question")
    expect(cards.first).to_be_focused()
    expect(cards.first.get_by_role("heading")).to_have_text("Is this walker-b?")
    page.keyboard.press("1")
    expect(cards).to_have_count(2)
    expect(cards.first).to_be_focused()
    page.keyboard.press("j")
    page.keyboard.press("v")
    expect(cards).to_have_count(1)
    assert review() == ["walker-b", False, True, "walker-b", False]

    expect(cards.first).to_be_focused()
    page.keyboard.type("nVivi 1")
    page.keyboard.press("Enter")
    expect(page.get_by_label("has agreed")).to_be_focused()
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert review() == ["walker-b", "Vivi 1", True, "walker-b", "Vivi 1"]
    page.keyboard.press("u")
    expect(cards).to_have_count(1)
    assert review() == ["walker-b", False, True, "walker-b", False]


def test_every_walk_that_a_click_would_name_is_in_sight(page, running, probe):
    day = next(_DAYS)
    log_passes(running.gallery, [probe("walker-b")] * 8, day=day, subject=None)
    page.goto(f"review?day={day}")
    expect(page.locator(".question input:checked:visible")).to_have_count(8)
    page.keyboard.press("v")
    expect(page.get_by_text("8 walks marked as a visitor's")).to_be_visible()


def test_review_on_a_phone_with_large_text(page, review):
    page.evaluate("document.documentElement.style.fontSize = '24px'")
    for tab in page.get_by_role("navigation").get_by_role("link").all():
        expect(tab).to_be_in_viewport(ratio=1)
    card = page.locator(".question").first
    card.get_by_alt_text("The walker", exact=True).first.scroll_into_view_if_needed()
    expect(card.get_by_alt_text("The walker", exact=True).first).to_have_js_property(
        "naturalWidth", 30
    )
    card.get_by_role("checkbox").nth(1).uncheck()
    button(card, "A visitor").click()
    expect(
        page.locator("#changes > form").get_by_text("1 walk marked as a visitor's")
    ).to_be_in_viewport()
    assert review() == [True, False, False, False, False]


def test_open_pages_follow_another_program_s_changes(page, review, running, counts, tmp_path):
    with Gallery.open(running.gallery) as gallery:
        gallery.rename("walker-b", "B")
    expect(page.get_by_role("heading", name="Is this B?").first).to_be_visible()

    page.goto("enrol")
    page.get_by_placeholder("Their name").fill("b")
    expect(page.get_by_text("will be added to B")).to_be_visible()
    with Gallery.open(running.gallery) as gallery:
        gallery.rename("B", "walker-b")
    page.get_by_label("has agreed").check()
    page.get_by_placeholder("Their name").fill("Another")
    expect(page.get_by_label("has agreed")).not_to_be_checked()

    page.goto(".")
    page.locator(".person", has_text="walker-a").click()
    button(page, "Erase this person").click()
    with Gallery.open(running.gallery) as gallery:
        gallery.rename("walker-a", "A")
        gallery.rename("walker-e", "walker-a")
    confirm(page, "Erase this person")
    expect(page.locator("#toast")).to_contain_text("nothing was done")
    assert len(counts()) == 5

    expect(page.get_by_role("heading", level=1)).to_have_text("A")
    button(page, "Erase this person").click()
    with Gallery.open(running.gallery) as gallery:
        gallery.rename("walker-d", "D")
    confirm(page, "Erase this person")
    expect(page.locator(".person")).to_have_count(4)
    assert "A" not in counts(), "a change to somebody else holds up nothing"


def test_a_reload_asks_before_losing_a_recording_and_leaves_nothing_of_an_upload(empty, running):
    page = empty
    questions = []

    def stay_only_the_first_time(dialog):
        questions.append(dialog.type)
        if len(questions) == 1:
            dialog.dismiss()
        else:
            dialog.accept()

    page.on("dialog", stay_only_the_first_time)
    page.goto("enrol")
    page.get_by_placeholder("Their name").fill("New")
    page.get_by_label("has agreed").check()
    record(page)
    page.evaluate("setTimeout(() => location.reload())")
    wait_for_first(page, questions)
    expect(page.get_by_text("Chosen: Recording")).to_be_visible()

    # The recording arrives, and the next file never does.
    drop(page, SAMPLES / "people/walker-a/1.mp4")
    page.evaluate("""() => {
        const { send } = XMLHttpRequest.prototype;
        XMLHttpRequest.prototype.send = function (file) {
            if (file.name !== "1.mp4") send.call(this, file);
        };
    }""")
    button(page, "Enrol").click()
    expect(page.get_by_role("progressbar")).to_be_in_viewport()
    wait_until(lambda: any(name.startswith("Recording") for name in files_beside(running.gallery)))
    page.evaluate("setTimeout(() => location.reload())")
    expect(button(page, "Enrol")).to_be_visible()
    assert questions == ["beforeunload"] * 2
    expect(page.get_by_text("Copying", exact=True)).to_have_count(0)
    wait_until(
        lambda: not any(name.startswith("Recording") for name in files_beside(running.gallery))
    )
