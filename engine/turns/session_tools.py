"""Tools whose work is one transaction on the session and its contact."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection

from engine.errors import Problem, Unavailable
from engine.sessions import Change, Locked, LockLost, Transact, Work
from engine.tools import Result, Tool
from engine.tools.toolbox import NOT_RUN, unknown_outcome

Act = Callable[[Locked, dict[str, Any]], str]
"""Gives what the model is told, or raises a `Problem`, which undoes all that it did."""


def fenced_tool(
    transact: Transact,
    work: Work,
    name: str,
    description: str,
    fields: dict[str, Any],
    required: list[str],
    act: Act,
) -> Tool:
    """A turn that has lost its lock, as to a takeover or an erasure, can write nothing through it."""

    async def run(arguments: dict[str, Any]) -> Result:
        told = []

        def transaction(conn: Connection) -> Change:
            locked = Locked.for_turn(conn, work)
            told.append(act(locked, arguments))
            return locked.save()

        try:
            await transact(transaction)
        except LockLost:
            return Result(NOT_RUN, error=True)
        except Unavailable:
            return unknown_outcome("the database could not be reached")
        except Problem as problem:
            return Result(f"Not done. {problem.message}", error=True)
        return Result(told[0])

    schema = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
    return Tool(name, description, schema, run)
