"""What publishing would change: the draft beside the live snapshot, setting by setting."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from engine.agents.draft import Draft
from engine.agents.snapshots import Body


class Difference(Struct):
    path: str
    live: Any
    draft: Any


def between(live: Body | None, draft: Body) -> list[Difference]:
    before = _comparable(live) if live else {}
    # A profile that is no longer used shows in the setting that named it, and not field by field.
    before["profiles"] = {key: was for key, was in before.get("profiles", {}).items() if key in draft.profiles}
    return list(_differences("", before, _comparable(draft)))


def _comparable(body: Body) -> dict[str, Any]:
    # Through the model, so that a setting which an old snapshot lacks compares as its default.
    draft = Draft.parse(body.draft).model_dump(mode="json")
    profiles = {name: profile.public() for name, profile in body.profiles.items()}
    for profile in profiles.values():
        profile.update(input_price=None, output_price=None)  # They need no publishing.
        # Here null is not the same as leaving it out.
        profile["parameters"] = {key: "(not sent)" if v is None else v for key, v in profile["parameters"].items()}
    return {**draft, "profiles": profiles, "frozen": body.frozen}


def _differences(path: str, live: Any, draft: Any) -> Iterator[Difference]:
    if _is_one_addition(path, live, draft):
        yield Difference(path, live, draft)
    elif isinstance(live or {}, dict) and isinstance(draft or {}, dict) and (live or draft):
        live, draft = live or {}, draft or {}
        for key in {**draft, **live}:
            yield from _differences(f"{path}.{key}" if path else key, live.get(key), draft.get(key))
    elif live != draft and not (live in (None, [], {}) and draft in (None, [], {})):
        yield Difference(path, live, draft)


def _is_one_addition(path: str, live: Any, draft: Any) -> bool:
    """A nested thing that an ability copies, such as a tool, comes or goes as one change and not as dozens."""
    only = draft if live is None else live if draft is None else None
    is_nested = isinstance(only, dict) and any(isinstance(value, dict) for value in only.values())
    return is_nested and path.startswith("frozen.") and path.count(".") > 1
