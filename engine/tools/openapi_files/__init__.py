"""Reading an OpenAPI 3 or Swagger 2 file, for the team to pick HTTP tools from."""

import json
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, get_args
from urllib.parse import urljoin

from pydantic import ValidationError

from engine.base import yaml_text
from engine.base.config import explain
from engine.base.dumps import dump_of
from engine.errors import Invalid
from engine.tools.http_tools import PLACEHOLDER, HttpTool, Method
from engine.tools.openapi_files.operations import to_tool, tool_name
from engine.tools.openapi_files.schemas import Document, Unusable, prose

LARGEST_FILE = 10_000_000
MOST_OPERATIONS = 3000

_OTHER_METHODS = ("HEAD", "OPTIONS", "TRACE", "QUERY")
_WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


@dataclass
class Described:
    """What a file says of an API."""

    title: str = ""
    url: str = ""
    """Its first server. It may be empty, or only a path."""
    headers: dict[str, str] = field(default_factory=dict)
    """The header that it takes credentials in, with how its value begins."""
    query: dict[str, str] = field(default_factory=dict)
    """The query field that the API takes credentials in, with how its value begins."""
    token_url: str = ""
    """Where it gives out tokens for OAuth 2 client credentials, if it does."""
    scope: str = ""
    """The scopes that the whole API needs of such a token."""
    tools: dict[str, Annotated[dict[str, Any], dump_of(HttpTool, whole=False)]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """The operations that cannot be tools, and why."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """By tool, its operation's optional parameters and fields that cannot be sent, and why."""


def read(content: bytes) -> Described:
    document = Document(_parse(content))
    root, described = document.root, Described()
    try:
        described.title, described.url = prose((root.get("info") or {}).get("title"), 200), _url(root)
        _note_credentials(document, described)
    except (Unusable, *_WRONG_SHAPE):
        raise _refusal("its info, servers or security schemes are not as the specification has them") from None
    for path, item in root["paths"].items():
        if str(path).startswith("/"):
            _add_operations(document, path, item, described)
    return described


def _parse(content: bytes) -> dict[str, Any]:
    try:
        text = yaml_text.decode(content)
        root = json.loads(text) if text.lstrip().startswith("{") else yaml_text.load(text)
    except UnicodeError:
        raise _refusal("it is not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        raise _refusal(f"it is not valid JSON or YAML ({error})") from None
    if not (isinstance(root, dict) and str(root.get("openapi", root.get("swagger"))).startswith(("2", "3"))):
        raise _refusal("it has no field `openapi: 3.x` or `swagger: 2.0`")
    if not (isinstance(root.get("paths"), dict) and root["paths"]):
        raise _refusal("it has no paths")
    return root


def _add_operations(document: Document, path: str, item: Any, described: Described) -> None:
    try:
        item = document.resolve(item or {})
    except Unusable as error:
        described.skipped[path] = str(error)
        return
    for method in (*get_args(Method), *_OTHER_METHODS):
        if (operation := item.get(method.lower())) is None:
            continue
        if len(described.tools) + len(described.skipped) >= MOST_OPERATIONS:
            raise _refusal(f"it has over {MOST_OPERATIONS:,} operations")
        try:
            if method in _OTHER_METHODS:
                raise Unusable(f"no tool can have the method {method}")
            tool, left_out = to_tool(document, method, path, item, operation)
            name = tool_name(method, path, operation, described.tools)
            described.tools[name] = tool.model_dump(mode="json", exclude_defaults=True) | {"method": method}
            described.left_out |= {name: left_out} if left_out else {}
        except Unusable as error:
            described.skipped[f"{method} {path}"] = str(error)
        except ValidationError as error:
            described.skipped[f"{method} {path}"] = explain(error)
        except _WRONG_SHAPE:
            described.skipped[f"{method} {path}"] = "it is not written as the specification has it"


def _url(root: dict[str, Any]) -> str:
    if "swagger" in root:
        schemes = root.get("schemes") or ["https"]
        origin = f"{'https' if 'https' in schemes else schemes[0]}://{root['host']}" if root.get("host") else ""
        return f"{origin}{root.get('basePath', '')}".rstrip("/")
    server = (root.get("servers") or [{"url": ""}])[0]
    defaults = {name: str(variable["default"]) for name, variable in server.get("variables", {}).items()}
    return PLACEHOLDER.sub(lambda match: defaults.get(match[1], match[0]), server["url"]).rstrip("/")


def _note_credentials(document: Document, described: Described) -> None:
    root = document.root
    schemes = root.get("securityDefinitions") or (root.get("components") or {}).get("securitySchemes") or {}
    scopes = (root.get("security") or [{}])[0]
    for name in [name for name in scopes if name in schemes] or list(schemes)[:1]:
        scheme = document.resolve(schemes[name])
        flow = scheme if scheme.get("flow") == "application" else (scheme.get("flows") or {}).get("clientCredentials")
        if flow and flow.get("tokenUrl"):
            described.token_url = urljoin(f"{described.url}/", flow["tokenUrl"])
            described.scope = " ".join(scopes.get(name) or ())
        elif scheme["type"] != "apiKey":
            is_basic = re.fullmatch("basic", scheme.get("scheme", scheme["type"]), re.IGNORECASE)
            described.headers["Authorization"] = "Basic " if is_basic else "Bearer "
        elif scheme["in"] == "cookie":
            described.headers["Cookie"] = f"{scheme['name']}="
        else:
            (described.query if scheme["in"] == "query" else described.headers)[str(scheme["name"])] = ""


def _refusal(why: str) -> Invalid:
    return Invalid("invalid_openapi", f"The OpenAPI file cannot be read: {why}.")
