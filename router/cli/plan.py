"""What a file for `stellwerk apply` would change, worked out before anything does."""

from collections.abc import Callable, Container, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.base import plugins
from router.cli import yaml_file
from router.cli.admin import Admin
from router.cli.options import checked_name
from router.cli.output import Failed
from router.cli.variables import expand

Step = Callable[[], str]
"""Makes one change, and says what it did."""


class Plan:
    """Making one checks the whole file, and names all that is wrong with it."""

    def __init__(self, admin: Admin, file: Path) -> None:
        self.admin = admin
        self.folder = file.parent
        """What paths in the file are relative to."""
        self.drafts: dict[str, Any] = {}
        self.addresses: list[str] = []
        """URLs that belong to no resource, for the server to check."""
        self._resources: list[dict[str, Any]] = []
        self._steps: list[Step] = []
        self._sections = _installed_sections()
        admin.get("/api/profiles")  # If the server or the token is at fault, say so once, and not of the file.
        try:
            self._entries = self._read(file)
            problems = [*self._ask_sections(), *self._ask_server()]
        except Failed as error:
            problems = [str(error)]
        if problems:
            raise Failed(f"{file}: {'; '.join(p.rstrip('.') for p in problems)}. Nothing was changed.")

    def carry_out(self) -> Iterator[str]:
        for step in self._steps:
            yield step()

    def resource(
        self,
        kind: str,
        path: str,
        name: str,
        values: Any,
        more: Callable[[Any], str] | None = None,
        verbatim: Container[str] = (),
    ) -> Step:
        """The step that saves a `Resource` of this `resource_kind` under `path`, once the server has tried it.

        `more` makes further lines of output from the server's answer. No variable is expanded in `verbatim` fields.
        """
        values = {key: value if key in verbatim else expand(value) for key, value in yaml_file.fields(values).items()}
        self._resources.append({"kind": kind, "name": name, "values": values})

        def save() -> str:
            saved = self.admin.put(f"{path}/{name}", values)
            return f"Saved the {kind} {name}." + (f"\n{more(saved)}" if more else "")

        return save

    def require(self, section: str, path: str, name: Any) -> None:
        """Refuse a name that is neither in that section of the file nor under `path` on the server."""
        if not isinstance(name, str) or name in self._entries.get(section, ()):
            return
        if self.admin.find(f"{path}/{checked_name(name)}") is None:
            raise Failed(f"{name!r} is not among the {section} of this file or of the server")

    def read_text(self, path: Any) -> str:
        """A file that this one names."""
        try:
            return (self.folder / Path(str(path)).expanduser()).read_text("utf-8-sig")
        except OSError as error:
            raise Failed(f"{path} cannot be read: {error.strerror}") from None
        except ValueError:
            raise Failed(f"{path} is not UTF-8 text") from None

    def _read(self, file: Path) -> dict[str, dict[str, Any]]:
        document, known = yaml_file.load(file), ", ".join(self._sections)
        if not (isinstance(document, dict) and document):
            raise Failed(f"it must hold some of the sections {known}")
        for key, entries in document.items():
            if key not in self._sections:
                raise Failed(f"there is no section {key!r}; the sections are {known}")
            if not isinstance(entries, dict | None):
                raise Failed(f"{key}: must hold entries by name, each beginning with a line such as `my-name:`")
            for name in entries or ():
                if not isinstance(name, str):
                    raise Failed(f"{key}: put quotes around the name {name}")
                checked_name(name)
        return {key: document[key] for key in self._sections if document.get(key)}

    def _ask_sections(self) -> Iterator[str]:
        for key, entries in self._entries.items():
            for name, values in entries.items():
                try:
                    self._steps.append(self._sections[key].plan(self, name, values))
                except Failed as error:
                    yield f"{key}.{name}: {error}"

    def _ask_server(self) -> list[str]:
        body = {"drafts": self.drafts, "resources": self._resources, "addresses": self.addresses}
        problems: list[str] = self.admin.post("/api/dry-run", body)["problems"]
        return problems


def _installed_sections() -> dict[str, ModuleType]:
    found = sorted(plugins.modules("router.cli.sections"), key=lambda module: module.ORDER)
    return {module.__name__.rpartition(".")[2]: module for module in found}
