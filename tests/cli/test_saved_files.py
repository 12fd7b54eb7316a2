"""Files as other systems save them, from the cases beside the test data.

Each goes through the command line, embedded, and through a server's gRPC calls.
"""

import pytest

import ridgeline
from ridgeline.formats.reader import read
from ridgeline.json_records import record
from ridgeline.template import Impression, Template
from ridgeline_client import Client, Scan
from ridgeline_client.errors import BadInput

MIDDLE, THUMB = "mate-rolled-middle.an2", "mate-plain-thumb.an2"


class CommandLine:
    def __init__(self, run, data):
        self.run, self.data = run, data

    def identify(self, file, **known):
        (line,) = self.run(f"identify {file} --data {self.data} {self.options(known)}").lines
        return line

    def refusal(self, file, **known):
        ran = self.run(f"identify {file} --data {self.data} {self.options(known)}", status=1)
        return ran.lines[0]["error"]

    def prints(self, file, **known):
        (line,) = self.run(f"inspect {file} {self.options(known)}").lines
        return [(found["position"], found["impression"]) for found in line["prints"]]

    def compare(self, file, mate):
        (line,) = self.run(f"compare {file} {mate} --json").lines
        return line["decision"], line["score"]

    def options(self, known):
        if "size" in known:
            known = known | {"size": "{}x{}".format(*known["size"])}
        return " ".join(["--json", *(f"--{name} {value}" for name, value in known.items())])


class Grpc:
    def __init__(self, gallery, mates):
        self.gallery, self.mates = gallery, mates

    def identify(self, file, **known):
        return record(self.gallery.identify(Scan(file, **known)))

    def refusal(self, file, **known):
        with pytest.raises(BadInput) as refused:
            self.identify(file, **known)
        return str(refused.value)

    def prints(self, file, **known):
        prints = self.gallery.extract(Scan(file, **known)).prints
        return [
            (p.position, Template.from_bytes(p.template).impression.name.lower()) for p in prints
        ]

    def compare(self, file, mate):
        found = self.mates.verify(mate.name, file)
        return found.decision, found.candidate.score


@pytest.fixture(scope="module")
def galleries(cases, server, tmp_path_factory):
    """The embedded gallery's folder, and the server's galleries."""
    data = tmp_path_factory.mktemp("cases")
    with Client(server) as client:
        served, mates = client.create_gallery("cases"), client.create_gallery("mates")
        with ridgeline.open(data) as embedded:
            for file in (cases / "enrolled").iterdir():
                served.enroll(file.stem, file)
                embedded.enroll(file.stem, file)
        for name in MIDDLE, THUMB:
            mates.enroll(name, cases / "transactions" / name)
        yield data, served, mates


@pytest.fixture(params=["command-line", "grpc"])
def way(request, run, galleries):
    data, served, mates = galleries
    return Grpc(served, mates) if request.param == "grpc" else CommandLine(run, data)


@pytest.mark.parametrize(
    ("name", "known", "subject", "note"),
    [
        ("base64-iso.b64", {}, "f102", ""),
        ("data-url.b64", {}, "u012_1", ""),
        ("piv-cbeff.bin", {}, "f101", ""),
        ("two-records.iso", {}, "f102", "2 records"),
        ("1000ppi-field-in-ppi.iso", {}, "f102", "1000 ppi"),
        ("1000ppi-field-zero.iso", {}, "f102", "assumed 1000 ppi"),
        ("ansi-angles.iso", {}, "f102", "angles"),
        ("bottom-up.raw", {"size": (326, 357)}, "u012_1", "mirror"),
        ("a4-form-300ppi.jpg", {"ppi": 300}, "u012_1", ""),
    ],
)
def test_a_file_finds_its_subject(way, cases, name, known, subject, note):
    found = way.identify(cases / "files" / name, **known)
    assert (found["decision"], found["candidates"][0]["subject"]) == ("match", subject)
    assert note in " ".join(found["notes"])


def test_a_data_url_as_a_string_finds_its_subject(way, cases):
    found = way.identify((cases / "files/data-url.b64").read_text().strip())
    assert (found["decision"], found["candidates"][0]["subject"]) == ("match", "u012_1")
    assert len(str(found)) < 2000


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("size-swapped.raw", (300, 260), "260x300"), ("uart-packets.raw", (256, 288), "packets")],
)
def test_a_raw_buffer_that_is_not_as_stated_is_refused(way, cases, name, size, cause):
    assert cause in way.refusal(cases / "files" / name, size=size)


@pytest.mark.parametrize(
    ("name", "known", "positions"),
    [
        ("files/passport-dg3.bin", {}, [0]),
        ("files/cbeff.xml", {}, [0]),
        ("files/scan-200ppi.jpg", {}, [0]),
        ("files/ten-boxes.jpg", {}, [0] * 10),
        ("files/left-slap.wsq", {"position": 14}, [10, 9, 8, 7]),
        ("files/padded-with-ff.wsq", {}, [0]),
        ("transactions/t14-xx-partial.an2", {}, [2]),
        ("transactions/t14-up-in-slap-only.an2", {}, [5, 2, 3, 4, 5]),
        ("transactions/t14-two-fingers-40.an2", {}, [2, 3]),
        ("transactions/t14-nbis-jpegl.an2", {}, [1]),
    ],
)
def test_a_file_gives_its_prints(way, cases, name, known, positions):
    assert [position for position, _ in way.prints(cases / name, **known)] == positions


@pytest.mark.parametrize(
    ("name", "mate"),
    [
        ("t14-seg-three-fingers.an2", MIDDLE),
        ("t14-xx-slap-shifted.an2", MIDDLE),
        ("t4-positions-6-or-1.an2", THUMB),
    ],
)
def test_a_transaction_matches_its_mate(way, cases, name, mate):
    assert way.compare(cases / "transactions" / name, cases / "transactions" / mate)[0] == "match"


def test_type_4_scores_as_its_image_does_at_the_resolution_it_was_sent_at(way, cases):
    folder = cases / "transactions"
    sent = way.compare(folder / "t4-scanned600-sent500.an2", folder / THUMB)
    assert sent == way.compare(folder / "t14-imp21.an2", folder / THUMB)
    assert sent[0] == "match"


def test_impression_code_21_is_rolled(way, run, cases, tmp_path):
    file = cases / "transactions/t14-imp21.an2"
    assert way.prints(file) == [(1, "rolled")]
    run(f"convert {file} --out {tmp_path}")
    assert read((tmp_path / "t14-imp21.iso").read_bytes()).views[0].impression == Impression.ROLLED


def test_image_records_from_another_system_are_read(way, cases):
    files = sorted((cases / "image-records").iterdir())
    assert [len(way.prints(file)) for file in files] == [1] * 4
