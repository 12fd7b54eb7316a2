"""Time a long queue of cases, and `import --add` into its gallery, through gRPC.

    python benchmarks/cases.py DIR [--cases N]

DIR gets one synthetic subject for each end of each case, and can be used again.
"""

import argparse
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import THIS_RELEASE, Gallery, say, seconds

import ridgeline
from ridgeline.lab.synthesis.people import gallery_subjects
from ridgeline.store import Actor, Store
from ridgeline.store.case import Origin
from ridgeline_client import Client, Enrollment

ACTOR = Actor("benchmark")
REPEATS, IMPORTED = 9, 500


def fill(data: Path, cases: int) -> None:
    """Each case pairs two strangers, as a weak match does."""
    Gallery(data).fill(2 * cases)
    with Store.at(data) as store:
        gallery, after = store.gallery("default"), ""
        while sum(gallery.cases.counts().values()) < cases:
            names = [subject.name for subject in gallery.page(after, 2000)]
            pairs = zip(names[::2], names[1::2], strict=True)
            gallery.cases.report([(a, {b: 85.0}) for a, b in pairs], Origin.DEDUPE, ACTOR)
            after = names[-1]


def time_queue(client: Client, cases: int) -> None:
    def median(name: str, job: Callable[[int], object]) -> None:
        taken = [seconds(lambda n=n: job(cases // 2 + n)) for n in range(REPEATS)]
        say(name, f"{1000 * statistics.median(taken):.0f} ms")

    median("The first 100 open cases, with the counts", lambda _: client.cases(state="open"))
    median("100 from the middle", lambda n: client.cases(state="open", page=str(n)))
    median("One case, with its fingers' scores", client.case)
    median("Its evidence", client.evidence)
    for verdict in "different", "same":
        median(f"Deciding: {verdict}", lambda n, v=verdict: client.decide(n, v, "timed"))
        median("Undoing that", lambda n: client.undo(n, "timed"))


def time_import(client: Client) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with ridgeline.open(folder) as laptop:
            people = list(gallery_subjects(IMPORTED, seed=1))
            list(laptop.enroll_many(Enrollment(*each) for each in people))
        file, prefix = Path(folder, "export"), f"{Path(folder).name}-"
        subprocess.run([THIS_RELEASE, "export", file, "--data", folder], check=True)
        add = [THIS_RELEASE, "import", file, "--add", "--server", client.server, "--prefix", prefix]
        for name in "import --add", "The same file again":
            taken = seconds(lambda: subprocess.run(add, capture_output=True))
            say(name, f"{IMPORTED / taken:.0f} subjects/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=int, default=100_000)
    arguments = parser.parse_args()
    fill(arguments.data, arguments.cases)
    with Gallery(arguments.data).served() as served:
        time_queue(served.client, arguments.cases)
        time_import(served.client)
