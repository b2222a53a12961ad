"""Who may call: the checks of Host, Origin, address and token, and the headers that confine the pages."""

import hmac
import ipaddress
import re
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inturn import InvalidValue
from inturn.toolkit import limits
from inturn.web.exchange import header_values
from inturn.web.responses import problem_of

ANY_HOST = "*"

READ_ONLY = "inturn.read_only"
"""The key of the scope that is true if the caller has the read-only token."""

_TEST_CLIENTS_HOST = "testserver"  # of the test clients of Starlette and Django
_PROXY_HEADER = re.compile(
    rb"forwarded|^via$|(real|client|connecting)-?ip$|^(x-(original|envoy|amzn?)|cf|tailscale)-"
)

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


# Every request has a host and an address, which are slow to parse and nearly always the same. So these are cached.
@lru_cache(maxsize=64)
def _is_remote(peer: str) -> bool:
    address = _address(peer)
    return address is not None and not address.is_loopback


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return getattr(address, "ipv4_mapped", None) or address
    return None


@lru_cache(maxsize=64)
def _name(host: str) -> str:
    """`host` without its port and brackets, or nothing if it is malformed."""
    with suppress(ValueError):
        parts = urlsplit(f"//{host}")
        if parts.netloc == host and "@" not in host:
            return parts.hostname or ""
    return ""


def _first(scope: Scope, name: bytes) -> str | None:
    values = header_values(scope, name)
    return values[0].decode("latin-1") if values else None


def _sign_of_a_proxy(scope: Scope) -> str:
    for name, _ in scope["headers"]:
        if _PROXY_HEADER.search(name):
            return f"the header {name.decode('latin-1')}"
    if scope.get("http_version") == "1.0":  # with its defaults nginx adds no header, but speaks this
        return "HTTP/1.0"
    return (
        "a Unix socket" if (server := scope.get("server")) and server[1] is None and "/" in server[0] else ""
    )


def _bears(scope: Scope, token: bytes) -> bool:
    scheme, _, given = (_first(scope, b"authorization") or "").partition(" ")
    is_right = hmac.compare_digest(given.strip().encode("latin-1"), token)
    return bool(token) and is_right and scheme.lower() == "bearer"


class Access:
    """The checks of one server. An empty token is one that is not set."""

    def __init__(self, token: str, hosts: Iterable[str], own_auth: bool, read_token: str = "") -> None:
        if not (isinstance(token, str) and isinstance(read_token, str)):
            raise InvalidValue("a token must be a str")
        token, read_token = token.strip(), read_token.strip()
        if not ((both := token + read_token).isascii() and both.isprintable()):
            raise InvalidValue("the token must be printable ASCII, since it travels in a header")
        if token and token == read_token:
            raise InvalidValue("INTURN_READ_TOKEN must differ from INTURN_TOKEN")
        self._token, self._read_token = token.encode(), read_token.encode()
        self.has_token = bool(both)
        self._own_auth = limits.checked_switch("own_auth", own_auth)
        self._hosts = {host.lower() for host in ([hosts] if isinstance(hosts, str) else hosts)}
        for host in self._hosts:
            if not _name(host):
                raise InvalidValue(f"a host is a name such as ops.example.com, with no scheme, not {host!r}")
        self._names = set(map(_name, self._hosts))
        public = sorted(name for name in self._names if not (is_loopback(name) or name == _TEST_CLIENTS_HOST))
        # Rule: a public name needs a token, since a proxy on this machine would pass for a local caller.
        # Test: test_a_public_name_needs_a_token_or_own_auth
        if public and not (self.has_token or own_auth):
            name = "any host" if ANY_HOST in public else public[0]
            raise InvalidValue(f"answering to {name} needs a token: set INTURN_TOKEN to a long secret")

    def check_site(self, scope: Scope) -> None:
        """Keep out other sites' pages, also those whose name was pointed at this machine."""
        host = (_first(scope, b"host") or "").lower()
        if not (is_loopback(name := _name(host)) or self._names & {name, ANY_HOST}):
            raise HTTPException(
                403, f"this server does not answer to {host!r}. Name it with --allow-host, or in `hosts`"
            )
        if (origin := _first(scope, b"origin")) is not None:
            site = origin.lower().partition("://")[2]
            # A proxy may have rewritten Host, so a site that was named, port and all, is this one too.
            if not site or (site != host and site not in self._hosts):
                raise HTTPException(403, f"pages of {origin!r} may not call this server")

    def limit_reader(self, scope: Scope) -> None:
        """Refuse the read-only token on all that may change something, and otherwise mark its request."""
        if self._read_token and _bears(scope, self._read_token):
            scope[READ_ONLY] = True
            # Rule: the read-only token is refused by the method, before routing, so that no route can forget it.
            # Test: test_it_is_refused_on_every_route_that_changes_anything
            if scope["method"] not in ("GET", "HEAD"):
                raise HTTPException(403, "this token may only read, so nothing was changed")

    def check_caller(self, request: Request) -> None:
        """For every route that reads or changes data."""
        if self.has_token:
            if not (_bears(request.scope, self._token) or _bears(request.scope, self._read_token)):
                raise HTTPException(
                    401,
                    "send this server's token as `Authorization: Bearer TOKEN`",
                    {"WWW-Authenticate": "Bearer"},
                )
        elif not self._own_auth:
            if (peer := request.scope.get("client")) and _is_remote(peer[0]):
                raise HTTPException(403, "with no token, only this machine may call. Set INTURN_TOKEN")
            # Rule: with no token, a request that came through a proxy is refused.
            # Test: test_any_sign_of_a_proxy_needs_a_token_or_own_auth
            if sign := _sign_of_a_proxy(request.scope):
                raise HTTPException(
                    403, f"{sign} suggests a proxy, and callers then need a token. Set INTURN_TOKEN"
                )


class Guard:
    """Middleware for all routes, the pages among them."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        def send_confined(message: Message) -> Awaitable[None]:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            return send(message)

        app = self._app
        if scope["type"] == "http":
            scope["headers"] = list(scope["headers"])  # ASGI allows an iterable that can be read only once
            try:
                self._access.check_site(scope)
                self._access.limit_reader(scope)
            except HTTPException as error:
                app = problem_of(error)
        await app(scope, receive, send_confined)
