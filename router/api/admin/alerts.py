"""Where alerts go."""

from typing import Annotated, Any, NotRequired, TypedDict

from engine.base.dumps import dump_of
from engine.errors import Invalid
from engine.messages import Delivery
from engine.sessions import alert_sessions
from engine.store import Alert, resources
from engine.store.resources import Saved, Stored
from router.accounts.members import Access
from router.alerts import alert_messages, targets
from router.alerts.alert_messages import Recipient
from router.alerts.targets import AlertTarget
from router.api.services import Call
from router.http import revisions
from router.http.endpoints import Endpoints

endpoints = Endpoints()


class AlertState(TypedDict):
    delivery: Delivery | None
    problem: str | None
    """Why the next alert would not arrive, as far as that is known beforehand."""
    secret: NotRequired[str]
    """Only in the answer to the save that generated it."""


AlertTargetView = Annotated[dict[str, Any], dump_of(AlertTarget, Saved, AlertState)]


class AlertTargetList(TypedDict):
    alerts: list[AlertTargetView]


@endpoints.get("/api/alerts", Access.READ)
async def list_alert_targets(call: Call) -> AlertTargetList:
    """All targets, each with the `delivery` of its last alert."""
    stored = await call.engine.store.read(resources.find_all, call.engine.vault, AlertTarget)
    return {"alerts": [await _view(call, each) for each in stored]}


@endpoints.get("/api/alerts/{name}", Access.READ)
async def get_alert_target(call: Call, name: str) -> AlertTargetView:
    """One target, without its URL and secret."""
    return await _view(call, await call.engine.store.read(resources.get, call.engine.vault, AlertTarget, name))


@endpoints.put("/api/alerts/{name}", Access.EDIT)
async def put_alert_target(call: Call, name: str, body: AlertTarget) -> AlertTargetView:
    """Create or replace a target. A generated `secret` is in this answer only."""
    if body.url:
        call.engine.guard.check(body.url)
    await _recipient(call, name, body)
    engine = call.engine
    stored, generated = await engine.store.configure(targets.save, engine.vault, name, body, revisions.unchanged(call))
    return await _view(call, stored) | ({"secret": stored.value.secret} if generated else {})


@endpoints.delete("/api/alerts/{name}", Access.EDIT)
async def delete_alert_target(call: Call, name: str) -> None:
    """With the alerts that are on their way to it."""
    await call.engine.store.configure(resources.remove, AlertTarget.resource_kind, name)
    await call.engine.store.write(alert_sessions.forget, name)


@endpoints.post("/api/alerts/{name}/test", Access.EDIT)
async def send_test_alert(call: Call, name: str) -> None:
    """The target's `delivery` tells what became of it."""
    stored = await call.engine.store.read(resources.get, call.engine.vault, AlertTarget, name)
    recipient, alert = await _recipient(call, name, stored.value), Alert("test", "Alerts will arrive here.", "/alerts")
    await call.engine.store.write(alert_messages.post, recipient, [alert], call.app.settings.public_url)
    await call.app.outbox.sweep()


async def _recipient(call: Call, name: str, target: AlertTarget) -> Recipient:
    if recipient := await call.app.alerts.recipient(name, target):
        return recipient
    raise Invalid(
        "invalid_request",
        "channel must name a Telegram or Slack channel, and chat be that platform's id of a chat, "
        "such as -1001234567890 or C0123ABCD",
    )


async def _view(call: Call, stored: Stored[AlertTarget]) -> AlertTargetView:
    delivery = await call.engine.store.read(alert_sessions.last_delivery, stored.name)
    return stored.view() | {"delivery": delivery, "problem": await _problem(call, stored)}


async def _problem(call: Call, stored: Stored[AlertTarget]) -> str | None:
    if not (name := stored.value.channel):
        return None
    if not await call.app.alerts.recipient(stored.name, stored.value):
        return f"It gets no alerts: the channel {name} was deleted, or can no longer write to this chat."
    channel = await call.app.channels.current(name)
    refusal = channel.problems.of("credentials") if channel else None
    return refusal and f"Its channel {name} needs attention. {refusal}"
