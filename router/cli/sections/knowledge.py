"""Knowledge bases, with the fields of `PUT /api/knowledge/{name}`, and `files` and `sources`."""

import glob
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError

from engine.base.config import explain
from engine.documents.jobs import FORMATS, LARGEST_FILE
from router.cli.admin import Refused
from router.cli.output import Failed
from router.cli.plan import Plan, Step
from router.cli.yaml_file import fields

ORDER = 30
PATH = "/api/knowledge"


def plan(plan: Plan, name: str, values: Any) -> Step:
    """Environment variables are not expanded in the description, so that no secret can slip into a prompt."""
    settings = fields(values)
    files, sources = _files(plan.folder, settings.pop("files", [])), _sources(settings.pop("sources", {}))
    save_settings = plan.resource("knowledge base", PATH, name, settings, verbatim=("description",))
    plan.addresses += [source["url"] for source in sources.values()]

    def send_files(method: str, folder: str, **query: bool) -> None:
        faults = []
        for filename, (path, link) in files.items():
            try:
                url = f"{folder}/documents/{quote(filename, safe='')}"
                plan.admin.request(method, url, path.read_bytes(), params={"link": link or "", **query})
            except (Refused, OSError) as error:
                faults.append(f"{path}: {str(error).rstrip('.')}")
        if faults:
            raise Failed("; ".join(faults))

    send_files("POST", "/api/dry-run", vision=bool(settings.get("vision_profile")))

    def save() -> str:
        save_settings()
        send_files("PUT", f"{PATH}/{name}")
        for source, web_source in sources.items():
            plan.admin.put(f"{PATH}/{name}/sources/{quote(source, safe='')}", web_source)
        return f"Saved the knowledge base {name}. Files: {len(files)}. Web sources: {len(sources)}."

    return save


def _files(folder: Path, entries: Any) -> dict[str, tuple[Path, str | None]]:
    """By file name. An entry is a file, a folder or a pattern, or `{path, link}`."""
    files: dict[str, tuple[Path, str | None]] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        entry = entry if isinstance(entry, dict) else {"path": entry}
        if not isinstance(entry.get("path"), str) or entry.keys() - {"path", "link"}:
            raise Failed("files: each is a path, or has the fields path and link")
        for path in _matching(folder, entry["path"]):
            if path.stat().st_size > LARGEST_FILE:
                raise Failed(f"files: {path} is over {LARGEST_FILE >> 20} MB")
            if (other := files.get(path.name, (path,))[0]) != path:
                raise Failed(f"files: {other} and {path} would be one document, since they have the same name")
            files[path.name] = path, entry.get("link")
    return files


def _matching(folder: Path, pattern: str) -> list[Path]:
    named = folder / Path(pattern).expanduser()
    if named.is_dir():
        found = list(named.rglob("*"))
    else:
        matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
        found = [named] if named.exists() else [folder / match for match in matches]
    # Office keeps a lock file beside each open document, and macOS one beside each file on a stick.
    readable = [p for p in found if p.is_file() and p.suffix.lower() in FORMATS and not p.name.startswith(("~$", "."))]
    if not found:
        raise Failed(f"files: {pattern} names no file in {folder.resolve()}")
    if not readable:
        raise Failed(f"files: {pattern} names no file that ends in one of {', '.join(FORMATS)}")
    return sorted(readable)


def _sources(entries: Any) -> dict[str, Any]:
    from engine.knowledge import WebSource

    if not isinstance(entries, dict):
        raise Failed("sources: must hold entries by name, each a URL or the fields of a web source")
    sources = {str(name): {"url": entry} if isinstance(entry, str) else entry for name, entry in entries.items()}
    for name, values in sources.items():
        try:
            WebSource.parse(values)
        except ValidationError as error:
            raise Failed(f"sources.{name}: {explain(error)}") from None
    return sources
