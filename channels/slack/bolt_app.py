"""The Bolt app that both kinds of delivery feed. It makes no request of its own, and never acknowledges early."""

from collections.abc import Awaitable, Callable, Mapping

from slack_bolt.async_app import AsyncApp, AsyncBoltContext
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.response import BoltResponse

from channels.slack.events import Listener


def bolt_app(listeners: Mapping[str, Listener]) -> AsyncApp:
    """A request's context holds the `callback` as we read it, and our `bot` user. Its signature has been checked."""
    app = AsyncApp(
        name="stellwerk",
        authorize=_authorize,
        process_before_response=True,
        request_verification_enabled=False,
        url_verification_enabled=False,
        ssl_check_enabled=False,
        ignoring_self_events_enabled=False,
        attaching_function_token_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )
    app.error(_fail)
    for event_type, listener in listeners.items():
        app.event(event_type)(_with_context(listener))
    return app


def _with_context(listener: Listener) -> Callable[[AsyncBoltContext], Awaitable[None]]:
    async def listen(context: AsyncBoltContext) -> None:
        await listener(context["callback"], context["bot"])

    return listen


async def _authorize() -> AuthorizeResult:
    """Asks nobody. Bolt's own function asks Slack, and acknowledges and drops the event if that fails."""
    return AuthorizeResult(enterprise_id=None, team_id=None)


async def _fail(error: Exception) -> BoltResponse:
    raise error
