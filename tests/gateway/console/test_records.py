"""Signing in, subjects, the audit trail, and other sites in the same browser."""

import sqlite3
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from ridgeline.store import Actor
from ridgeline_client import Check, Enrollment
from ridgeline_client.errors import NotFound

from ..conftest import png
from .conftest import MARKUP

SCREENS = {
    "enrol": ["Register"],
    "search": ["Identify", "Verify"],
    "amend": ["Subjects"],
    "review": ["Review", "Subjects"],
    "audit": ["Audit trail"],
    "admin": ["Register", "Identify", "Verify", "Review", "Subjects", "Audit trail"],
}
FROM_ELSEWHERE = """async (console) => {
    const subjects = `${console}/v1/galleries/default/subjects`;
    const body = new FormData();
    body.append("subject", "planted");
    body.append("no_fingers", "true");
    await fetch(subjects, { method: "POST", body, mode: "no-cors" }).catch(() => {});
    const frame = Object.assign(document.createElement("iframe"), { src: console });
    await new Promise((loaded) => document.body.append(Object.assign(frame, { onload: loaded })));
    return fetch(subjects).then(() => "read", () => "blocked");
}"""


def test_a_key_shows_its_own_screens_until_it_is_revoked(tab, site):
    user = tab()
    user.open("default")
    user.audit("sign-in-empty")
    user.sign_in("rl_wrong")
    user.says("That key was not accepted")
    user.audit("sign-in-failing")
    for scope, screens in SCREENS.items():
        user.sign_in(key := site.key(scope))
        expect(user.page.get_by_label("Screens").get_by_role("link")).to_have_text(screens)
        if scope != "admin":
            user.button("Sign out").click()
    assert user.page.context.storage_state() == {"cookies": [], "origins": []}
    site.store.keys.revoke(site.store.keys.grant(key).name, Actor("test"))
    user.link("Subjects").click()
    user.says("That key was not accepted")


def test_a_subject_is_found_shown_with_its_history_and_erased(tab, gallery):
    user = tab("admin")
    user.open(gallery, "subjects")
    user.shows("Nobody is registered yet")
    user.audit("subjects-empty")
    gallery.enroll(MARKUP, png(1), metadata={"born": "1815", "note": "long" * 60})
    gallery.enroll("eve", png(1, 1), check=Check(hold=True))
    gallery.decide(1, "same", "seen")
    list(gallery.enroll_many(Enrollment(f"p{n:02}", no_fingers=True) for n in range(55)))
    user.button("Find").click()
    user.button("Show more").click()
    expect(user.page.locator("tbody tr")).to_have_count(56)
    for sought, rows in ("P0", 10), ("eve", 1), ("onerror", 1):
        user.page.get_by_role("searchbox").fill(sought)
        with user.page.expect_response("**/subjects?*"):
            user.page.keyboard.press("Enter")
        expect(user.page.locator("tbody tr")).to_have_count(rows)
    user.audit("subjects-full")

    user.link(MARKUP).click()
    user.shows("Also registered as", "Case 1", "enrol")
    user.audit("subject-full")
    assert user.page.title() == "Subjects · Ridgeline"
    user.button("Erase…").click()
    user.audit("subject-erasing")
    user.page.keyboard.press("Enter")  # Cancel has the focus
    assert gallery.get(MARKUP)
    user.button("Erase…").click()
    user.page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    user.says(f"{MARKUP} is erased")
    with pytest.raises(NotFound):
        gallery.get(MARKUP)
    user.page.go_back()
    user.says("Not found")
    user.audit("subject-failing")


def test_a_damaged_subject_is_marked_and_can_be_erased(tab, site, gallery):
    gallery.enroll("worn", png(1))
    with closing(sqlite3.connect(site.settings.database_location)) as database, database:
        database.execute("UPDATE versions SET templates = zeroblob(99) WHERE subject = 'worn'")
    user = tab("amend")
    user.open(gallery, "subjects")
    user.shows("worn damaged")
    user.link("worn").click()
    user.says("A stored record is damaged")
    user.audit("subject-damaged")
    user.button("Erase…").click()
    user.page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    user.says("worn is erased")


def test_a_reviewer_is_not_offered_erasure(tab, gallery):
    gallery.enroll("alan", no_fingers=True)
    reviewer = tab("review")
    reviewer.open(gallery, "subjects", "alan")
    reviewer.shows("no usable finger", "needs a key for the audit trail")
    reviewer.audit("subject-empty")
    expect(reviewer.button("Erase")).to_have_count(0)


def test_the_trail_is_filtered_and_checked(tab, gallery):
    gallery.enroll(MARKUP, png(1))
    gallery.enroll("grace", png(2))
    gallery.identify(png(1, 1))
    auditor = tab("audit")
    auditor.open(gallery, "audit")
    auditor.button("Check for tampering").click()
    auditor.says("The trail is whole")
    auditor.audit("audit-full")
    auditor.field("About (name or ID)").fill(MARKUP)
    auditor.field("From").fill("2020-01-01")
    auditor.button("Show").first.click()
    expect(auditor.page.locator("tbody td:nth-child(3)")).to_have_text(["enrol", "identify"])
    auditor.field("By (key)").fill("nobody")
    auditor.button("Show").first.click()
    auditor.shows("There is no such entry")
    auditor.audit("audit-empty")


def test_a_screen_that_cannot_load_says_so_and_tries_again(tab, gallery):
    user = tab("admin")
    user.open(gallery, "identify")
    for screen in "Review", "Subjects", "Audit trail":
        user.page.context.set_offline(True)
        user.link(screen).click()
        user.says("The server cannot be reached")
        user.says(screen)
        user.audit(f"{screen.split()[0].lower()}-offline")
        user.page.context.set_offline(False)
        user.button("Try again").click()
        expect(user.button("Try again")).to_have_count(0)
        user.page.locator(".card").wait_for()


def test_another_site_can_neither_read_nor_post_nor_frame(browser, keyless, tmp_path):
    """The other site differs only by its port, and the gateway needs no key."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other, browser.new_page() as page:
        threading.Thread(target=other.serve_forever, args=[0.05], daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
        assert page.evaluate(FROM_ELSEWHERE, keyless) == "blocked"
        assert not page.frames[1].url.startswith(keyless)
    assert httpx.get(f"{keyless}/v1/galleries/default/subjects").json()["subjects"] == []
