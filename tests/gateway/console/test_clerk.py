"""Register, identify and verify."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from PIL import Image
from playwright.sync_api import expect

from ridgeline.runtime.settings import Role
from ridgeline_client import Check, Scan
from ridgeline_client.errors import Unavailable
from ridgeline_client.status import to_status
from ridgeline_client.v1 import coordinator_pb2, search_pb2
from ridgeline_client.v1.coordinator_pb2_grpc import (
    CoordinatorServiceServicer,
    add_CoordinatorServiceServicer_to_server,
)

from ..conftest import png, service
from .conftest import MARKUP


def small(finger):
    Image.open(io.BytesIO(png(finger))).crop((90, 110, 220, 240)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def register(console, name, *files):
    console.drop("Right index", *files)
    console.field("Name or ID").fill(name)
    console.button("Register").click()


def test_each_print_is_graded_as_it_is_dropped_and_the_person_registered(tab, gallery):
    clerk = tab("enrol")
    clerk.open(gallery, "register")
    clerk.audit("register-empty")
    clerk.drop("Right index", small(1))
    clerk.drop("Left index", png(2))
    clerk.drop("Left thumb", b"a letter")
    clerk.shows("Too small: lay the finger flat", "Not an image")
    expect(clerk.button("Left index: Good")).to_be_visible()
    clerk.field("Name or ID").fill(MARKUP)
    clerk.field("Detail").fill("born")
    clerk.field("Value").fill("1815")
    clerk.button("Register").click()
    clerk.shows("Remove or replace print-0.png")
    clerk.audit("register-full")

    clerk.page.get_by_role("listitem").filter(has_text="Not an image").get_by_role("button").click()
    clerk.drop("Right index", png(1))
    clerk.button("Register").click()
    clerk.says("Registered")
    clerk.audit("register-done")
    stored = gallery.get(MARKUP)
    assert sorted(each.position for each in stored.prints) == [2, 7]
    assert stored.metadata == {"born": "1815"}
    expect(clerk.button("Right index: add a print")).to_be_visible()


def test_the_keyboard_alone_registers(tab, gallery):
    clerk = tab("enrol")
    clerk.open(gallery, "register")
    keyboard = clerk.page.keyboard
    keyboard.type("ada")
    with clerk.page.expect_file_chooser() as chooser:
        for _ in range(4):  # the settings, other files, the palm, and then the last finger
            keyboard.press("Shift+Tab")
        keyboard.press("Enter")
    chooser.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": png(1)})
    clerk.shows("Good")
    for _ in range(6):
        keyboard.press("Tab")
    keyboard.press("Enter")
    clerk.says("Registered")
    assert gallery.get("ada").prints[0].position == 5


def test_a_duplicate_is_refused_held_and_captured_again(tab, gallery):
    gallery.enroll("ada", Scan(png(1), 2))
    clerk = tab("enrol")
    clerk.open(gallery, "register")
    register(clerk, "ada", png(2))
    clerk.says("That name or ID is taken")
    register(clerk, "eve", png(1, 1))
    clerk.says("This person is registered already")
    expect(clerk.button("Override")).to_have_count(0)
    clerk.audit("register-duplicate")
    clerk.button("Hold for review").click()
    clerk.says("Held for review")
    clerk.audit("register-held")
    assert gallery.get("eve").held

    gallery.decide(1, "capture_again", "too faint")
    register(clerk, "eve", png(1, 2))
    clerk.button("Hold for review").click()
    clerk.says("Held for review")
    assert (gallery.case(1).state, len(gallery.get("eve").prints)) == ("open", 2)


def test_a_supervisor_overrides_with_a_reason(tab, gallery):
    gallery.enroll("ada", Scan(png(1), 2))
    gallery.set_policy(min_quality=99)
    supervisor = tab("enrol review")
    supervisor.open(gallery, "register")
    register(supervisor, "eve", png(1, 1))
    supervisor.shows("This gallery needs a quality of 99")
    supervisor.says("The prints are too poor")
    supervisor.button("Override").click()
    supervisor.page.keyboard.type("a twin\n")
    supervisor.says("Registered, and sent for review")
    assert any("a twin" in entry.detail for entry in gallery.audit(subject="eve").entries)


def test_someone_with_no_usable_finger_is_registered(tab, gallery):
    clerk = tab("enrol")
    clerk.open(gallery, "register")
    clerk.page.keyboard.type("alan\n")
    clerk.shows("Add at least one print")
    clerk.field("Has no usable finger").check()
    clerk.button("Register").click()
    clerk.says("Registered")
    assert gallery.get("alan").no_fingers


def test_new_prints_reopen_a_case(tab, gallery):
    gallery.enroll("ada", Scan(png(1), 2))
    gallery.enroll("eve", Scan(png(1, 1), 2), check=Check(hold=True))
    clerk = tab("amend")
    for number, name in enumerate(["ada", "eve"]):
        gallery.decide(1, "capture_again", "too faint")
        clerk.open(gallery, "subjects", name)
        clerk.link("Add prints").click()
        clerk.drop("Right index", png(1, 2 + number))
        clerk.button("Add prints").click()
        clerk.says("Prints added")
        assert (gallery.case(1).state, len(gallery.get(name).prints)) == ("open", 2)
    clerk.audit("add-prints")


def test_identify_gives_each_decision_with_its_rounds(tab, gallery):
    gallery.enroll(MARKUP, png(1), metadata={"born": "1815", MARKUP: MARKUP})
    for finger in 2, 3, 4:
        gallery.enroll(f"s{finger}", png(finger))
    clerk = tab("search review")
    clerk.open(gallery, "identify")
    clerk.audit("identify-empty")
    clerk.drop("Drop one person's prints", png(1, 1))
    clerk.button("Search").click()
    clerk.says(f"Match: {MARKUP}")
    clerk.audit("identify-match")

    clerk.drop("Drop one person's prints", png(5))  # the next person, and not a second finger
    clerk.shows("The answer will appear here")
    clerk.button("Search").click()
    clerk.says("No match")
    rounds = clerk.page.get_by_role("table", name="Rounds").locator("tbody tr")
    assert rounds.count() == len(gallery.identify(png(5)).rounds) > 1
    clerk.audit("identify-no-match")

    clerk.drop("Drop one person's prints", small(5))
    clerk.button("Search").click()
    clerk.says("Cannot tell")
    clerk.audit("identify-inconclusive")


class Halting(CoordinatorServiceServicer):
    """A search that waits after its first round, and then fails. No real one can be held there."""

    def __init__(self):
        self.proceed = threading.Event()

    def GetCaller(self, *_):
        return coordinator_pb2.GetCallerResponse(scopes=["search"], galleries=["default"])

    def Extract(self, *_):
        return coordinator_pb2.ExtractResponse()

    def Identify(self, _, context):
        yield search_pb2.IdentifyResponse(round={"subjects": 1234, "penetration": 0.25})
        self.proceed.wait(60)
        context.abort_with_status(to_status(Unavailable("slice 1 is lost")))


def test_a_round_is_shown_while_the_search_goes_on_and_a_late_failure_is_told(tab):
    server = grpc.server(ThreadPoolExecutor(2))
    add_CoordinatorServiceServicer_to_server(halting := Halting(), server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    with service(Role.GATEWAY, coordinator=address, log_level="error") as gateway:
        clerk = tab(url=f"http://{gateway.settings.listen}")
        clerk.open("default", "identify")
        clerk.drop("Drop one person's prints", png(1))
        clerk.button("Search").click()
        clerk.shows("1,234", "25%")
        halting.proceed.set()
        clerk.shows("Part of the service is down", "slice 1 is lost")
    server.stop(0)


def test_verify_answers_only_for_the_name_that_is_shown(tab, gallery):
    gallery.enroll("ada", png(1), metadata={"born": "1815"})
    gallery.enroll("grace", png(2))
    clerk = tab("search")
    clerk.open(gallery, "verify")
    clerk.audit("verify-empty")
    clerk.drop("Drop one person's prints", png(1, 1))
    for name, headline in ("ada", "Match: this is ada"), ("grace", "No match"), ("x", "Not found"):
        clerk.field("Name or ID that they give").fill(name)
        clerk.shows("The answer will appear here")
        clerk.page.keyboard.press("Enter")
        clerk.says(headline)
        clerk.audit(f"verify-{name}")


def test_a_service_that_is_down_is_named_and_the_prints_are_kept(tab, keyless):
    clerk = tab(url=keyless)
    for screen, target, submit in (
        ("register", "Right index", "Register"),
        ("identify", "Drop one person's prints", "Search"),
    ):
        clerk.open("default", screen)
        clerk.page.keyboard.type("ada")
        clerk.drop(target, png(1))
        expect(clerk.button("Read it again")).to_be_visible()
        clerk.button(submit).click()
        clerk.says("Part of the service is down")
        clerk.audit(f"{screen}-failing")
