"""Reading what the person types while a reply is being written."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from router.cli.output import harmless, one_line


class Screen:
    """For pipes: each line of input is a message, replies go to standard output and notes to standard error."""

    def __init__(self) -> None:
        self._line = ""
        """The reply's unfinished line."""

    def read(self) -> str:
        """Raises `EOFError` or `KeyboardInterrupt`."""
        return input()

    def write(self, text: str) -> None:
        self._line = (self._line + text).rpartition("\n")[2]
        print(harmless(text), end="", flush=True)

    def end_reply(self) -> None:
        if self._line:
            self.write("\n")

    def note(self, text: str) -> None:
        print(f"[{one_line(text)}]", file=sys.stderr, flush=True)


class Terminal(Screen):
    """The prompt stays at the bottom, with the reply's unfinished line just above it."""

    def __init__(self) -> None:
        from prompt_toolkit import PromptSession

        super().__init__()
        self._prompt = PromptSession[str](lambda: f"{self._line}\n> " if self._line else "> ", erase_when_done=True)
        self._typed = ""

    def read(self) -> str:
        try:
            text, self._typed = self._prompt.prompt(default=self._typed), ""
        except KeyboardInterrupt:
            self._typed = self._prompt.default_buffer.text
            raise
        print(f"\x1b[1m> {harmless(text)}\x1b[0m")
        return text

    def write(self, text: str) -> None:
        finished, newline, self._line = (self._line + harmless(text)).rpartition("\n")
        if newline:
            print(finished)
        self._prompt.app.invalidate()

    def end_reply(self) -> None:
        super().end_reply()
        print()

    def note(self, text: str) -> None:
        print(f"\x1b[2m[{one_line(text)}]\x1b[0m")


@contextmanager
def open_screen() -> Iterator[Screen]:
    if sys.stdin.isatty() and sys.stdout.isatty():
        from prompt_toolkit.patch_stdout import patch_stdout

        with patch_stdout(raw=True):
            yield Terminal()
    else:
        yield Screen()
