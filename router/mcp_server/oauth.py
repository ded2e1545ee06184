"""The authorization server for `/mcp`. The SDK speaks OAuth; this gives it our clients, grants and consent page."""

import time
from typing import Any
from urllib.parse import urlsplit

from mcp.server.auth import provider as sdk
from mcp.server.auth.handlers.authorize import AuthorizationHandler  # noqa: TID251  # mcp is capped.
from mcp.server.auth.handlers.register import RegistrationHandler  # noqa: TID251  # mcp is capped.
from mcp.server.auth.handlers.revoke import RevocationHandler  # noqa: TID251  # mcp is capped.
from mcp.server.auth.handlers.token import TokenHandler  # noqa: TID251  # mcp is capped.
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.routes import build_metadata
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyHttpUrl, AnyUrl
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from engine.store import Store, Vault
from router.http.responses import json_response
from router.mcp_server import grants
from router.mcp_server.consent import ConsentRequest

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_RUN_BY_BROWSERS = ("javascript", "vbscript", "data", "blob", "file", "filesystem", "about")


class Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str]:
        """Clients add scopes of their own, such as `offline_access`. The account decides among ours."""
        asked = (requested_scope or self.scope or "").split()
        return [scope for scope in grants.SCOPES if scope in asked] or list(grants.SCOPES)

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A native app listens on whichever loopback port is free (RFC 8252, 7.3)."""
        is_loopback = redirect_uri and redirect_uri.scheme == "http" and redirect_uri.host in _LOOPBACK
        if redirect_uri and is_loopback and _without_port(redirect_uri) in map(_without_port, self.redirect_uris or ()):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


class Provider(sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]):
    def __init__(self, store: Store, vault: Vault, base_url: str) -> None:
        self.store = store
        self.vault = vault
        self.base_url = base_url

    def metadata(self) -> dict[str, Any]:
        registration = ClientRegistrationOptions(enabled=True, valid_scopes=list(grants.SCOPES))
        found = build_metadata(
            AnyHttpUrl(f"{self.base_url}/oauth"), None, registration, RevocationOptions(enabled=True)
        )
        return found.model_dump(mode="json", exclude_none=True) | {"issuer": self.base_url}

    async def handle(self, step: str, request: Request, body: bytes = b"") -> Response:
        async def receive() -> Message:
            return {"type": "http.request", "body": body}

        handlers: dict[str, Any] = {
            "register": RegistrationHandler(self, ClientRegistrationOptions(enabled=True)),
            "authorize": AuthorizationHandler(self),
            "token": TokenHandler(self, ClientAuthenticator(self)),
            "revoke": RevocationHandler(self, ClientAuthenticator(self)),
        }
        try:
            response: Response = await handlers[step].handle(Request(request.scope, receive))
        except HTTPException as error:  # The form cannot be read.
            return json_response({"error": "invalid_request", "error_description": error.detail}, 400)
        return response

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        if not client_info.redirect_uris or not all(map(_is_safe, client_info.redirect_uris)):
            rule = "Each redirect URI must be HTTPS, HTTP on loopback, or an app's own scheme, and have no fragment."
            raise sdk.RegistrationError("invalid_redirect_uri", rule)
        stored = client_info.model_dump(mode="json", exclude={"client_secret"}, exclude_none=True)
        await self.store.write(grants.register, client_info.client_id, stored)
        client_info.client_secret = self._secret(stored)

    async def get_client(self, client_id: str) -> Client | None:
        stored = await self.store.read(grants.registration, client_id) if client_id.isprintable() else None
        return Client.model_validate({**stored, "client_secret": self._secret(stored)}) if stored else None

    async def authorize(self, client: OAuthClientInformationFull, params: sdk.AuthorizationParams) -> str:
        if params.resource and urlsplit(params.resource).netloc.lower() != urlsplit(self.base_url).netloc.lower():
            raise sdk.AuthorizeError("invalid_target", f"The only resource here is {self.base_url}/mcp.")
        name = " ".join("".join(filter(str.isprintable, client.client_name or "")).split())[:60] or "An MCP client"
        request = params.model_dump(mode="json", exclude={"state", "scopes", "resource"})
        asking = ConsentRequest(client.client_id, name, params.scopes or [], params.state, request, time.time())
        return f"{self.base_url}/#/authorize/{asking.seal(self.vault)}"

    async def load_authorization_code(self, client: Any, authorization_code: str) -> sdk.AuthorizationCode | None:
        if not (grant := await self.store.read(grants.find, "code", authorization_code)):
            return None
        return sdk.AuthorizationCode(
            code=authorization_code,
            scopes=grant.scopes,
            expires_at=grant.issued_at + grants.CODE_SECONDS,
            client_id=grant.client_id,
            **grant.request,
        )

    async def load_refresh_token(self, client: Any, refresh_token: str) -> sdk.RefreshToken | None:
        grant = await self.store.read(grants.find, "refresh", refresh_token)
        return sdk.RefreshToken(token=refresh_token, client_id=grant.client_id, scopes=grant.scopes) if grant else None

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        grant = await self.store.read(grants.find, "access", token)
        return sdk.AccessToken(token=token, client_id=grant.client_id, scopes=grant.scopes) if grant else None

    async def exchange_authorization_code(self, client: Any, authorization_code: sdk.AuthorizationCode) -> OAuthToken:
        return await self._exchange("code", authorization_code.code, authorization_code.scopes)

    async def exchange_refresh_token(
        self, client: Any, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange("refresh", refresh_token.token, scopes)

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        await self.store.configure(grants.revoke, token.token)

    async def _exchange(self, kind: grants.Kind, value: str, scopes: list[str]) -> OAuthToken:
        if not (issued := await self.store.write(grants.exchange, kind, value, scopes)):
            raise sdk.TokenError("invalid_grant", "It has been used already.")
        return OAuthToken(
            access_token=issued.access_token,
            refresh_token=issued.refresh_token,
            expires_in=grants.ACCESS_SECONDS,
            scope=" ".join(scopes),
        )

    def _secret(self, registration: dict[str, Any]) -> str | None:
        """The SDK compares a secret as it is, so it cannot be stored hashed. It is derived instead."""
        is_public = registration["token_endpoint_auth_method"] == "none"
        return None if is_public else self.vault.derive_lasting(f"OAuth client {registration['client_id']}")


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.username, uri.password, uri.host, uri.path or "/", uri.query, uri.fragment


def _is_safe(uri: AnyUrl) -> bool:
    is_plain = uri.scheme == "http" and uri.host not in _LOOPBACK
    return not is_plain and uri.scheme not in _RUN_BY_BROWSERS and uri.fragment is None
