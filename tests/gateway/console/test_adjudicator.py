"""The queue, and deciding a case."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from ridgeline_client import Check, Scan

from ..conftest import png
from .conftest import MARKUP, TABLET

HOLD = Check(hold=True)


def turned(file):
    return np.asarray(Image.open(io.BytesIO(file)).transpose(Image.Transpose.ROTATE_90))


def twice(gallery, first, second, finger):
    """Two people who share their right index. The second gave it sideways."""
    own = [Scan(png(finger), 2), Scan(png(finger + 2), 7)]
    gallery.enroll(first, own, metadata={"born": "1815", "district": "North"})
    other = [Scan(turned(png(finger, 1)), 2), Scan(png(finger + 4), 7), Scan(png(finger + 6), 1)]
    gallery.enroll(second, other, metadata={"born": "1815", "note": MARKUP}, check=HOLD)


def marks(console):
    """On each canvas, where the paired minutiae are drawn."""
    found = []
    for canvas in console.page.locator(".pair canvas").all():
        red, _, blue = np.asarray(Image.open(io.BytesIO(canvas.screenshot())), int).T[:3]
        found.append(np.argwhere(red - blue > 150))
    return found


def apart(first, second):
    """The usual distance, in pixels, from a point of one set to the nearest of the other."""
    return np.median(np.linalg.norm(first[::20, None] - second, axis=2).min(axis=1))


def pinch(console):
    """Spread two fingers on the first print."""
    box = console.page.locator(".pair canvas").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = console.page.context.new_cdp_session(console.page)
    for step, reach in ("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0):
        fingers = [{"id": 1 + side, "x": x + side * reach, "y": y} for side in (-1, 1) if reach]
        screen.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": fingers})


@pytest.mark.parametrize("images", [True, False], ids=["images", "minutiae"])
def test_a_finger_is_turned_to_lie_on_its_mate(tab, gallery, images):
    gallery.set_policy(keep_images=images)
    twice(gallery, "ada", MARKUP, 1)
    adjudicator = tab("review")
    adjudicator.open(gallery, "review", 1)
    adjudicator.shows("paired minutiae. The second print is turned by", "North", MARKUP)
    fitted = marks(adjudicator)
    assert len(fitted[0]) > 500 and apart(*fitted) < 2
    adjudicator.audit(f"case-{'images' if images else 'minutiae'}")

    for key in "++t":
        adjudicator.page.keyboard.press(key)
    zoomed = marks(adjudicator)
    assert apart(*zoomed) < 4 < apart(zoomed[0], fitted[0])
    adjudicator.page.keyboard.press("f")
    adjudicator.shows("These prints do not match")
    assert [len(each) for each in marks(adjudicator)] == [0, 0]
    adjudicator.page.keyboard.press("f")
    adjudicator.shows("Only one of them has this print")


def test_a_key_press_and_a_reason_decide_and_undo(tab, gallery):
    adjudicator = tab("review")
    adjudicator.open(gallery, "review")
    adjudicator.shows("No case is waiting")
    adjudicator.audit("queue-empty")
    twice(gallery, "ada", MARKUP, 1)
    twice(gallery, "grace", "grace-2", 2)
    adjudicator.link("Review").click()
    adjudicator.link("Case 2").wait_for()
    adjudicator.audit("queue-full")
    adjudicator.link("Case 1").click()
    adjudicator.says("Case 1")
    keyboard = adjudicator.page.keyboard
    keyboard.type("s\n")  # no reason, no decision
    keyboard.type("scars agree")
    adjudicator.audit("case-deciding")
    keyboard.press("Enter")
    adjudicator.says("Case 2")
    adjudicator.audit("case-next")
    assert gallery.get(MARKUP).subject == "ada"
    assert [each.made.reason for each in gallery.case(1).decisions] == ["scars agree"]

    keyboard.type("da clerk's finger\n")
    adjudicator.shows("No case is waiting")
    assert not gallery.get("grace-2").held
    adjudicator.link("Look at it again").click()
    adjudicator.says("Case 2")
    keyboard.type("ua slip\n")
    adjudicator.says("The decision is undone")
    adjudicator.audit("case-undone")
    assert gallery.get("grace-2").held


def test_the_second_of_two_adjudicators_is_shown_the_first_decision(tab, gallery):
    twice(gallery, "ada", "eve", 1)
    adjudicator = tab("review")
    adjudicator.open(gallery, "review", 1)
    gallery.decide(1, "different", "a colleague's view")
    adjudicator.page.keyboard.type("sthe same\n")
    adjudicator.says("Someone else changed this case first")
    adjudicator.shows("a colleague's view")
    adjudicator.audit("case-conflict")
    assert gallery.get("eve").subject == "eve"


def test_a_case_of_three_is_found_and_decided_pair_by_pair_on_a_tablet(tab, gallery):
    for number, name in enumerate(["ada", "eve", "ida"]):
        gallery.enroll(name, png(1, number))
    adjudicator = tab("review", has_touch=True)
    adjudicator.open(gallery, "review")
    adjudicator.button("Look for duplicates").tap()
    adjudicator.shows("found 3 pairs")
    adjudicator.link("Case 1").tap()
    adjudicator.link("ada and ida").tap()
    expect(adjudicator.page.locator("figcaption b")).to_have_text(["ada", "ida"])
    adjudicator.audit("case-three")
    adjudicator.page.set_viewport_size(TABLET)
    fitted = marks(adjudicator)[1]
    pinch(adjudicator)
    assert np.ptp(marks(adjudicator)[1][:, 0]) > 1.3 * np.ptp(fitted[:, 0])
    adjudicator.button("Same person").tap()
    adjudicator.page.get_by_label("Name that stays").select_option("ida")
    adjudicator.field("Reason").fill("seen")
    adjudicator.button("Decide").tap()
    adjudicator.says("Case 1: same person")
    assert (gallery.get("ada").subject, gallery.case(1).state) == ("ida", "open")
    adjudicator.button("Capture again").tap()
    adjudicator.field("Reason").fill("too faint")
    adjudicator.button("Decide").tap()
    adjudicator.link("Waiting for new prints 1").wait_for()


def test_a_decision_that_cannot_be_sent_keeps_its_reason(tab, gallery):
    twice(gallery, "ada", "eve", 1)
    adjudicator = tab("review")
    adjudicator.open(gallery, "review", 1)
    adjudicator.page.context.set_offline(True)
    adjudicator.page.keyboard.type("dthey differ\n")
    adjudicator.says("The server cannot be reached")
    adjudicator.audit("case-failing")
    adjudicator.page.context.set_offline(False)
    adjudicator.button("Decide").click()
    adjudicator.says("Case 1: different people")
    assert gallery.case(1).decisions[0].made.reason == "they differ"


def test_a_case_whose_prints_are_not_for_this_key_can_still_be_undone(tab, gallery):
    gallery.enroll("ada", png(1))
    gallery.enroll("grace", png(2))
    gallery.mark_different("ada", "grace")
    adjudicator = tab("review")
    adjudicator.open(gallery, "review", 1)
    adjudicator.says("Your key does not allow this")
    adjudicator.audit("case-withheld")
    adjudicator.page.keyboard.type("ua slip\n")
    adjudicator.says("The decision is undone")
