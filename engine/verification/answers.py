"""What the answer of a verifying tool proves."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from engine.agents import Definition, Verifier
from engine.base.paths import leaves, value_at
from engine.errors import Invalid
from engine.messages import Values
from engine.tools import Result

LONGEST_ANSWER = 1_000_000

_BEFORE_THE_ANSWER = "\nThe tool's answer: "
_VERDICTS = ("ok", "success", "valid", "verified")
_USER = Definition()


def fields_of(result: Result, verifier: Verifier) -> dict[str, Any]:
    """The fields of the answer that decide, by their paths. A tool may give its model less than it has answered."""
    whole = _as_object(result.text) | _as_object(result.answer)
    paths = (*(verifier.success or _VERDICTS), *verifier.sets.values())
    return {path: value for path in paths if isinstance(value := value_at(whole, path), str | int | float)}


def proven(
    verifier: Verifier, fields: Mapping[str, Any], arguments: dict[str, Any], defined: Mapping[str, Definition]
) -> Values:
    """The verified values. `arguments` are the model's own. Raises `Invalid` with the reason if there are none."""
    for path, wanted in verifier.success.items():
        if type(fields.get(path)) is not type(wanted) or fields[path] != wanted:
            raise _unproven("The answer does not report success.")
        if value_at(arguments, path) is not None:
            raise _unproven(f"The answer's {path} may only repeat an argument.")
    if not verifier.success and not all(fields.get(name, True) for name in _VERDICTS):
        raise _unproven("The answer does not report success.")
    values = {name: _value(name, path, fields.get(path), defined) for name, path in verifier.sets.items()}
    _refuse_echoes(verifier, fields, arguments)
    return values


def remarked(result: Result, remark: str) -> Result:
    return replace(result, text=remark + _BEFORE_THE_ANSWER + result.text)


def without_remark(text: str) -> str:
    return text.split(_BEFORE_THE_ANSWER, 1)[-1]


def _value(name: str, path: str, value: Any, defined: Mapping[str, Definition]) -> Any:
    definition = defined[name.removeprefix("attributes.")] if name != "user" else _USER
    if definition.type == "text" and type(value) is int:
        value = str(value)
    if not (definition.fits(value) and str(value).strip()):
        raise _unproven(f"The answer's {path} is missing, or is not {definition.expected}.")
    return value


def _refuse_echoes(verifier: Verifier, fields: Mapping[str, Any], arguments: dict[str, Any]) -> None:
    """The claim is what the tool checks, so that alone may come back, and only beside some other sign of success."""
    paths, given = list(verifier.sets.values()), list(leaves(arguments))
    for path in paths:
        for place, value in given:
            is_comparable = not isinstance(value, bool) or place.rpartition(".")[2] == path.rpartition(".")[2]
            if place != verifier.claim and is_comparable and _plain(value) == _plain(fields[path]):
                raise _unproven(f"The answer's {path} only repeats the argument {place}.")
    claim = _plain(value_at(arguments, verifier.claim))
    if not verifier.success and all(_plain(fields[path]) == claim for path in paths):
        raise _unproven(f"The answer only repeats the argument {verifier.claim}.")


def _plain(value: Any) -> str:
    return str(value).strip().casefold().removesuffix(".0").lstrip("0")


def _as_object(answer: Any) -> dict[str, Any]:
    if isinstance(answer, str) and len(answer) <= LONGEST_ANSWER:
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            answer = msgspec.json.decode(answer)
    return answer if isinstance(answer, dict) else {}


def _unproven(why: str) -> Invalid:
    return Invalid("not_verified", why)
