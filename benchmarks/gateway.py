"""Time what the gateway adds to a search, and how long the console takes to open its queue.

    python benchmarks/gateway.py [--queue DIR]

DIR is a folder that cases.py has filled. The queue needs `chromium` and the dev extra.
"""

import argparse
import io
import json
import random
import shutil
import statistics
import tempfile
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from harness import say, seconds
from PIL import Image

from ridgeline.lab.synthesis import Finger
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.runtime.local import services
from ridgeline.runtime.process import free_addresses
from ridgeline_client import Client, Enrollment

SUBJECTS, SEARCHES, OPENINGS = 1000, 300, 9
BOUNDARY = b"a-boundary-that-no-print-holds"
FORM = b'--%b\r\nContent-Disposition: form-data; name="file"; filename="p"\r\n\r\n%b\r\n--%b--\r\n'


@contextmanager
def served(data: Path) -> Iterator[tuple[Client, str]]:
    (http,) = free_addresses(1)
    with services(data, http=http) as address, Client(address) as client:
        yield client, http


def searches(client: Client, http: str) -> None:
    """The ways are mixed, so that the machine's changing speed falls on all alike."""
    people = list(gallery_subjects(SUBJECTS))
    list(client.enroll_many(Enrollment(*each, metadata={"born": "1815"}) for each in people))
    client.enroll("imaged", Finger(1).impression(0))
    Image.fromarray(Finger(1).impression(1)).save(image := io.BytesIO(), "PNG")
    connection = HTTPConnection(http)

    def post(content_type: str, body: bytes) -> None:
        headers = {"content-type": content_type}
        connection.request("POST", "/v1/galleries/default/identify", body, headers)
        assert json.load(connection.getresponse())["decision"] == "match"

    for name, probe in ("A template", people[0][1][0]), ("An image", image.getvalue()):
        form = f"multipart/form-data; boundary={BOUNDARY.decode()}"
        text = json.dumps({"file": b64encode(probe).decode()}).encode()
        ways: dict[str, Callable[[], object]] = {
            "gRPC": partial(client.identify, probe),
            "an upload": partial(post, form, FORM % (BOUNDARY, probe, BOUNDARY)),
            "base64": partial(post, "application/json", text),
        }
        times: dict[str, list[float]] = {way: [] for way in ways}
        for way in random.Random(0).choices(list(ways), k=len(ways) * SEARCHES):
            times[way].append(1000 * seconds(ways[way]))
        direct, *others = map(statistics.median, times.values())
        say(f"{name} of {len(probe) / 1000:.0f} kB, by gRPC", f"{direct:.1f} ms")
        for way, taken in zip(list(ways)[1:], others, strict=True):
            say(f"  added by the gateway, as {way}", f"{taken - direct:.1f} ms")


def queue(client: Client, http: str) -> None:
    """Until the first rows are there, by the page's own clock."""
    from playwright.sync_api import sync_playwright

    drawn = "() => document.querySelector('tbody tr') && performance.now()"
    press = "(link) => { const now = performance.now(); link.click(); return now; }"
    loaded, pressed = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(OPENINGS):
            with browser.new_page() as page:
                page.goto(f"http://{http}/#/default/review", wait_until="commit")
                loaded.append(page.wait_for_function(drawn).json_value())
                start = page.get_by_role("link", name="Review").evaluate(press)
                pressed.append(page.wait_for_function(drawn).json_value() - start)
    cases = client.cases().counts["open"]
    for how, taken in ("on pressing Review", pressed), ("in a new tab", loaded):
        median = statistics.median(taken)
        say(f"The queue of {cases:,} cases, {how}", f"{median:.0f} ms; at most {max(taken):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queue", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, served(arguments.queue or Path(folder)) as both:
        (queue if arguments.queue else searches)(*both)
