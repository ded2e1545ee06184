"""Noticing that visitors are counted under a proxy's address, and so share the limits of one.

No proxy is believed unasked, not even one on this machine: one that passes `X-Forwarded-For` on as it came would let
each visitor choose an address, and so escape the limits on messages and on guessing passwords.
"""

import ipaddress

from starlette.requests import HTTPConnection

from router.settings import Settings

_SHARED = "so all visitors share the limits of one address"
_OWN_NETWORKS = [
    ipaddress.ip_network(each)
    for each in ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "::1", "fc00::/7")
]


def by_settings(settings: Settings) -> str | None:
    if settings.trusted_proxies or not (settings.public_url or "").startswith("https://"):
        return None
    return (
        f"public_url is HTTPS, which takes a proxy, but the setting trusted_proxies is empty, {_SHARED}. "
        "Have the proxy set X-Forwarded-For, put its address there (STELLWERK_TRUSTED_PROXIES), and restart."
    )


def by_request(request: HTTPConnection, *, at_limit: bool = False) -> str | None:
    """Only an address of the team's own network is suspected, so no outsider can talk them into trusting theirs.

    Without the header it may be one colleague's, which matters only once it is `at_limit`.
    """
    host = request.client.host if request.client else ""
    first = request.headers.get("x-forwarded-for", "").partition(",")[0].strip()
    if (_is_same(first, host) if first else not at_limit) or not _is_own(host):
        return None
    if first:
        return (
            f"Messages come through a proxy at {host} that is not in the setting trusted_proxies, {_SHARED}. "
            "If the proxy is yours and sets X-Forwarded-For, add it there (STELLWERK_TRUSTED_PROXIES), and restart."
        )
    return (
        f"{host} has used up address_messages_per_day. If that is your proxy, it sends no X-Forwarded-For, {_SHARED}. "
        "Have it send the header, list it in the setting trusted_proxies, and restart."
    )


def _is_same(forwarded: str, host: str) -> bool:
    """Some proxies add the port."""
    return host in (forwarded, forwarded.rpartition(":")[0].strip("[]"))


def _is_own(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host.removeprefix("::ffff:"))
    except ValueError:
        return False
    return any(address in network for network in _OWN_NETWORKS)
