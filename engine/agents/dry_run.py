"""Finds what would be refused of several drafts and resources, by saving them in a transaction that is rolled back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection

from engine.agents import prices
from engine.agents.draft import Draft
from engine.agents.publisher import Publisher
from engine.base.config import explain
from engine.errors import Invalid, Problem
from engine.guard import Guard
from engine.models import REHEARSAL_NAME, Profile, list_prices
from engine.store import Resource, Store, Vault, resources

Values = dict[str, Any]


class _Undo(Problem):
    """Rolls the transaction back."""


class DryRun:
    def __init__(self, store: Store, vault: Vault, guard: Guard, publisher: Publisher, currency: str) -> None:
        self._store = store
        self._vault = vault
        self._guard = guard
        self._publisher = publisher
        self._currency = currency

    async def problems(
        self, drafts: Mapping[str, Values], named: Sequence[tuple[str, str, Values]], addresses: Sequence[str]
    ) -> list[str]:
        """`named` has the kind, the name and the values of each resource."""
        found: list[str] = []
        for address in addresses:
            with _noting(found, address):
                self._guard.check(address)
        parsed: list[tuple[str, Resource]] = []
        for kind, name, values in named:
            with _noting(found, f"{kind} {name!r}"):
                resource = _model(kind).parse(values)
                if isinstance(resource, Profile):
                    resource = await list_prices.filled_in(resource, self._currency)
                parsed.append((name, resource))

        def try_all(conn: Connection) -> None:
            for name, values in drafts.items():
                draft = Draft(profile=REHEARSAL_NAME, persona="")  # Saved in place of a wrong one, for its channels.
                with _noting(found, f"agent {name!r}"):
                    draft = Draft.parse(values)
                self._publisher.save_draft(conn, name, draft)
            for name, resource in parsed:
                with _noting(found, f"{resource.resource_kind} {name!r}"):
                    self._save(conn, name, resource)
            raise _Undo("undo", "")

        with suppress(_Undo):
            await self._store.configure(try_all)
        return found

    def _save(self, conn: Connection, name: str, resource: Resource) -> None:
        for address in resource.addresses:
            self._guard.check(address)
        with prices.kept(conn) if isinstance(resource, Profile) else nullcontext():
            resources.put(conn, self._vault, name, resource)


def _model(kind: str) -> type[Resource]:
    for model in Resource.__subclasses__():
        if model.resource_kind == kind:
            return model
    raise Invalid("invalid_request", "there is no such kind of resource")


@contextmanager
def _noting(problems: list[str], what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems.append(f"{what}: {explain(error)}")
    except Problem as error:
        problems.append(f"{what}: {error}")
