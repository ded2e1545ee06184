"""Asking a language model: profiles, their protocols, retries, and what is learnt about a model."""

from engine.models.answers import Answer, ModelError, Prompt, Tokens
from engine.models.bodies import REQUEST_BYTES
from engine.models.gateway import Models
from engine.models.http_request import post
from engine.models.lineup import Lineup
from engine.models.profiles import PRICES, REHEARSAL, REHEARSAL_NAME, Profile
from engine.models.protocols.request import BRIEFINGS, harmless, not_read
from engine.models.retries import Patience
from engine.models.trial import Tester, Trial

__all__ = [
    "BRIEFINGS",
    "PRICES",
    "REHEARSAL",
    "REHEARSAL_NAME",
    "REQUEST_BYTES",
    "Answer",
    "Lineup",
    "ModelError",
    "Models",
    "Patience",
    "Profile",
    "Prompt",
    "Tester",
    "Tokens",
    "Trial",
    "harmless",
    "list_prices",
    "not_read",
    "post",
    "remedies",
]
