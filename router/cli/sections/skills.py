"""Organisation skills, each the path of a `SKILL.md`, a zip or a folder."""

import io
import zipfile
from pathlib import Path
from typing import Any

from engine.errors import Problem
from router.cli.output import Failed
from router.cli.plan import Plan, Step

ORDER = 30
PATH = "/api/skills"


def plan(plan: Plan, name: str, values: Any) -> Step:
    if (plan.admin.find(f"{PATH}/{name}") or {}).get("scope") == "platform":
        raise Failed("a platform skill has this name")
    return upload(plan, f"{PATH}/{name}", f"skill {name}", values)


def upload(plan: Plan, route: str, what: str, path: Any) -> Step:
    from engine.skills import package

    if not isinstance(path, str):
        raise Failed("must be the path of a SKILL.md, a zip or a folder")
    source = plan.folder / Path(path).expanduser()
    try:
        if source.is_dir():
            package.from_folder(source)
            content = _zipped(source, list(package.files_in(source)))
        else:
            package.from_upload(content := source.read_bytes())
    except OSError as error:
        raise Failed(f"{path} cannot be read: {error.strerror}") from None
    except Problem as error:
        raise Failed(error.message) from None

    def save() -> str:
        left_out = plan.admin.put(route, content)["left_out"]
        return f"Saved the {what}." + (f" The agent cannot read {', '.join(left_out)}." if left_out else "")

    return save


def _zipped(folder: Path, files: list[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return content.getvalue()
