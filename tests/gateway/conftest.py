import io
import itertools
import json
import re
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property

import httpx
import jsonschema_rs
import pytest
from PIL import Image

from ridgeline.lab.synthesis import Finger
from ridgeline.runtime.keys import Grant, Scope
from ridgeline.runtime.local import running, wait_until_ready
from ridgeline.runtime.process import ServiceProcess, free_addresses
from ridgeline.runtime.settings import Role, Settings
from ridgeline.store import Actor, Store
from ridgeline_client import Client


@cache
def png(finger, impression=0):
    Image.fromarray(Finger(finger).impression(impression, wear=0)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def upload(*files):
    return [("file", (f"print-{number}.png", file)) for number, file in enumerate(files)]


class Site:
    """All the services, as `ridgeline serve --http` runs them, with API keys in use."""

    def __init__(self, settings, processes, stack):
        self.settings, self.gateway, self._stack = settings, processes[-1], stack
        self.url = f"http://{settings.http}"
        self.store = stack.enter_context(Store.open(settings))
        self._numbers = itertools.count()
        self.admin_key = self.key("admin")
        self.admin = stack.enter_context(Client(settings.listen, api_key=self.admin_key))
        self.http = stack.enter_context(httpx.Client(base_url=self.url, timeout=60))

    def key(self, scopes, only=None):
        name = f"{scopes} {next(self._numbers)}"
        grant = Grant(name, frozenset(map(Scope, scopes.split())), only)
        return self.store.keys.create(grant, Actor("test"))

    def new_gallery(self, **policy):
        return self.admin.create_gallery(f"g{next(self._numbers)}", **policy)

    def api(self, gallery):
        """An admin's HTTP client, for paths below the gallery's, which checks each answer."""
        url = f"{self.url}/v1/galleries/{gallery.name}"
        client = httpx.Client(base_url=url, headers=bearer(self.admin_key), timeout=60)
        client.event_hooks["response"] = [self._require_described]
        return self._stack.enter_context(client)

    @cached_property
    def description(self):
        """/openapi.json, allowing no field that it does not list."""
        document = self.http.get("/openapi.json").json()
        for schema in document["components"]["schemas"].values():
            schema["additionalProperties"] = False
        return document

    def _require_described(self, answer):
        """schemathesis draws no fingerprints, so it sees few of the answers to real ones."""
        path = re.sub(r"^/v1/galleries/\w+", "/v1/galleries/{gallery}", answer.url.path)
        route = self.description["paths"][re.sub(r"/\d+", "/{case}", path)]
        described = route[answer.request.method.lower()]["responses"][str(answer.status_code)]
        schema = described["content"][answer.headers["content-type"]]["schema"]
        for line in answer.read().splitlines():
            components = {"components": self.description["components"]}
            jsonschema_rs.validate(schema | components, json.loads(line))


def bearer(key):
    return {"authorization": f"Bearer {key}"} if key else {}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    listen, http = free_addresses(2)
    data = tmp_path_factory.mktemp("site")
    settings = Settings.load(data=data, listen=listen, http=http, log_level="warning")
    with running(settings) as processes, ExitStack() as stack:
        yield Site(settings, processes, stack)


@pytest.fixture
def gallery(site):
    return site.new_gallery()


@pytest.fixture
def api(site, gallery):
    return site.api(gallery)


@contextmanager
def service(role, log=None, **options):
    listen, monitor = free_addresses(2)
    settings = Settings.load(**{"listen": listen, "monitor": monitor} | options)
    process = ServiceProcess(role, settings, log)
    try:
        wait_until_ready([process])
        yield process
    finally:
        process.child.terminate()
        process.wait()


@pytest.fixture(scope="session")
def lone_coordinator(tmp_path_factory):
    """One that has no key yet, and whose classifier and shard are down."""
    classifier, shard = free_addresses(2)
    peers = {"classifier": classifier, "shard_addresses": shard}
    with service(Role.COORDINATOR, data=tmp_path_factory.mktemp("lone"), **peers) as process:
        yield process.settings.listen


@pytest.fixture(scope="session")
def keyless(lone_coordinator):
    """The address of that coordinator's gateway."""
    with service(Role.GATEWAY, coordinator=lone_coordinator, log_level="error") as process:
        yield f"http://{process.settings.listen}"
