"""Linking the widget's signed-in visitor to their chat on a platform."""

from engine.contacts.identities import Identity
from engine.errors import Forbidden
from router.access import Access
from router.endpoints import Call, Endpoints
from router.invitations import Invitation, invite
from router.visitors.visit import Visit

endpoints = Endpoints()


@endpoints.post("/visitor/{name}/invitation", Access.PUBLIC)
async def invite_visitor(call: Call, name: str) -> Invitation:
    """With a signed identity as the bearer token: a single-use link for that user's chat on Telegram or Slack."""
    visit = await Visit.admit(call, name)
    if not (user := visit.visitor.verified_user):
        raise Forbidden("forbidden", "Only a visitor with a signed identity can link a chat.")
    return await invite(call.app, Identity(visit.channel.agent, name, user, verified=True), {visit.channel.agent})
