"""The OpenAPI document."""

from typing import Any

from router.accounts.members import Access
from router.api import all_endpoints
from router.api.services import Call
from router.http import openapi
from router.http.endpoints import Endpoints

endpoints = Endpoints()


@endpoints.get("/openapi.json", Access.PUBLIC)
async def openapi_document(call: Call) -> dict[str, Any]:
    """This document."""
    return openapi.document(tuple(all_endpoints()))
