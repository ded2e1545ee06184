"""The admin API as commands call it.

This is the operator's own server, so the guard for outbound requests does not apply.
"""

import json
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple, Self

import httpx

from router.accounts.owner_token import owner_token
from router.cli.output import Failed
from router.http.urls import local_url
from router.settings import Settings

TIMEOUT = httpx.Timeout(300, connect=10)


class Refused(Failed):
    """The server answered with one of its errors."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class ServerEvent(NamedTuple):
    name: str
    data: Any
    last_id: int | None
    """The id after which to resume, once the stream has given one."""


class Admin:
    def __init__(self, url: str, token: str, *, use_proxy: bool = False) -> None:
        if not (token.isascii() and token.isprintable()):
            raise Failed("The token must be printable ASCII on one line.")
        self.url = url
        self._http = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=TIMEOUT, trust_env=use_proxy
        )

    @classmethod
    def of(cls, settings: Settings, url: str | None = None) -> Self:
        url = (url or local_url(settings.host, settings.port)).strip().rstrip("/")
        is_local = _host(url) in ("127.0.0.1", "::1", "localhost", settings.host)
        if not (is_local or url == settings.public_url or settings.admin_token):
            raise Failed(f"Set STELLWERK_ADMIN_TOKEN for {url}. This installation's token goes to no other host.")
        return cls(url, owner_token(settings).strip(), use_proxy=not is_local)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, params=query).json()

    def find(self, path: str) -> Any:
        """None if there is no such thing."""
        try:
            return self.get(path)
        except Refused as error:
            if error.code != "not_found":
                raise
        return None

    def put(self, path: str, body: Any) -> Any:
        return self.request("PUT", path, body).json()

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, body).json()

    def delete(self, path: str) -> None:
        self.request("DELETE", path)

    def request(self, method: str, path: str, body: Any = None, **options: Any) -> httpx.Response:
        """`body` is sent as it is if it is bytes, and otherwise as JSON."""
        with self._reaching():
            response = self._http.send(self._build(method, path, body, **options))
        self._check(response)
        return response

    def stream(self, method: str, path: str, body: Any = None, **options: Any) -> httpx.Response:
        """A response that is still open, to be read with `events`."""
        with self._reaching():
            response = self._http.send(self._build(method, path, body, **options), stream=True)
            if not response.is_success:
                response.read()
                self._check(response)
        return response

    def events(self, response: httpx.Response) -> Generator[ServerEvent, None, None]:
        with self._reaching(), closing(response):
            name, event_id = "", None
            for line in response.iter_lines():
                match line.partition(": "):
                    case "id", _, value:
                        event_id = int(value)
                    case "event", _, value:
                        name = value
                    case "data", _, value:
                        yield ServerEvent(name, json.loads(value), event_id)

    def _build(self, method: str, path: str, body: Any, **options: Any) -> httpx.Request:
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body, default=str).encode()
            options["headers"] = {"Content-Type": "application/json", **options.get("headers", {})}
        return self._http.build_request(method, path, content=body, **options)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            advice = "Start it with `stellwerk serve`, or name it with --url."
            raise Failed(f"No server answers at {self.url} ({error}). {advice}") from None
        except httpx.HTTPError as error:
            raise Failed(f"The connection to {self.url} broke off ({str(error) or type(error).__name__}).") from None

    def _check(self, response: httpx.Response) -> None:
        if response.is_success and response.headers.get("content-disposition", "").startswith("attachment"):
            return
        try:
            answer = response.json()
            if response.is_success:
                return
            code, message = answer["error"]["code"], answer["error"]["message"]
        except (ValueError, LookupError, TypeError):
            raise Failed(f"{self.url} does not answer like Stellwerk (HTTP {response.status_code}).") from None
        if response.status_code == 401:
            message += " Run this in the server's folder with its settings, or set STELLWERK_ADMIN_TOKEN."
        raise Refused(code, message)


def _host(url: str) -> str:
    try:
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16 and not parsed.userinfo:
            return parsed.host
    except (httpx.InvalidURL, ValueError):
        pass
    raise Failed("--url must be like https://agent.example.com or http://127.0.0.1:8000.")
