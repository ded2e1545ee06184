"""The draft: every setting of an agent."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_validator

from engine.agents.action_rules import Rule, SourceRules
from engine.agents.attribute_definitions import AttributeName, Definition
from engine.agents.guard_settings import LinkGuardSettings, MaskingSettings
from engine.agents.handoff_settings import HandoffSettings, TimeZone
from engine.agents.key_event_settings import KeyEventSettings
from engine.agents.option_settings import OptionSettings
from engine.agents.verification_settings import SourceVerifiers, Verifier
from engine.base.config import Config, Name, ToolName
from engine.base.languages import Catalogue, Language, only_known
from engine.messages import Category
from engine.messages.notices import CATALOGUE
from engine.tools.pins.settings import SourcePins

MOST_ATTACHMENT_BYTES = 25 * 2**20

NoticeText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Limits(Config):
    steps: int = Field(25, ge=1, le=1000)
    """Model requests in one turn."""
    tool_calls: int = Field(100, ge=1, le=10_000)
    """Tool calls in one turn."""
    tool_errors: int = Field(5, ge=1, le=1000)
    """Failed tool calls in a row."""
    seconds: float = Field(900, gt=0, le=86_400)
    """The length of one turn."""
    tool_seconds: float = Field(60, gt=0, le=86_400)
    """The length of one tool call."""
    message_characters: int = Field(100_000, ge=1, le=1_000_000)
    """The text of a message that starts a turn. One that has to wait may have 8,192."""
    waiting_messages: int = Field(100, ge=0, le=1000)
    """Messages that wait in one session."""
    attachments: int = Field(10, ge=0, le=50)
    """Attachments of one message."""
    attachment_bytes: int = Field(MOST_ATTACHMENT_BYTES, ge=1, le=MOST_ATTACHMENT_BYTES)
    """The size of one attachment."""


class Draft(Config):
    """An agent's configuration. All of it is frozen at publish."""

    profile: Name
    """The model that answers."""
    fallback_profile: Name | None = None
    """The model that answers when the first one fails."""
    persona: str = Field(max_length=200_000)
    """The agent's instructions."""
    message_mode: Literal["QUEUE", "APPEND"] = "QUEUE"
    """Whether a message that arrives during a reply waits for the next turn, or joins this one."""
    quiet_seconds: float = Field(0, ge=0, le=30)
    """A turn asks the model only after so long a silence, and so gathers quick fragments into one reply."""
    limits: Limits = Field(default_factory=Limits)
    inputs: list[Category] = Field(default=["image", "audio", "file"])
    """The kinds of attachment that the agent accepts."""
    transcription_profile: Name | None = None
    """Transcribes voice that the model cannot hear, through `/audio/transcriptions`."""
    greeting: bool = True
    """Whether a new contact on a chat platform is first told that an AI answers: the notice `greeting`."""
    privacy_url: str | None = Field(None, pattern=r"^https?://[^\s<>]+$", max_length=2000)
    """The team's privacy policy. The greeting links to it."""
    language: Language = "en"
    """The language of notices where the contact's is not known."""
    timezone: TimeZone | None = None
    """The zone in which the model is told the date and time, such as `Europe/Berlin`. Else `handoff`'s or UTC."""
    notices: dict[str, dict[Language, NoticeText]] = Field(default_factory=dict)
    """The agent's own wording, by notice and language."""
    attributes: dict[AttributeName, Definition] = Field(default_factory=dict, max_length=100)
    """What the agent knows of each contact. `{{attributes.NAME}}` in the persona is its verified value."""
    linked_users: bool = False
    """Whether a linked contact's site identity counts as the verified `user`. With attributes it always does."""
    handoff: HandoffSettings | None = None
    """Lets the agent fetch a person, and leaves a follow-up when nobody can answer. `{}` switches it on."""
    http_tools: dict[Name, list[Name]] = Field(default_factory=dict)
    """The tools that the agent may call, by HTTP API."""
    key_events: KeyEventSettings | None = None
    """Lets the agent keep a contact's key events across sessions and channels. `{}` switches it on."""
    knowledge: list[Name] = Field(default_factory=list, max_length=20)
    """The knowledge bases that the agent searches."""
    knowledge_results: int = Field(5, ge=1, le=20)
    """How many passages one search gives the model."""
    search_knowledge_first: bool = True
    """Search with each new message before the model is asked. If off, only the model's own calls search."""
    cite_sources: bool = True
    """Whether the documents that a reply used are listed below it."""
    tools: dict[Name, list[ToolName]] = Field(default_factory=dict)
    """The tools that the agent may call, by MCP server."""
    safe_tools: dict[Name, list[ToolName]] = Field(default_factory=dict)
    """Those of them that do no harm when run twice. The model may retry one whose outcome is unknown."""
    pins: dict[Name, SourcePins] = Field(default_factory=dict)
    """Arguments that the model cannot set, by MCP server or HTTP API, then by tool, then by argument."""
    actions: dict[Name, SourceRules] = Field(default_factory=dict)
    """Confirmation, approval and limits, by MCP server or HTTP API, then by tool."""
    verification: dict[Name, SourceVerifiers] = Field(default_factory=dict)
    """The tools whose answers verify a person in the chat, by MCP server or HTTP API, then by tool."""
    options: OptionSettings | None = None
    """Lets the agent show choices and cards. `{}` switches it on."""
    masking: MaskingSettings = Field(default_factory=MaskingSettings)
    """What is masked in a contact's text before it is stored or sent on. By default, payment card numbers."""
    persona_guard: bool = True
    """Whether a reply that repeats 40 words of the persona in a row is withheld."""
    link_guard: LinkGuardSettings | None = None
    """Removes a reply's links to hosts that only the contact or the model wrote. `{}` switches it on."""
    require_checks: bool = False
    """Publishing is refused until every case has passed on exactly this draft, unless someone overrides that."""
    retention_days: int | None = Field(None, ge=1, le=36_500)
    """Once published, sessions that have been idle for so long are deleted for good. By default all are kept."""
    skills: list[Name] = Field(default_factory=list, max_length=100)
    """The skills that the agent can load. A name means its private skill, or else the organisation's or platform's."""

    @property
    def zone(self) -> str:
        return self.timezone or (self.handoff.timezone if self.handoff else "UTC")

    def allows(self, source: str, tool: str) -> bool:
        return tool in self.tools.get(source, ()) or tool in self.http_tools.get(source, ())

    def rule(self, source: str, tool: str) -> Rule:
        return self.actions.get(source, {}).get(tool) or Rule()

    def verifier(self, source: str, tool: str) -> Verifier | None:
        return self.verification.get(source, {}).get(tool)

    @property
    def asks_to_confirm(self) -> bool:
        return any(rule.confirm for rules in self.actions.values() for rule in rules.values())

    @property
    def pinned_names(self) -> set[str]:
        """The verified values that fill any pin."""
        of_tools = (pins for tools in self.pins.values() for pins in tools.values())
        return {pin.verified for pins in of_tools for pin in pins.values() if pin.verified}

    @property
    def verifiable_names(self) -> set[str]:
        """The verified values that a tool can set in the chat."""
        return {name for tools in self.verification.values() for each in tools.values() for name in each.sets}

    @field_validator("notices")
    @classmethod
    def _known_notices(cls, notices: Catalogue) -> Catalogue:
        return only_known(notices, CATALOGUE, "notice")
