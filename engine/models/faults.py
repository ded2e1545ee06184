"""Reading a provider's error: is it worth a retry, and what should the operator be told?"""

import re
from collections.abc import Mapping

from engine.base.redaction import redact
from engine.models.answers import Kind, ModelError
from engine.net.retry_after import retry_after

_OVERFLOW = re.compile(
    "context_length_exceeded|maximum context length|reduce the length of the messages|exceeded max context length"
    "|input token count|number of tokens allowed|prompt_too_long|exceed_context_size_error|prompt is too long",
    re.IGNORECASE,
)
_RETRY_DELAY = re.compile(r'retryDelay\\*":\s*\\*"(\d{1,9}(?:\.\d+)?)s')
"""Gemini names its pause in the body, which a gateway may quote once more."""
_NO_CREDIT = re.compile(
    "insufficient_quota|billing_hard_limit_reached|credit_balance_exhausted|_spend_limit_exceeded"
    "|organization_usage_limit_exceeded|exceeded_current_quota_error|enforced_spend_limit_reached"
    "|You have reached your specified (workspace )?API usage limits|credit balance is too low"
)
_ROLES = re.compile(
    "unexpected role|expected last role|roles must alternate|invalid_request_message_order|tool call id was",
    re.IGNORECASE,
)
_FILTERED = re.compile(r'"code":\s*"(content_filter|content_policy_violation)"')
"""Only a code can cost a message its place in the context. A wording may mean anything."""
_OTHER_STATUS = re.compile("(image|audio) input is not supported|flagged")
"""These errors mean 400, though llama.cpp gives the first with 500, and OpenRouter the second with 403."""
_STATUS_AS_CODE = re.compile(r'"code":\s*"?([45]\d\d)\b')
_OUR_FAULT = re.compile(r'"code":\s*"\w*(invalid|image|policy)')


def classify(status: int, body: str, headers: Mapping[str, str] | None = None) -> ModelError:
    advice = " Set the profile's base_url to where it redirects." if 300 <= status < 400 else ""
    wait = retry_after(headers or {})
    if wait is None and (found := _RETRY_DELAY.search(body)):
        wait = float(found[1])
    elif wait is None and status == 429:
        wait = 0
    return ModelError(_kind(status, body), f"HTTP {status}: {_quoted(body)}{advice}", wait)


def in_stream(body: str) -> ModelError:
    """An error that came after HTTP 200, so that only its code tells whose fault it is."""
    if status := _STATUS_AS_CODE.search(body):
        return classify(int(status[1]), body)
    if _OUR_FAULT.search(body):
        return classify(400, body)
    return ModelError(_kind(502, body), f"The model's stream ended with an error: {_quoted(body)}")


def unreadable(body: str) -> ModelError:
    what = "a web page. Check the profile's base_url" if body.lstrip().startswith("<") else "something unreadable"
    return ModelError(_kind(502, body), f"The model's server answered with {what}. It began: {_quoted(body)}")


def _quoted(body: str) -> str:
    return " ".join(redact(body).split())[:400]


def _kind(status: int, body: str) -> Kind:
    """Bodies differ too much between providers to be parsed, so their text is searched."""
    kind: Kind
    if status == 413 or (status != 429 and _OVERFLOW.search(body)):  # A rate limit speaks of token counts too.
        kind = "overflow"
    elif _ROLES.search(body):
        kind = "roles"
    elif _FILTERED.search(body):
        kind = "rejected"
    elif status in (403, 500) and _OTHER_STATUS.search(body):
        kind = "invalid"
    elif _NO_CREDIT.search(body):
        kind = "final"
    elif status in (408, 409, 429, 498) or status >= 500:  # 498 is Groq's "busy".
        kind = "passing"
    else:
        kind = "invalid" if status in (400, 422) else "final"
    return kind
