"""The server itself."""

from typing import Any

from router import openapi
from router.access import Access
from router.api import all_endpoints
from router.endpoints import Call, Endpoints

endpoints = Endpoints()


@endpoints.get("/openapi.json", Access.PUBLIC)
async def openapi_document(call: Call) -> dict[str, Any]:
    """This document."""
    return openapi.document(tuple(all_endpoints()))
