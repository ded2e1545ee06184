"""What one reply has spent so far."""

from msgspec import UNSET, Struct

from engine.messages import CacheUsage, Usage
from engine.models import Profile, Tokens


class Progress(Struct):
    """What a turn has spent. It outlives a crash, so that the limits hold for the whole reply."""

    steps: int = 0
    tool_calls: int = 0
    tool_errors: int = 0
    seconds: float = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    unreported_tokens: int = 0
    """An estimate for requests whose server reported no usage. It counts towards budgets only."""
    cost: float = 0
    """Each request at the prices of the profile that it went to."""
    first_token_ms: int | None = None

    @property
    def usage(self) -> Usage:
        read, written = self.cache_read_tokens, self.cache_write_tokens
        cache = CacheUsage(read, written) if read or written else UNSET
        return Usage(self.prompt_tokens, self.completion_tokens, self.prompt_tokens + self.completion_tokens, cache)

    @property
    def tokens(self) -> int:
        """All that count towards a budget."""
        return self.prompt_tokens + self.completion_tokens + self.unreported_tokens

    def spent_since(self, earlier: "Progress") -> "Progress":
        """Only the tokens and their cost."""
        spent = (name for name in self.__struct_fields__ if name.endswith("_tokens") or name == "cost")
        return Progress(**{name: getattr(self, name) - getattr(earlier, name) for name in spent})

    def spend(self, profile: Profile, used: Tokens, *, reported: bool) -> None:
        """Count one request. Tokens that its server has not `reported` are our estimate."""
        if reported:
            self.prompt_tokens += used.prompt
            self.completion_tokens += used.completion
            self.cache_read_tokens += used.cache_read
            self.cache_write_tokens += used.cache_written
        else:
            self.unreported_tokens += used.prompt + used.completion
        self.cost += profile.cost(used)
