"""Every route, with each scope, with no key, and from another site."""

import ssl

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from ridgeline.gateway.app import make_app
from ridgeline.runtime.keys import Scope
from ridgeline.runtime.process import free_addresses
from ridgeline.runtime.secret_files import make_secrets
from ridgeline.runtime.settings import Role, split_address
from ridgeline.store import Actor

from .conftest import bearer, service

GALLERY = "/v1/galleries/{gallery}"
CASE = GALLERY + "/cases/{case}"
PRINT = {"file": "no print"}
NOBODY = {"subject": "nobody"}
ANY_SCOPE = " ".join(Scope)

# The scopes of which one will do, and fields that reach the coordinator but change nothing.
ROUTES = {
    ("GET", "/v1/caller"): (ANY_SCOPE, {}),
    ("GET", GALLERY): ("search review", {}),
    ("POST", f"{GALLERY}/identify"): ("search", PRINT),
    ("POST", f"{GALLERY}/identify/rounds"): ("search", PRINT),
    ("POST", f"{GALLERY}/verify"): ("search", PRINT | NOBODY),
    ("POST", f"{GALLERY}/extract"): ("search enrol amend", PRINT),
    ("POST", f"{GALLERY}/subjects"): ("enrol", PRINT | NOBODY),
    ("GET", f"{GALLERY}/subjects"): ("amend review", {}),
    ("GET", f"{GALLERY}/subject"): ("amend review", NOBODY),
    ("PUT", f"{GALLERY}/subject"): ("amend", PRINT | NOBODY),
    ("PATCH", f"{GALLERY}/subject"): ("amend", PRINT | NOBODY),
    ("DELETE", f"{GALLERY}/subject"): ("amend", NOBODY),
    ("GET", f"{GALLERY}/cases"): ("review", {}),
    ("GET", CASE): ("review", {}),
    ("GET", f"{CASE}/evidence"): ("review", {}),
    ("POST", f"{CASE}/decision"): ("review", {"verdict": "same", "reason": "seen"}),
    ("POST", f"{CASE}/undo"): ("review", {"reason": "seen"}),
    ("POST", f"{GALLERY}/dedupe"): ("review", {}),
    ("GET", f"{GALLERY}/audit"): ("audit", {}),
    ("GET", "/v1/audit"): ("audit", {}),
    ("GET", "/v1/audit/verification"): ("audit", {}),
}
PUBLIC = {"/", "/console", "/openapi.json"}

every_route = pytest.mark.parametrize("route", ROUTES, ids=" ".join)


def call(http, route, headers):
    method, path = route
    fields = {"params" if method in ("GET", "DELETE") else "json": ROUTES[route][1]}
    return http.request(method, path.format(gallery="default", case=1), headers=headers, **fields)


@pytest.fixture(scope="module")
def keys(site):
    made = {scope: site.key(scope) for scope in Scope}
    made["elsewhere"] = site.key("admin", only="elsewhere")
    made["revoked"] = site.key("admin")
    site.store.keys.revoke(site.store.keys.grant(made["revoked"]).name, Actor("test"))
    return made


@pytest.fixture(scope="module")
def local(keyless):
    with httpx.Client(base_url=keyless) as http:
        yield http


@pytest.fixture(scope="module")
def exposed(lone_coordinator, tmp_path_factory):
    """A gateway for other machines, in front of a coordinator that still trusts loopback."""
    make_secrets(secrets := tmp_path_factory.mktemp("exposed") / "secrets")
    _, port = split_address(*free_addresses(1))
    own = {"listen": f"0.0.0.0:{port}", "tls": secrets / "public", "log_level": "error"}
    trust = ssl.create_default_context(cafile=secrets / "public/ca.crt")
    with (
        service(Role.GATEWAY, coordinator=lone_coordinator, **own),
        httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust) as http,
    ):
        yield http


def test_every_route_has_a_row(site):
    routes = iter_route_contexts(make_app(site.admin, site.settings).routes)
    guarded = [route for route in routes if route.path not in PUBLIC]
    assert {(method, route.path) for route in guarded for method in route.methods} == set(ROUTES)


@every_route
def test_a_route_needs_a_key_with_its_scope_and_its_gallery(site, keys, route):
    for headers in *map(bearer, ["", "rl_wrong", keys["revoked"]]), {"authorization": "Basic eA=="}:
        answer = call(site.http, route, headers)
        assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
    allowed = {*ROUTES[route][0].split(), "admin"}
    if route[1] == "/v1/caller":
        allowed.add("elsewhere")
    for name in *Scope, "elsewhere":
        answer = call(site.http, route, bearer(keys[name]))
        assert answer.status_code in ((200, 404, 422) if name in allowed else (403,)), name
        assert answer.headers["cache-control"] == "no-store"


@every_route
def test_a_stranger_gains_nothing_from_the_trust_in_loopback(exposed, local, route):
    for host in "localhost", "127.0.0.1":
        assert call(exposed, route, {"host": host}).status_code == 401
    for proxied in {"x-forwarded-for": "192.0.2.1"}, {"forwarded": "for=192.0.2.1"}:
        assert call(local, route, proxied).status_code == 401


@every_route
def test_another_site_is_refused_while_no_key_is_needed(local, route):
    for headers in (
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ):
        answer = call(local, route, headers)
        assert answer.status_code == 403 and "another site" in answer.json()["error"]
        assert not [name for name in answer.headers if name.startswith("access-control")]
    for host in "other.example", "localhost.other.example", "127.0.0.1.other.example", "[":
        rebound = {"host": host, "origin": f"http://{host}", "sec-fetch-site": "same-origin"}
        assert call(local, route, rebound).status_code == 401


def test_this_machine_needs_no_key_until_one_is_made(local, keyless):
    for headers in {}, {"host": "localhost:1"}, {"host": "[::1]:1"}, {"origin": keyless}:
        assert local.get("/v1/caller", headers=headers).json()["name"] == "anonymous"


def test_a_key_serves_under_any_name_and_through_a_proxy(site):
    headers = {"host": "afis.example.com", "x-forwarded-for": "192.0.2.1"}
    answer = site.http.get("/v1/caller", headers=headers | bearer(site.key("enrol", only="a")))
    assert (answer.json()["scopes"], answer.json()["galleries"]) == (["enrol"], ["a"])
