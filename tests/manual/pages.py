"""The pages of the manual, and their fenced blocks."""

import re
import textwrap
from dataclasses import dataclass

from tests.references import pages
from tests.site import ROOT

PAGES = {str(path.relative_to(ROOT)): path for path in [ROOT / "README.md", *pages()]}

NOT_RUN = {
    ("README.md", "make test"): "It is what runs these tests.",
    ("docs/performance.md", "make bench"): "It takes half an hour, on a quiet machine.",
    ("docs/performance.md", "apt-get download"): "It downloads the documents and a model.",
    ("docs/how-to/install-on-a-server.md", "useradd"): "It needs systemd, and changes the machine.",
    ("docs/how-to/install-on-a-server.md", "docker build"): "It needs a Docker engine.",
    ("docs/how-to/install-on-a-server.md", "agent.example.com {"): "It needs a public name for its certificate.",
    ("docs/how-to/run-replicas.md", "alias compose"): "It needs a Docker engine.",
}
"""The blocks that no test runs, by their page and their first words."""

FENCE = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```\n")


@dataclass
class Block:
    language: str
    text: str
    is_output: bool
    """It stands right below a block of commands, and shows what they print."""


def blocks(page):
    text = PAGES[page].read_text()
    previous = None
    for found in FENCE.finditer(text):
        below_commands = previous and previous[1] == "sh" and not text[previous.end() : found.start()].strip()
        yield Block(found[1], textwrap.dedent(found[2]), bool(below_commands) and found[1] != "sh")
        previous = found


def blocks_to_run(page):
    left_out = tuple(beginning for its_page, beginning in NOT_RUN if its_page == page)
    return [block for block in blocks(page) if not block.text.startswith(left_out)]


def assert_text_is_as_shown(real, shown):
    """Three dots stand for anything."""
    pattern = ".*".join(map(re.escape, re.split(r"\n?\.\.\.\n?", shown.strip())))
    assert re.fullmatch(pattern, real.strip(), re.DOTALL), f"The page shows:\n{shown}\nBut it is:\n{real}"


def assert_json_is_as_shown(real, shown):
    """A point in time, in a field that ends in `_at`, may differ."""
    if isinstance(shown, dict):
        assert real.keys() == shown.keys()
        for name in shown:
            if not name.endswith("_at"):
                assert_json_is_as_shown(real[name], shown[name])
    elif isinstance(shown, list):
        for pair in zip(real, shown, strict=True):
            assert_json_is_as_shown(*pair)
    elif isinstance(shown, str):
        assert_text_is_as_shown(real, shown)
    else:
        assert real == shown
