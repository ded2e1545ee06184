"""The one gate for outbound HTTP: public HTTPS only, but for the hosts that the operator listed."""

import ipaddress
import re
import socket
import ssl
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import aiohttp
from yarl import URL

from engine.errors import Invalid, StartError
from engine.net.connector import Connector

if TYPE_CHECKING:
    import httpx
    import httpx2

_ADVICE = "To allow it, restart the server with it listed in STELLWERK_PRIVATE_HOSTS."
_NUMERIC_LABEL = re.compile(r"\d+|0x[0-9a-f]*")
_DNS_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)+[a-z0-9-]{1,63}\.?")
_GLOBAL_UNICAST_V6 = ipaddress.ip_network("2000::/3")  # Leaves out NAT64 and IPv4-mapped addresses.
_NOT_PUBLIC = [
    ipaddress.ip_network("2002::/16"),  # 6to4
    ipaddress.ip_network("192.88.99.0/24"),  # Its relays
    ipaddress.ip_network("2001::/23"),  # Teredo and other protocols
    ipaddress.ip_network("192.0.0.0/24"),
    ipaddress.ip_network("168.63.129.16/32"),  # Azure's host, as each of its machines sees it
]


class PrivateAddress(OSError):
    """A name led to an address that is not public. Nothing was sent."""


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if ip.version == 6 and ip not in _GLOBAL_UNICAST_V6:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


def never_sent(error: BaseException | None) -> bool:
    """Whether a failed request provably did not reach the server. Any other failure leaves that unknown."""
    while error is not None:
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | Invalid):
            return True
        error = error.__cause__
    return False


@cache
def unused_tls_context() -> ssl.SSLContext:
    """Spares each httpx transport the loading of certificates. aiohttp's connectors do the verifying."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _public_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = info
    if not is_public(str(address[0])):
        raise PrivateAddress(None, f"the host resolves to {address[0]}, which is not public. {_ADVICE}")
    return socket.socket(family, kind, protocol)


def _parse_host(entry: str) -> tuple[str, int | None]:
    bare_v6 = entry.count(":") > 1 and not entry.startswith("[")
    try:
        url = URL(f"//[{entry}]" if bare_v6 else f"//{entry}")
        if url.raw_host and "/" not in entry and "*" not in entry:
            return url.raw_host, url.explicit_port
    except ValueError:
        pass
    raise StartError(f"STELLWERK_PRIVATE_HOSTS takes names or addresses with an optional port, not {entry!r}.")


class Guard:
    """Checks a URL's form on every request, and the address on every connection.

    A URL is `trusted` if an owner or editor configured it. Only then do the private hosts apply.
    """

    def __init__(self, private_hosts: Iterable[str] = ()) -> None:
        self._private_hosts = {_parse_host(entry) for entry in private_hosts}
        self._connectors = {
            False: Connector(limit=0, socket_factory=_public_socket),
            True: Connector(limit=0),
        }
        self._sessions = {private: self.new_session(private) for private in self._connectors}

    def check(self, address: str | URL, *, trusted: bool = True) -> bool:
        """Refuse a URL of the wrong form, and tell whether its host may be private."""
        if isinstance(address, str) and (" " in address or not address.isprintable()):
            raise Invalid("url_not_allowed", "The URL must not hold spaces or control characters.")
        try:
            url = URL(address)
            host, port = url.raw_host, url.port
        except (ValueError, IndexError):
            raise Invalid("url_not_allowed", "The URL's host or port is not valid.") from None
        if url.scheme not in ("http", "https") or not host:
            raise Invalid("url_not_allowed", "The URL must begin with https:// and name a host.")
        if url.user or url.password:
            raise Invalid("url_not_allowed", "The URL must not hold a user name or password.")
        if trusted and self._is_listed(host, port):
            return True
        last_label = host.rstrip(".").rpartition(".")[2]
        if ":" in host or _NUMERIC_LABEL.fullmatch(last_label):
            fault = "is an IP address, not a DNS name"
        elif last_label == "localhost" or not _DNS_NAME.fullmatch(host):
            fault = "is not a public name"
        elif url.scheme != "https":
            fault = "is reached over plain HTTP"
        else:
            return False
        entry = url.host_port_subcomponent
        if trusted:
            advice = f"To allow it, restart the server with STELLWERK_PRIVATE_HOSTS={entry}, or add it to that list."
        else:
            advice = "STELLWERK_PRIVATE_HOSTS does not apply to this URL."
        raise Invalid("url_not_allowed", f"{entry} {fault}. {advice}")

    def session(self, url: str | URL, *, trusted: bool = True) -> aiohttp.ClientSession:
        """The shared aiohttp session for one request to `url`. Pass it `allow_redirects=False`."""
        return self._sessions[self.check(url, trusted=trusted)]

    def new_session(self, private: bool) -> aiohttp.ClientSession:
        """A session whose closing leaves the shared connections open, and that keeps no cookies."""
        return aiohttp.ClientSession(
            connector=self._connectors[private],
            connector_owner=False,
            cookie_jar=aiohttp.DummyCookieJar(),
            middlewares=[self._only_listed] if private else [],
        )

    def transport(self, *, trusted: bool = True) -> "httpx.AsyncBaseTransport":
        from httpx_aiohttp import AiohttpTransport

        return cast("httpx.AsyncBaseTransport", _Transport(self, AiohttpTransport, trusted))

    def client(self, *, trusted: bool = True, **options: Any) -> "httpx.AsyncClient":
        import httpx

        options.setdefault("timeout", 30)
        return httpx.AsyncClient(transport=self.transport(trusted=trusted), trust_env=False, **options)

    def client2(self, *, trusted: bool = True, **options: Any) -> "httpx2.AsyncClient":
        """A guarded client of httpx2, which the MCP SDK uses."""
        import httpx2
        from httpx_aiohttp.httpx2 import AiohttpTransport

        transport: Any = _Transport(self, AiohttpTransport, trusted)
        return httpx2.AsyncClient(transport=transport, trust_env=False, **options)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
        for connector in self._connectors.values():
            await connector.close()

    def _is_listed(self, host: str | None, port: int | None) -> bool:
        return (host, port) in self._private_hosts or (host, None) in self._private_hosts

    async def _only_listed(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """The private connector checks no address, so a library that follows a redirect by itself stops here."""
        if not self._is_listed(request.url.raw_host, request.url.port):
            raise Invalid("url_not_allowed", f"{request.url.host_port_subcomponent} is not listed. {_ADVICE}")
        return await send(request)


class _Transport:
    """An httpx or httpx2 transport that sends each request, a redirected one too, through the guard."""

    def __init__(self, guard: Guard, inner: Any, trusted: bool) -> None:
        self._guard = guard
        self._trusted = trusted
        self._inner = {
            private: inner(verify=unused_tls_context(), client=lambda p=private: guard.new_session(p))
            for private in (False, True)
        }

    async def handle_async_request(self, request: Any) -> Any:
        private = self._guard.check(URL(str(request.url), encoded=True), trusted=self._trusted)
        return await self._inner[private].handle_async_request(request)

    async def aclose(self) -> None:
        for inner in self._inner.values():
            await inner.aclose()

    async def __aenter__(self) -> "_Transport":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
