"""Keeping out the other sites that are open in the user's browser."""

from urllib.parse import urlsplit

from starlette.requests import Request

from ridgeline_client.errors import PermissionDenied

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"  # so no text can be made into markup
)
HEADERS = [  # of every response
    (b"cache-control", b"no-store"),
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def refuse_other_sites(request: Request) -> None:
    """A browser names the source of a request in headers that a page cannot set."""
    if site := request.headers.get("sec-fetch-site"):
        own = site in ("same-origin", "none")  # another port of this host is "same-site"
    elif origin := request.headers.get("origin"):  # all that is sent over plain HTTP, off loopback
        own = origin.partition("://")[2] == request.headers.get("host")
    else:
        own = True
    if not own:
        raise PermissionDenied("a page of another site may not call this server")


def host_of(request: Request) -> str:
    """The name by which the caller knows this server; empty if it gives none that can be read."""
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
