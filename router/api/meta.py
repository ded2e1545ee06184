"""The server itself."""

from typing import Any

from router import openapi
from router.access import Access
from router.api import all_endpoints
from router.endpoints import Call, Endpoints

endpoints = Endpoints()


@endpoints.get("/healthz", Access.PUBLIC)
async def health(call: Call) -> dict[str, str]:
    """Answers 200 once the server is ready."""
    return {"status": "ok"}


@endpoints.get("/openapi.json", Access.PUBLIC)
async def openapi_document(call: Call) -> dict[str, Any]:
    """This document."""
    return openapi.document(tuple(all_endpoints()))
