"""How one call of a REST API is described: its path, its arguments and where each is sent."""

import re
from collections.abc import Container
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from engine.base.config import TOKEN_PATTERN, Config, worded
from engine.tools.credentials import FieldName

LONGEST_DESCRIPTION = 4000

PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
_PATH = re.compile(r"/[^\s?#\\{}]*(\?[^\s#{}]*)?")
_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_RESERVED_HEADER = re.compile(
    r"host|authorization|cookie|connection|content-(?!language).*|transfer-encoding|te|upgrade|expect|forwarded"
    r"|proxy-.*|x-forwarded-.*|x-(http-)?method(-override)?|x-(original|rewrite)-url",
    re.IGNORECASE,
)

ArgumentName = Annotated[
    str, StringConstraints(pattern=worded(r"^[A-Za-z0-9_.-]{1,64}$", "a name has 1 to 64 letters, digits, ., - or _"))
]
MediaType = Annotated[
    str,
    StringConstraints(
        max_length=200, pattern=worded(r"^[A-Za-z0-9.+_-]+/[A-Za-z0-9.+_-]+( *;[ -~]*)?$", "must be like text/csv")
    ),
]
AnswerField = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True,
        max_length=500,
        pattern=worded(
            r"^[^.\[\],]+(\.[^.\[\],]+)*$", "must be names joined by dots, such as items.sku; a list adds none"
        ),
    ),
]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]

MEDIA_TYPES = {
    "json": "application/json",
    "form": "application/x-www-form-urlencoded",
    "multipart": "multipart/form-data",
    "text": "text/plain",
}
STYLES = {
    "path": ("simple", "label", "matrix", "json"),
    "query": ("form", "deepObject", "json"),
    "header": ("simple", "json"),
    "cookie": ("form", "json"),
    "field": ("form", "deepObject", "json"),
    "body": ("form", "deepObject"),
}
"""The styles that each place can have. The first is OpenAPI's default."""


def can_be_argument(header: str) -> bool:
    """No argument may be a header that carries credentials, frames the request or steers it elsewhere."""
    return bool(_HEADER_NAME.fullmatch(header)) and not _RESERVED_HEADER.fullmatch(re.sub("[_.]", "-", header))


def name_steps(name: str) -> tuple[str, ...]:
    """A name of a request, in a form that is the same for all that a server might take for it."""
    return tuple(re.sub(r"[\W_]", "", step).casefold() for step in re.findall(r"[^\[\]]+", name))


class Argument(Config):
    place: Literal["path", "query", "header", "cookie", "field", "body"] = "query"
    """Where it is sent. A `field` is one field of the body, and `body` is the whole of it."""
    description: str = Field("", max_length=LONGEST_DESCRIPTION)
    """Tells the model what to put in."""
    required: bool = False
    """One in the path always is."""
    accepts: dict[str, Any] = Field(default_factory=lambda: {"type": "string"})
    """A JSON schema of its values, without `$ref`. By default, any text."""
    sent_as: FieldName | None = None
    """Its name in the request, if that is another."""
    style: Literal["form", "deepObject", "simple", "label", "matrix", "json"] | None = None
    """How a value is written, other than in a JSON body."""
    separator: Literal[",", " ", "|", "\t"] | None = None
    """Joins the parts of a value, as OpenAPI's `explode: false` does. Without one, a list repeats its name."""

    def takes_field(self, name: str) -> bool:
        """Whether the schema names this field of an object, or is open to any."""
        forms = [self.accepts, *(form for key in ("anyOf", "oneOf", "allOf") for form in self.accepts.get(key, ()))]
        named = [form for form in forms if isinstance(form, dict) and form.get("properties")]
        return not named or any(name in form["properties"] or form.get("additionalProperties") for form in named)

    def for_model(self) -> dict[str, Any]:
        """The argument's JSON schema. Some providers refuse a whole request over a list without `items`."""
        items: dict[str, Any] = {"items": {}} if self.accepts.get("type") == "array" else {}
        return items | self.accepts | ({"description": self.description} if self.description else {})


class HttpTool(Config):
    description: str = Field("", max_length=LONGEST_DESCRIPTION)
    """Tells the model what the tool does and when to use it."""
    method: Method = "GET"
    """The request's method."""
    path: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
    """Follows the API's URL, such as `/orders/{id}`. A placeholder needs no entry in `arguments`."""
    arguments: dict[ArgumentName, Argument] = Field(default_factory=dict, max_length=200)
    """What the model fills in, by name."""
    encoding: Literal["json", "form", "multipart", "text"] = "json"
    """How the body is written."""
    media_type: MediaType | None = None
    """The body's `Content-Type`, if it is not the encoding's usual one."""
    answer_fields: list[AnswerField] = Field(default_factory=list, max_length=300)
    """The fields of a JSON answer that the model gets, such as `items.sku`. By default it gets all."""
    safe: bool = False
    """Running it twice does no harm, so the model may retry it when its outcome is unknown."""

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="after")
    def _makes_a_request(self) -> Self:
        path, _, query = self.path.partition("?")
        if "{" in query:
            raise ValueError("path: a placeholder cannot follow '?'; make it an argument with the place 'query'")
        if not _PATH.fullmatch(PLACEHOLDER.sub("x", self.path)) or {".", ".."} & set(path.split("/")):
            raise ValueError("path: must be like /orders/{id}: a slash first, and no host, space, '#' or '..'")
        sent = [(argument.place, argument.sent_as or name) for name, argument in self.all_arguments().items()]
        for place, name in sent:
            if sent.count((place, name)) > 1:
                raise ValueError(f"arguments: two are sent as {name!r}")
            if place == "path" and f"{{{name}}}" not in path:
                raise ValueError(f"arguments: the path has no {{{name}}}")
            if place == "header" and not can_be_argument(name):
                raise ValueError(f"arguments: the header {name!r} cannot be an argument")
            if place == "cookie" and not re.fullmatch(TOKEN_PATTERN, name):
                raise ValueError(f"arguments: {name!r} cannot be the name of a cookie")
        for name, argument in self.all_arguments().items():
            if argument.style not in (None, *STYLES[argument.place]):
                raise ValueError(f"arguments: the style of {name!r} must be one of {', '.join(STYLES[argument.place])}")
        in_body = [place for place, _ in sent if place in ("field", "body")]
        if in_body and self.method == "GET":
            raise ValueError("arguments: a GET request has no body")
        if "body" in in_body and len(in_body) > 1:
            raise ValueError("arguments: one that is the whole body leaves room for no field")
        if "field" in in_body and self.encoding == "text":
            raise ValueError("arguments: a body of text has no fields, so its argument's place is 'body'")
        return self

    def all_arguments(self) -> dict[str, Argument]:
        """The arguments, with one for each placeholder.

        That takes the argument of its name, unless it is placed elsewhere.
        """
        arguments = dict(self.arguments)
        placed = {argument.sent_as or name for name, argument in arguments.items() if argument.place == "path"}
        for name in dict.fromkeys(PLACEHOLDER.findall(self.path)):
            if name not in placed:
                argument = arguments.get(name, Argument())
                if argument.place != "query" or argument.sent_as:
                    raise ValueError(f"arguments: {name!r} stands in the path, so its place is 'path'")
                arguments[name] = argument.model_copy(update={"place": "path"})
        return arguments

    def filled_by(self, credential_places: Container[tuple[str, str]]) -> list[str]:
        """The arguments that stand for a stored credential: they have its name, and are sent where it is."""
        sent = ((name, each.place, each.sent_as or name) for name, each in self.all_arguments().items())
        return [own for own, at, name in sent if (at, name.lower() if at == "header" else name) in credential_places]

    def parameters(self, without: Container[str] = ()) -> dict[str, Any]:
        """The JSON schema of a call."""
        arguments = {name: argument for name, argument in self.all_arguments().items() if name not in without}
        properties = {name: argument.for_model() for name, argument in arguments.items()}
        required = [name for name, argument in arguments.items() if argument.required or argument.place == "path"]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
