"""The services' peak memory while 128 clients send the largest legal requests. Linux only.

    python benchmarks/overload.py [SECONDS for each load] [LOAD...]

Each client has its own connection, and tries again after a pause when it is refused. One more makes
ordinary searches meanwhile. It fails if a call ends in anything but an answer or `Overloaded`, or
if a service outgrows its limit in k8s/base.
"""

import asyncio
import io
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np
import raw_call
import yaml
from PIL import Image

from ridgeline import extract
from ridgeline.lab.synthesis import Finger
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import running
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.settings import Role, Settings
from ridgeline.store import Actor, Print, Put, Store, Subject
from ridgeline_client import AsyncClient
from ridgeline_client.errors import Overloaded, RidgelineError
from ridgeline_client.limits import MAX_NAME, MAX_PRINTS, MAX_WITHIN
from ridgeline_client.v1 import search_pb2, subjects_pb2, types_pb2

CLIENTS = 128
ENDINGS = {0: "answer", 8: "Overloaded", 200: "answer", 429: "Overloaded"}  # gRPC's, and HTTP's
SIDE = 6300  # of an image just under the limit of 40 million pixels
BASE = Path(__file__).parent.parent / "k8s/base"
MANIFESTS = {
    Role.COORDINATOR: "coordinator.yaml",
    Role.GATEWAY: "gateway.yaml",
    Role.CLASSIFIER: "classifier.yaml",
    Role.SHARD: "shard/shard.yaml",
}


class Request(NamedTuple):
    path: str
    body: memoryview
    media_type: str = ""


@cache
def page(mode: str, kind: str, side: int = SIDE) -> types_pb2.Scan:
    pixels, finger = np.full((side, side), 255, np.uint8), Finger(1).impression(0)
    pixels[100 : 100 + finger.shape[0], 100 : 100 + finger.shape[1]] = finger
    Image.fromarray(pixels).convert(mode).save(file := io.BytesIO(), kind, dpi=(500, 500))
    return types_pb2.Scan(data=file.getvalue())


@cache
def template(seed: int) -> bytes:
    return extract(Finger(seed).impression(0)).to_bytes()


def long_name(number: int) -> str:
    return f"{number:06}".rjust(MAX_NAME, "\N{GOTHIC LETTER AHSA}")


def largest_scans() -> list[types_pb2.Scan]:
    """Three bytes a pixel, and the rest of the 128 MiB in a smaller file."""
    return [page("RGB", "BMP"), page("L", "BMP", 3880)]


def enrolment() -> subjects_pb2.Enrollment:
    return subjects_pb2.Enrollment(subject="big", scans=largest_scans(), token="the same")


def identify(*scans: types_pb2.Scan) -> Request:
    return rpc("Identify", search_pb2.IdentifyRequest(probe={"scans": scans}))


def within() -> Request:
    probe = {"scans": [{"data": template(2)}] * MAX_PRINTS}
    options = {"within": {"subjects": map(long_name, range(MAX_WITHIN))}, "top": 1000}
    return rpc(
        "Identify", search_pb2.IdentifyRequest(gallery="names", probe=probe, options=options)
    )


def rpc(method: str, message: Any) -> Request:
    return Request(f"/ridgeline.v1.CoordinatorService/{method}", raw_call.framed(message))


def upload() -> Request:
    files = [("file", scan.data) for scan in largest_scans()]
    form = httpx.Request("POST", "/", files=files)
    return Request(
        "/v1/galleries/default/identify", memoryview(form.read()), form.headers["content-type"]
    )


LOADS: dict[str, Callable[[], list[Request]]] = {  # the clients take the requests in turn
    "identify": lambda: [identify(*largest_scans())],
    "stream": lambda: [
        rpc("EnrollStream", subjects_pb2.EnrollStreamRequest(enrollments=[enrolment()]))
    ],
    "pixels": lambda: [identify(page("RGBA", "PNG")), identify(page("I;16", "PNG"))],
    "within": lambda: [within()],
    "images": lambda: [rpc("GetBiometrics", subjects_pb2.GetBiometricsRequest(subject="album"))],
    "list": lambda: [rpc("List", subjects_pb2.ListRequest(limit=1000))],
    "upload": lambda: [upload()],
    "mixed": lambda: [
        identify(page("I;16", "PNG", SIDE // 2)),
        *(
            each
            for load in ("identify", "pixels", "within", "images", "upload")
            for each in LOADS[load]()
        ),
    ],
}


def fill(store: Store) -> None:
    actor, gallery = Actor("benchmark"), store.gallery("default")
    gallery.set_policy({"keep_images": True}, actor)
    album = [Print(template(3), random.randbytes(2_000_000)) for _ in range(MAX_PRINTS)]
    metadata, prints = {"note": "x" * 16_000}, (Print(template(4)),) * 10
    others = [Subject(f"s{n}", 0, prints, metadata) for n in range(1000)]
    known = Subject("known", 0, (Print(template(5)),))
    gallery.write(
        [Put(each) for each in (Subject("album", 0, tuple(album)), known, *others)], actor
    )
    store.create_gallery("names", actor)
    store.gallery("names").write(
        [Put(Subject(long_name(n), 0, ())) for n in range(MAX_WITHIN)], actor
    )


def memory(process: ServiceProcess, field: str) -> int:
    """In MiB."""
    status = Path(f"/proc/{process.child.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) >> 10


def limit(role: Role) -> int:
    """In MiB."""
    pod = next(yaml.safe_load_all((BASE / MANIFESTS[role]).read_text()))["spec"]["template"]
    resources = pod["spec"]["containers"][0]["resources"]
    quantity = resources.get("limits", resources["requests"])["memory"]
    return int(quantity[:-2]) * {"Mi": 1, "Gi": 1024}[quantity[-2:]]


async def send(request: Request, settings: Settings, key: str) -> str:
    """How the call ended."""
    assert settings.listen and settings.http
    headers = {"authorization": f"Bearer {key}"}
    if request.path.startswith("/v1/"):
        headers |= {"content-type": request.media_type}
        code, why = await raw_call.http(settings.http, request.path, request.body, headers)
    else:
        code, why = await raw_call.grpc(settings.listen, request.path, request.body, headers)
    return ENDINGS.get(code, f"FAILED: {code} {why:.200}")


async def flood(
    settings: Settings, keys: list[str], load: str, seconds: float
) -> list[Counter[str]]:
    """How the large calls ended, and how the ordinary ones did."""
    requests, address = LOADS[load](), settings.listen
    large, ordinary, end = Counter[str](), Counter[str](), time.monotonic() + seconds

    async def client(key: str, request: Request) -> None:
        while time.monotonic() < end:
            ending = await send(request, settings, key)
            large[ending] += 1
            await asyncio.sleep(min(random.uniform(1, 10), max(end - time.monotonic(), 0)))

    async def bystander() -> None:
        async with AsyncClient(address, api_key=keys[0], gallery="default", retries=0) as gallery:
            while time.monotonic() < end:
                try:
                    ordinary[(await gallery.identify(template(5))).decision] += 1
                except RidgelineError as error:
                    ordinary[outcome(error)] += 1
                await asyncio.sleep(0.1)

    await asyncio.gather(bystander(), *map(client, keys[1:], cycle(requests)))
    return [large, ordinary]


def outcome(error: RidgelineError) -> str:
    return "Overloaded" if isinstance(error, Overloaded) else f"FAILED: {error!r:.200}"


def main(seconds: float, loads: list[str]) -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as data:
        with Store.at(data) as store:
            fill(store)
            grants = [Grant(f"key {n}", frozenset({Scope.ADMIN})) for n in range(CLIENTS + 1)]
            keys = [store.keys.create(grant, Actor("benchmark")) for grant in grants]
        listen, http = free_addresses(2)
        settings = Settings.load(
            data=Path(data), listen=listen, http=http, cores=2, log_level="error"
        )
        with running(settings) as processes:
            print("idle:", {each.role.value: memory(each, "VmRSS") for each in processes})
            for load in loads:
                for process in processes:
                    Path(f"/proc/{process.child.pid}/clear_refs").write_text("5")  # resets the peak
                large, ordinary = asyncio.run(flood(settings, keys, load, seconds))
                time.sleep(1)
                print(f"{load}: {dict(large)}; ordinary searches: {dict(ordinary)}")
                passed &= "answer" in large and "FAILED" not in str(large + ordinary)
                for each in processes:
                    peak, most = memory(each, "VmHWM"), limit(each.role)
                    after = memory(each, "VmRSS")
                    print(
                        f"  {each.role:<12} peak {peak:>5} of {most} MiB, then {after}", flush=True
                    )
                    passed &= peak < most
    return passed


if __name__ == "__main__":
    sys.exit(not main(float(sys.argv[1]) if sys.argv[1:] else 30, sys.argv[2:] or list(LOADS)))
