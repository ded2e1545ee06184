"""The one comparison of two snapshots: all that they hold, setting by setting and in words."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from engine.agents import periods, rule_wording, wording
from engine.agents.action_rules import Rule, SourceRules
from engine.agents.draft import Draft
from engine.agents.freezer import Freezable
from engine.agents.snapshots import Body
from engine.agents.wording import Settings, in_words
from engine.models import PRICES, REHEARSAL_NAME, Profile
from engine.tools import McpServer

_NOTHING: tuple[Any, ...] = (None, [], {})


class Difference(Struct, omit_defaults=True):
    path: str
    live: Any
    """The earlier value, as it is stored."""
    draft: Any
    """The later one."""
    label: str
    """The path in words."""
    before: str
    """The earlier value in words. Empty if there was none."""
    after: str
    warning: str | None = None
    """What follows from it, if that is easily missed."""


def between(conn: Connection, abilities: Sequence[Freezable], old: Body | None, new: Body) -> list[Difference]:
    """Without `old`, all that `new` has beyond the defaults."""
    found = [*_of_drafts(old, new), *_of_profiles(old, new), *_of_servers(old, new)]
    for ability in abilities:
        was, now = old.frozen.get(ability.name, {}) if old else {}, new.frozen.get(ability.name, {})
        if was != now:
            found += _walk(f"frozen.{ability.name}", ability.title, *ability.comparable(conn, was, now))
    return found


def _of_drafts(old: Body | None, new: Body) -> Iterator[Difference]:
    # Through the model, so that a setting which an old snapshot lacks compares as what that snapshot does.
    earlier, later = old.settings() if old else None, new.settings()
    was = Settings.of(earlier, exclude={"actions"}) if earlier else Settings()
    now = Settings.of(later, exclude={"actions"}, exclude_defaults=not old)
    for change in _entries("", "", was, now):
        if change.path == periods.SETTING:
            deletes = periods.is_shorter(change.draft, change.live)
            before, after = (f"kept {periods.in_words(days)}" for days in (change.live, change.draft))
            warning = "While this is live, older sessions are deleted for good." if deletes else None
            yield replace(change, label="Retention", before=before, after=after, warning=warning)
        else:
            yield change
    yield from _of_rules(earlier.actions if earlier else {}, later)


def _of_rules(earlier: dict[str, SourceRules], draft: Draft) -> Iterator[Difference]:
    """A rule changes as a whole, since its numbers say little alone."""
    for source in {**draft.actions, **earlier}:
        old, new = earlier.get(source, {}), draft.actions.get(source, {})
        for tool in {**new, **old}:
            if (was := old.get(tool)) != (now := new.get(tool)):
                stored = [each and each.model_dump(mode="json") for each in (was, now)]
                label, words = wording.joined("Rule", source, tool), [rule_wording.of_rule(it) for it in (was, now)]
                lost = rule_wording.given_up(was, now or Rule()) if was and draft.allows(source, tool) else None
                yield Difference(f"actions.{source}.{tool}", stored[0], stored[1], label, words[0], words[1], lost)


def _of_profiles(old: Body | None, new: Body) -> Iterator[Difference]:
    """A profile that is no longer used shows in the setting that named it, and not field by field."""
    earlier = _profiles(old) if old else {}
    for path, (label, profile) in _profiles(new).items():
        _, was = earlier.get(path, (label, None))
        before = _profile_settings(was, exclude_defaults=False) if was else Settings()
        after = _profile_settings(profile, exclude_defaults=not was)
        yield from _entries(path, label, before, after)


def _profiles(body: Body) -> dict[str, tuple[str, Profile]]:
    """Each with its label, by its path."""
    found = {
        f"profiles.{name}": (wording.joined("Profile", name), profile)
        for name, profile in body.profiles.items()
        if name != REHEARSAL_NAME
    }
    if transcriber := body.frozen.get("transcription"):
        found["frozen.transcription"] = "Transcription profile", Profile.parse(transcriber)
    return found


def _profile_settings(profile: Profile, *, exclude_defaults: bool) -> Settings:
    settings = Settings.of(profile, exclude={*PRICES, *Profile.secret_fields}, exclude_defaults=exclude_defaults)
    # In a request, neither null nor an empty value is the same as leaving the field out.
    settings["parameters"] = {
        key: "(not sent)" if value is None else in_words(value) if value in _NOTHING else value
        for key, value in profile.parameters.items()
    }
    return settings


def _of_servers(old: Body | None, new: Body) -> Iterator[Difference]:
    """Between two versions, a name may have come to stand for another MCP server."""
    kind = McpServer.resource_kind
    urls = {use.name: use.url for use in old.uses if use.kind == kind} if old else {}
    for use in new.uses:
        if use.kind == kind and use.name in urls:
            yield from _walk(f"uses.{use.name}.url", wording.joined(kind, use.name, "URL"), urls[use.name], use.url)


def _entries(path: str, label: str, was: dict[str, Any], now: dict[str, Any]) -> Iterator[Difference]:
    for key in {**now, **was}:
        its_label = wording.label(label, now if key in now else was, key)
        yield from _walk(f"{path}.{key}" if path else key, its_label, was.get(key), now.get(key))


def _walk(path: str, label: str, was: Any, now: Any) -> Iterator[Difference]:
    # A thing that has settings of its own, such as a tool, comes or goes as one change and not as dozens.
    is_whole = None in (was, now) and Settings in (type(was), type(now))
    if not is_whole and all(each is None or isinstance(each, dict) for each in (was, now)):
        yield from _entries(path, label, was or {}, now or {})
    elif is_whole or not _is_same(was, now):
        before, after = in_words(was), in_words(now)
        if before == after:  # Such as the text "5" and the number 5.
            before, after = (msgspec.json.encode(each).decode() for each in (was, now))
        yield Difference(path, was, now, label, before, after)


def _is_same(was: Any, now: Any) -> bool:
    if was in _NOTHING and now in _NOTHING:
        return True
    return bool(was == now) and isinstance(was, bool) == isinstance(now, bool)
